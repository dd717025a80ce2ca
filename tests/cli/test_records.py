"""The user's records come out whole, and no output is read back."""

import gzip
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from spacy_hmm.cli import inputs

GOOD, BAD = "Alice eats an apple.", "Apple eats Alice."
MAIN = "from spacy_hmm.cli import main; main()"
KEEP = "check", "--keep", "plausible"


@contextmanager
def redirected(descriptor, path, mode):
    """As a shell does it."""
    earlier = os.dup(descriptor)
    try:
        with Path(path).open(mode) as file:
            os.dup2(file.fileno(), descriptor)
        yield
    finally:
        os.dup2(earlier, descriptor)
        os.close(earlier)


@pytest.mark.parametrize(
    "command", ["check --keep plausible -f", "tag -f", "explain -f", "evaluate"]
)
@pytest.mark.parametrize("path", ["d/a.txt", "d"])
def test_an_input_that_is_the_output_is_refused(run, command, path):
    Path("d").mkdir()
    Path("d/a.txt").write_text("Owls/NNS hoot/VBP\n")
    os.link("d/a.txt", "other name")
    with redirected(1, "other name", "a"):
        result = run(*command.split(), path)
    assert (result.code, result.out) == (2, "")
    assert "a.txt: this input is also the output" in result.err


def test_standard_input_may_not_be_the_output(run):
    Path("a.txt").write_text(GOOD)
    with redirected(0, "a.txt", "r"), redirected(1, "a.txt", "a"):
        assert "standard input: this input is also the output" in run(*KEEP).err


@pytest.mark.parametrize("command", ["convert d -o d/a.spacy", "explain -f d/a.txt --html d/a.txt"])
def test_a_named_output_does_not_replace_an_input(run, command):
    Path("d").mkdir()
    for name in "d/a.txt", "d/a.spacy":
        Path(name).write_text("Owls/NNS hoot/VBP\n")
    assert "is also the output" in run(*command.split()).err
    assert {path.read_text() for path in Path("d").iterdir()} == {"Owls/NNS hoot/VBP\n"}


def test_a_new_output_in_the_input_folder_is_not_read(tmp_path):
    (tmp_path / "a.txt").write_text(f"{GOOD}\n{BAD}\n")
    # With a bound, in case this test fails by filling the disk.
    script = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (1 << 24,) * 2); {MAIN}"
    pytest.importorskip("resource")
    with (tmp_path / "clean.txt").open("w") as output:
        command = [sys.executable, "-c", script, *KEEP, "-f", tmp_path]
        subprocess.run(command, stdout=output, check=True)
    assert (tmp_path / "clean.txt").read_text() == f"{GOOD}\n"


@pytest.mark.parametrize(("name", "pack"), [("a.txt", bytes), ("a.txt.gz", gzip.compress)])
def test_what_a_pipe_adds_to_an_input_is_not_read(run, monkeypatch, name, pack):
    """As with `| tee -a`."""
    Path(name).write_bytes(pack(f"{GOOD}\n".encode() * 3))
    written = []

    def append(text):
        written.append(text)
        assert len(written) < 9
        with Path(name).open("ab") as file:
            file.write(pack(text.encode()))

    monkeypatch.setattr("spacy_hmm.cli.printing.write", append)
    assert run(*KEEP, "-f", name).code == 0
    assert "".join(written) == f"{GOOD}\n" * 3


@pytest.mark.parametrize(
    ("command", "ours"),
    [
        ("check", ["plausibility", "is_plausible", "spacy_hmm_spacy_hmm_spans"]),
        ("tag", ["spacy_hmm_tokens"]),
    ],
)
def test_the_users_fields_keep_their_keys(run, command, ours):
    record = {"text": BAD, "spans": [{"label": "X"}], "tokens": [1], "spacy_hmm_spans": "earlier"}
    Path("a.jsonl").write_text(json.dumps(record))
    result = json.loads(run(command, "--format", "jsonl", "-f", "a.jsonl").out)
    assert list(result) == [*record, *ours]
    assert {key: result[key] for key in record} == record
    assert result[ours[-1]][0]["text"] == "Apple"


