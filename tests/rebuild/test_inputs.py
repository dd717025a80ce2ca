"""What a rebuild checks before it starts."""

import sys

import pytest

from spacy_hmm.rebuild.__main__ import main
from spacy_hmm.rebuild.inputs import CORPUS_NAMES, DOCUMENT_NAMES, PARTS, Inputs


@pytest.fixture
def inputs(tmp_path):
    inputs = Inputs(tmp_path, tmp_path / "masc", tmp_path / "wordnet", tmp_path / "work")
    for path in (
        *map(inputs.treebank, ["train", "dev"]),
        *map(inputs.corpus, CORPUS_NAMES),
        *map(inputs.documents, DOCUMENT_NAMES),
        inputs.comve_train(),
        inputs.masc / "written" / "a.txt",
        inputs.wordnet / "data.noun",
        inputs.wordnet / "index.sense",
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return inputs


@pytest.mark.parametrize(
    ("file", "needed_by", "remedy"),
    [
        ("corpus/recipes.txt.xz", PARTS, "recipes.txt.xz does not exist"),
        ("documents/medquad.txt.xz", ["senter", "tagger"], "medquad.txt.xz does not exist"),
        ("masc/written/a.txt", ["tagger"], "unzipped"),
        ("plausibility/comve.train.pairs.jsonl", ["checker"], "comve"),
        ("wordnet/index.sense", ["lemmatizer", "checker"], "wordnet-sense-index"),
    ],
)
def test_a_missing_file_stops_just_the_parts_that_need_it(inputs, file, needed_by, remedy):
    (inputs.data / file).unlink()
    assert [part for part in PARTS if any(inputs.missing([part]))] == list(needed_by)
    (message,) = inputs.missing(PARTS)
    assert remedy in message


def test_the_command_lists_all_that_is_missing_before_it_builds(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["rebuild", str(tmp_path), "--masc", str(tmp_path)])
    with pytest.raises(SystemExit):
        main()
    printed, errors = capsys.readouterr()
    assert not printed
    assert "train.conllu.xz" in errors
    assert "no MASC texts" in errors
