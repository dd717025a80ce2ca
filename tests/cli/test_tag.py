import gzip
import json
import sys
from pathlib import Path

import pytest
import spacy

from spacy_hmm.corpora.treebanks import read_treebank

TEXT = 'The cat can\'t  swim. It "sinks"\tslowly!'


@pytest.fixture(scope="module")
def nlp():
    return spacy.load("spacy_hmm", exclude=["semantic_checker"])


def words_of(doc):
    return [token for token in doc if not token.is_space]


@pytest.mark.parametrize("format", ["table", "slash", "conllu"])
def test_output_reads_back_as_the_pipelines_tags_and_sentences(run, nlp, format):
    result = run("tag", "--format", format, TEXT, " ", "Birds sing")
    Path("tagged").write_text(result.out, encoding="utf-8")
    docs = list(read_treebank("tagged", nlp.vocab))
    expected = words_of(nlp(TEXT)) + words_of(nlp("Birds sing"))
    assert (result.code, [len(doc) for doc in docs]) == (0, [6, 6, 2])
    assert [(t.text, t.tag_) for doc in docs for t in doc] == [(t.text, t.tag_) for t in expected]


def test_the_lemma_is_the_tables_last_column(run, monkeypatch):
    rows = [line.split("\t") for line in run("tag", "Mice ran").out.strip().splitlines()]
    assert [(row[0], row[4:]) for row in rows] == [("Mice", ["mouse"]), ("ran", ["run"])]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    first, second = run("tag", "Mice ran").out.strip().splitlines()
    assert first.rindex("mouse") == second.rindex("run")


def test_a_very_long_chunk_is_cut_before_it_is_tokenised(run):
    words = [line.split("\t")[0] for line in run("tag", "x" * 2500).out.strip().splitlines()]
    assert list(map(len, words)) == [1000, 1000, 500]


def test_conllu_has_unique_ids_and_a_text_that_its_words_spell(run):
    conllu = run("tag", "--format", "conllu", TEXT, "Birds sing").out
    comments = [line for line in conllu.splitlines() if line.startswith("#")]
    assert comments == [
        "# sent_id = 1-1",
        "# text = The cat can't swim.",
        "# sent_id = 1-2",
        '# text = It "sinks" slowly!',
        "# sent_id = 2-1",
        "# text = Birds sing",
    ]
    assert "2\tcat\tcat\tNOUN\tNN\t" in conllu
    assert conllu.count("SpaceAfter=No") == 5
    assert conllu.endswith("\t_\n\n")


def test_conllu_sorts_features_without_regard_to_case(run):
    Path("train.tsv").write_text("word\ttag\tfeats\nfirst\tJJ\tNumber=Sing|NumType=Ord\n")
    nlp = spacy.blank("xx")
    nlp.add_pipe("hmm_tagger")
    nlp.initialize(lambda: spacy.registry.readers.get("spacy_hmm.Treebank.v1")("train.tsv")(nlp))
    nlp.to_disk("model")
    assert (
        "\tNumber=Sing|NumType=Ord\t"
        in run("tag", "-m", "model", "--format", "conllu", "first").out
    )


def test_json_lines_keep_the_records_fields_and_give_offsets(run, nlp):
    records = [{"id": 7, "body": TEXT}, {"id": 8, "body": ""}, {"id": 9, "body": "Hi"}]
    Path("a.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    out = run("tag", "--format", "jsonl", "--field", "body", "--file", "a.gz").out
    for record, line in zip(records, out.splitlines(), strict=True):
        tokens = [
            {"text": t.text, "start": t.idx, "tag": t.tag_, "pos": t.pos_, "morph": str(t.morph)}
            | {"lemma": t.lemma_}
            for t in words_of(nlp(record["body"]))
        ]
        assert json.loads(line) == record | {"tokens": tokens}


@pytest.mark.parametrize("format", ["table", "slash", "jsonl", "conllu"])
def test_a_record_without_words_is_no_error(run, format):
    Path("a.jsonl").write_text('{"text": " "}')
    result = run("tag", "--format", format, "--file", "a.jsonl")
    assert result == (0, '{"text": " ", "tokens": []}\n' if format == "jsonl" else "", "")


def test_a_saved_pipeline_is_used(run):
    Path("train.txt").write_text("o/ART gato/N\n")
    nlp = spacy.blank("pt")
    nlp.add_pipe("hmm_tagger", name="renamed")
    nlp.initialize(lambda: spacy.registry.readers.get("spacy_hmm.Treebank.v1")("train.txt")(nlp))
    nlp.to_disk("model")
    assert run("tag", "--model", "model", "--format", "slash", "o gato").out == "o/ART gato/N\n"
    assert run("tag", "--model", "model", "o").out == "o\tART\t_\t_\t_\n\n"
    assert (
        "has no semantic_checker; its components are: renamed"
        in run("check", "-m", "model", "o").err
    )