@pytest.mark.parametrize("command", ["check", "tag"])
def test_json_values_pass_through_as_written(run, command):
    fields = r'"title": "cut \ud83d", "big": 1e400, "price": 0.10000000000000000001, "a": 1, "a": 2'
    Path("a.jsonl").write_bytes(f' {{{fields},\r"text": "{GOOD}"}} \r\n'.encode())
    result = run(command, "--format", "jsonl", "-f", "a.jsonl")
    assert result.out.startswith(f"{{{fields}, ")
    assert json.loads(result.out)["text"] == GOOD


def test_a_lone_carriage_return_stays_in_its_line(run):
    good, bad = "A dog\rbarks.\n", f"{GOOD}\r{BAD}\n"
    Path("a.txt").write_bytes((good + bad).encode())
    assert run("check", "--keep", "plausible", "--threshold", 0, "-f", "a.txt").out == good + bad
    Path("old mac.txt").write_bytes(f"{GOOD}\r{BAD}\r".encode())
    assert run(*KEEP, "-f", "old mac.txt").out == f"{GOOD}\n"


@pytest.mark.parametrize("block_bytes", [20, 1000])
@pytest.mark.parametrize(("name", "mark"), [("a.csv", ","), ("a.tsv", "\t"), ("export", ";")])
def test_keep_splits_a_table_into_whole_rows_under_its_header(
    run, monkeypatch, name, mark, block_bytes
):
    monkeypatch.setattr(inputs, "_BLOCK_BYTES", block_bytes)
    header, good, bad = (
        row.replace("|", mark) + "\n"
        for row in ["id|Text|note", '1|"Alice eats\n\nan apple."|qzx vbk', f'2|{BAD}|"a\n""b"""']
    )
    Path(name).write_text(header + good + bad + good)
    assert run(*KEEP, "-f", name, "-f", name) == (0, header + good * 4, "")
    assert run("check", "--keep", "implausible", "-f", name).out == header + bad
    record = json.loads(run("check", "--format", "jsonl", "-f", name).out.splitlines()[1])
    assert (record["id"], record["note"], record["is_plausible"]) == ("2", 'a\n"b"', False)


def test_a_table_without_a_text_column_keeps_its_rows_whole(run):
    rows = ['1,"A dog\nbarks."\n', '2,"Hush," said Ada\n']
    Path("a.csv").write_text("".join(rows))
    result = run("check", "--format", "jsonl", "-f", "a.csv")
    assert [json.loads(line)["text"] + "\n" for line in result.out.splitlines()] == rows
    assert "--field names a column" in result.err
    assert "a header that names 'body'" in run("check", "-f", "a.csv", "--field", "body").err


def test_any_header_is_kept_and_a_title_above_it_is_refused(run):
    Path("a.csv").write_text(f"user id,review\n1,{BAD}\n")
    assert run(*KEEP, "-f", "a.csv", "--field", "review").out == "user id,review\n"
    assert run("check", "--keep", "implausible", "-f", "a.csv").out.startswith("user id,review\n")
    Path("a.csv").write_text(f"Reviews of May,\nid,text\n1,{GOOD}\n")
    assert "the first row must be a header" in run(*KEEP, "-f", "a.csv").err


def test_prose_that_starts_with_the_word_text_is_no_table(run):
    Path("notes").write_text("text, images and more\n")
    assert json.loads(run("tag", "--format", "jsonl", "-f", "notes").out)["text"].endswith("more")


@pytest.mark.parametrize("error", [RuntimeError("no"), EOFError(), SystemExit(1), SystemExit("no")])
def test_an_unexpected_error_does_not_pass_for_a_verdict(run, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("spacy_hmm.pipes.load_pipeline", fail)
    result = run("check", "--exit-code", GOOD)
    assert result.code == 2
    assert ("RuntimeError: no" in result.err) == isinstance(error, RuntimeError)
