import errno
import gzip
import json
import lzma
import os
import re
import sys
import time
from pathlib import Path

import pytest

from spacy_hmm import NgramModel, SpacyHmmError
from spacy_hmm.ngram.arpa import writer as arpa_writer
from spacy_hmm.ngram.build import runs, workers
from spacy_hmm.ngram.build.counting import Tally
from spacy_hmm.ngram.build.job import Build

DOCS = Path(__file__).parents[3] / "docs"


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(workers, "SHARD_SIZE", 1)


@pytest.fixture
def folder(tmp_path, sentences):
    """The corpus in files of several kinds, each of which becomes a shard."""
    folder = tmp_path / "texts"
    (folder / "more").mkdir(parents=True)
    parts = [[" ".join(sentence) for sentence in sentences[start::6]] for start in range(6)]
    (folder / "a.txt").write_text("\n".join(parts[0]))
    (folder / "b.txt.gz").write_bytes(gzip.compress("\n\n".join(parts[1]).encode()))
    (folder / "c.xz").write_bytes(lzma.compress("\r\n".join(parts[2]).encode("utf-8-sig")))
    (folder / "more/d.txt").write_text("\n".join(parts[3]).replace(" ", " \t"), "utf-16")
    (folder / "more/e.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in parts[4]))
    (folder / "more/f.txt").write_text("\n".join(parts[5]))
    (folder / "more/empty.txt").touch()
    return folder


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=3,
        threads_per_worker=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        yield cluster


@pytest.mark.parametrize("number", [1, 2])
def test_any_number_of_workers_gives_the_same_tables(number, build, folder, model, tmp_path):
    built = build(tmp_path / "out", folder, "--pretokenized", "--workers", number)
    assert built.stored.fingerprint == model.stored.fingerprint


def test_the_job_runs_from_python(folder, model, tmp_path):
    tables = Build([folder], tmp_path / "out", lang=None).run()
    assert tables.fingerprint == model.stored.fingerprint
    assert NgramModel.from_disk(tmp_path / "out").sizes == model.sizes


def test_dask_gives_the_same_tables_after_losing_a_worker(
    build, folder, model, cluster, tmp_path, monkeypatch
):
    gather, lost = Tally.gather, []

    def losing_a_worker(shards):
        for shard in shards:
            yield shard
            if not lost:
                time.sleep(0.05)  # lets the other workers take their shards
                busiest = max(cluster.workers.values(), key=lambda worker: len(worker.state.tasks))
                lost.append(cluster.sync(busiest.close, executor_wait=False))

    monkeypatch.setattr(Tally, "gather", lambda self, shards: gather(self, losing_a_worker(shards)))
    address = cluster.scheduler_address
    built = build(tmp_path / "out", folder, "--pretokenized", "--scheduler", address)
    assert lost
    assert built.stored.fingerprint == model.stored.fingerprint


@pytest.mark.filterwarnings("ignore:.*too little new text")
@pytest.mark.parametrize("page", ["ngrams.md", "scaling.md"])
def test_the_examples_in_the_docs_run(page, cluster, build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("corpus").mkdir()
    Path("corpus/a.txt").write_text("Alice eats an apple.\n\nqzx vbk wrrp\n")
    names = {"ADDRESS": cluster.scheduler_address}
    for code in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S):
        exec(code, names)
    if page == "ngrams.md":
        assert names["larger"].exact.accepts(["owls", "hunt"])
    else:
        rows = [json.loads(line) for line in Path("checked/0.jsonl").read_text().splitlines()]
        assert [row["is_plausible"] for row in rows] == [True, False]
        assert rows[0]["tags"][1] == "VBZ"


def test_raw_text_is_tokenised_split_and_put_in_lower_case(build, tmp_path):
    (tmp_path / "raw.txt").write_text("Cats don’t nap. Dogs do!\n", "utf-8")
    expected = [["cats", "do", "n't", "nap", "."], ["dogs", "do", "!"]]
    model = NgramModel.from_sentences(expected, lowercase=True)
    built = build(tmp_path / "out", tmp_path / "raw.txt")
    assert built.stored.fingerprint == model.stored.fingerprint
    assert "Cats" in build(tmp_path / "out", tmp_path / "raw.txt", "--keep-case").vocabulary.words()


def test_arpa_is_written_by_suffix_and_converted_back(build, corpus, model, held_out, tmp_path):
    build(tmp_path / "lm.arpa", corpus, "--pretokenized")
    converted = build(tmp_path / "out", tmp_path / "lm.arpa")
    assert converted.score(held_out[0]) == pytest.approx(model.score(held_out[0]), abs=1e-4)


def test_pruning_options_reach_the_builder(build, corpus, sentences, tmp_path):
    options = "--pretokenized", "--order", 4, "--min-count", "1,2", "--max-size", "20K"
    expected = NgramModel.from_sentences(sentences, order=4, min_counts=[1, 2], max_bytes=20 << 10)
    assert build(tmp_path / "out", corpus, *options).sizes == expected.sizes


@pytest.mark.parametrize("name", ["out", "lm.arpa"])
def test_no_file_is_counted_twice_nor_an_earlier_output(name, build, folder, model):
    build(folder / name, folder, "--pretokenized")
    assert build(folder / name, folder, folder / "a.txt", "--pretokenized").sizes == model.sizes


@pytest.mark.parametrize("way", ["hard link", "standard input", "alone in its folder"])
def test_an_input_is_not_replaced_by_the_output(way, tmp_path):
    output = tmp_path / "models/lm.arpa"
    output.parent.mkdir()
    output.write_text("owls hoot\n")
    os.link(output, tmp_path / "link.txt")
    path = {"hard link": tmp_path / "link.txt", "standard input": "-"}.get(way, output.parent)
    saved = os.dup(0)
    try:
        with output.open() as file:
            os.dup2(file.fileno(), 0)
        with pytest.raises(SpacyHmmError, match="is also the output"):
            Build([path], output, lang=None).run()
    finally:
        os.dup2(saved, 0)
        os.close(saved)
    assert output.read_text() == "owls hoot\n"


def test_a_new_log_in_the_input_folder_is_not_counted(tmp_path):
    (tmp_path / "2gm-0000").write_text("owls hoot\t3\n")
    (tmp_path / "README").write_text("Counts of owls\n")
    log = tmp_path / "log.txt"
    log.touch()
    tables = Build([tmp_path], tmp_path / "out", notify=log.write_text).run()
    assert "README" in log.read_text()
    assert tables.meta["sizes"][1] == 1


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize(
    ("name", "owner", "step"),
    [
        ("out", runs.Scratch, "write"),
        ("out", os, "fsync"),
        ("lm.arpa", arpa_writer, "_figures"),
    ],
)
def test_a_failed_build_leaves_the_earlier_output(
    failure, name, owner, step, build, corpus, tmp_path, monkeypatch
):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def fail(*_):
        raise failure

    build(tmp_path / name, corpus, "--pretokenized", "--order", 2)
    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(owner, step, fail)
        if isinstance(failure, OSError):
            with pytest.raises(SpacyHmmError, match=r"No space left.*TMPDIR"):
                build(tmp_path / name, corpus, "--pretokenized")
        else:
            assert build(tmp_path / name, corpus, "--pretokenized").order == 2
    assert contents() == before


@pytest.mark.parametrize(
    ("output", "arguments", "message"),
    [
        ("out", ["corpus.txt", "counts.tsv"], "mixed"),
        ("out", ["missing.txt"], "no such file"),
        ("out", ["corpus.txt", "--lang", "klingon"], "no tokenizer"),
        ("counts.tsv", ["corpus.txt"], "is a file"),
        (".", ["."], "is the input"),
    ],
)
def test_mistakes_are_refused_before_counting(
    output, arguments, message, build, corpus, monkeypatch
):
    monkeypatch.chdir(corpus.parent)
    Path("counts.tsv").write_text("a\t1\n")
    with pytest.raises(SpacyHmmError, match=message):
        build(Path(output), *arguments)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("lm.arpa.zst", r"smart_open\[zst\]"),
        ("corpus.txt/out", "cannot be written"),
        ("corpus.txt/deeper/lm.arpa", "cannot be written"),
        ("new/" + "x" * 300, "cannot be written"),
        ("loop", "cannot be written"),
        ("app", "another program"),
        ("-", "pipe"),
    ],
    ids=lambda value: value[:20],
)
def test_an_output_that_cannot_be_written_is_refused_at_once(output, message, corpus, monkeypatch):
    monkeypatch.chdir(corpus.parent)
    monkeypatch.setattr(Tally, "gather", lambda *_: pytest.fail("The build has started."))
    for module in "backports", "compression":
        monkeypatch.setitem(sys.modules, module, None)
    Path("loop").symlink_to("loop")
    Path("app").mkdir()
    Path("app/manifest.json").write_text("{}")
    before = sorted(Path().rglob("*"))
    with pytest.raises(SpacyHmmError, match=message):
        Build([corpus], output, lang=None).run()
    assert sorted(Path().rglob("*")) == before


@pytest.mark.parametrize(
    ("text", "kind"), [("A model.\n\n\\data\\\nngram 1=3\n", "arpa"), ("a b\t7\n", "counts")]
)
def test_a_pipe_of_another_kind_is_not_counted_as_text(text, kind, tmp_path):
    def build(**options):
        reading, writing = os.pipe()
        with os.fdopen(reading), os.fdopen(writing, "w") as pipe:
            pipe.write(text)
            pipe.close()
            return Build([f"/dev/fd/{reading}"], tmp_path / "out", lang=None, **options).run()

    with pytest.raises(SpacyHmmError, match=f"--format {kind}"):
        build()
    assert build(input_format="text").meta["has_counts"]
