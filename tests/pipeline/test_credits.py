"""Pipelines that hold the bundled tables, or learned from them, carry their licence."""

from importlib.metadata import entry_points

import pytest
import spacy
from spacy.cli.package import package
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm import NgramModel, SpacyHmmError
from spacy_hmm.storage.credits import CREDITS_FILE, bundled_credits

FACTORIES = [
    entry.name for entry in entry_points(group="spacy_factories") if "spacy_hmm" in entry.module
]
pytestmark = pytest.mark.filterwarnings("ignore:.*too little new text")

TEXT = ["Owls hunt mice at night.", "Mice fear owls."] * 3


def credited(folder):
    """The components whose folders hold the whole notice."""
    files = folder.rglob(CREDITS_FILE)
    return {file.parent.name for file in files if file.read_text("utf-8") == bundled_credits()}


def test_the_bundled_tables_are_credited_after_bytes_a_folder_and_packaging(tmp_path):
    nlp, copy = spacy.blank("en"), spacy.blank("en")
    for name in FACTORIES:
        nlp.add_pipe(name)
        copy.add_pipe(name)
    copy.from_bytes(nlp.to_bytes()).to_disk(tmp_path / "first")
    spacy.load(tmp_path / "first").to_disk(tmp_path / "second")
    (tmp_path / "packages").mkdir()
    package(tmp_path / "second", tmp_path / "packages", create_sdist=False)
    assert credited(tmp_path / "packages") == set(FACTORIES)


def test_a_fine_tuned_tagger_is_credited_and_so_is_the_next(train_tagger, farm, tmp_path):
    train_tagger(farm, lang="en", base="bundled").to_disk(tmp_path / "first")
    train_tagger(farm, lang="en", base=tmp_path / "first").to_disk(tmp_path / "second")
    assert credited(tmp_path / "first") == credited(tmp_path / "second") == {"hmm_tagger"}


@pytest.mark.parametrize(
    ("lang", "base", "expected"),
    [("en", "bundled", True), ("en", None, False), ("xx", "bundled", False)],
)
def test_a_senter_is_credited_if_it_started_from_the_bundled(lang, base, expected, tmp_path):
    nlp, words = spacy.blank(lang), ["Owls", "hunt", ".", "Mice", "hide", "."]
    gold = Doc(nlp.vocab, words, sent_starts=[True, False, False] * 2)
    examples = [Example(Doc(nlp.vocab, words), gold)]
    nlp.add_pipe("hmm_senter").initialize(lambda: examples, nlp=nlp, base=base)
    nlp.to_disk(tmp_path)
    assert bool(credited(tmp_path)) == expected


def test_a_tagger_trained_from_scratch_is_not_credited(tagged_examples, farm, tmp_path):
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("hmm_tagger")
    nlp.to_disk(tmp_path)
    with pytest.raises(SpacyHmmError):
        tagger.initialize("no function", nlp=nlp, base="bundled")
    tagger.initialize(lambda: tagged_examples(nlp, farm), nlp=nlp)
    nlp.to_disk(tmp_path)
    assert not [*tmp_path.rglob(CREDITS_FILE)]


@pytest.mark.parametrize(("base", "expected"), [("bundled", True), (None, False)])
def test_a_checker_is_credited_if_its_text_was_added_to_the_bundled(base, expected, tmp_path):
    nlp = spacy.blank("en")
    checker = nlp.add_pipe("semantic_checker", config={"method": "ngram"})
    checker.initialize(nlp=nlp, corpus=TEXT, base=base)
    nlp.to_disk(tmp_path)
    assert bool(credited(tmp_path)) == bool(checker.tables.ngrams.stored.credits) == expected


def test_a_checker_of_a_users_own_ngrams_is_not_credited(tmp_path):
    nlp = spacy.blank("en")
    checker = nlp.add_pipe("semantic_checker", config={"method": "ngram"})
    checker.initialize(nlp=nlp, ngrams=NgramModel.from_sentences(map(str.split, TEXT)))
    nlp.to_disk(tmp_path)
    assert not [*tmp_path.rglob(CREDITS_FILE)]
