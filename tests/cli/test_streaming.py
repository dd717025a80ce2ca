import json
import os
import pickle
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from spacy_hmm.cli import inputs
from spacy_hmm.cli.tag_formats import TagFormatter
from spacy_hmm.corpora.passages import TextBlock, TextSource
from spacy_hmm.pipeline import streaming
from spacy_hmm.pipes import TAGGER, load_pipeline

LINES = "".join(f"The zorp{n} sleeps. Soup drinks {n} cats.\n" for n in range(300))
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


@pytest.fixture
def small_blocks(monkeypatch, tmp_path):
    monkeypatch.setattr(inputs, "_BLOCK_BYTES", 500)
    (tmp_path / "a.txt").write_text(LINES)


def tagging_job():
    formatter = TagFormatter("slash", aligned=False)
    return streaming._Annotator(partial(load_pipeline, None, TAGGER), formatter)


def block(line):
    return TextBlock(TextSource("test", None), 1, line + "\n")


@pytest.mark.parametrize("command", ["tag --format conllu", "check --format jsonl"])
def test_workers_and_memory_zones_change_no_output(run, small_blocks, monkeypatch, command):
    arguments = [*command.split(), "--file", "a.txt"]
    plain = run(*arguments)
    monkeypatch.setattr(streaming, "_MOST_KEPT_WORDS", 20)
    assert "zorp299" in plain.out
    assert run(*arguments) == plain
    assert run(*arguments, "--workers", "2") == plain


def test_a_workers_error_names_its_line(run, small_blocks):
    Path("a.jsonl").write_text('{"text": "Fine."}\n' * 200 + "{\n")
    result = run("tag", "--file", "a.jsonl", "--workers", "2")
    assert result.code == 2
    assert "a.jsonl, line 201: this is not JSON" in result.err


def test_a_job_survives_the_pickling_that_spawn_does():
    job = tagging_job()
    assert pickle.loads(pickle.dumps(job))(block("Cats nap.")) == job(block("Cats nap."))


def test_the_vocabulary_stops_growing(monkeypatch):
    monkeypatch.setattr(streaming, "_MOST_KEPT_WORDS", 20)
    job = tagging_job()
    sizes = []
    for line in LINES.splitlines():
        job(block(line))
        sizes.append(len(job._nlp.vocab.strings))
    assert sizes[50] == sizes[-1]


@pytest.fixture
def process():
    """A running filter that has answered one line, with its input still open."""
    command = [sys.executable, "-m", "spacy_hmm", "tag", "--format", "jsonl"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A shell's background jobs inherit an ignored SIGINT.
    restore = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, bufsize=0, preexec_fn=restore, **pipes) as process:
        process.stdin.write("Zoë naps.\n".encode())
        assert json.loads(process.stdout.readline())["text"] == "Zoë naps."
        yield process


@posix
def test_a_closed_pipe_ends_it_quietly(process):
    process.stdout.close()
    process.stdin.write(b"More.\n")
    assert (process.wait(60), process.stderr.read()) == (141, b"")


@posix
def test_ctrl_c_ends_it_quietly(process):
    process.send_signal(signal.SIGINT)
    assert (process.wait(60), process.stderr.read().strip()) == (130, b"")


def test_help_does_not_import_spacy():
    code = "import sys, spacy_hmm.cli.app; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
