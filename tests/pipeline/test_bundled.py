"""`spacy.load("spacy_hmm")`."""

import json
import pickle

import pytest
import spacy
from spacy.cli import package

from spacy_hmm.tokenizer.quick import QuickTokenizer

NAMES = ["hmm_senter", "hmm_tagger", "hmm_lemmatizer", "semantic_checker"]
TEXT = "The mice were sleeping. He has a car."


@pytest.fixture(scope="module")
def nlp():
    return spacy.load("spacy_hmm")


def results(doc):
    tokens = [(t.text, t.tag_, t.pos_, str(t.morph), t.lemma_, t.is_sent_start) for t in doc]
    return tokens, doc._.plausibility


def test_one_line_gives_sentences_tags_lemmas_and_a_verdict(nlp):
    doc = nlp(TEXT)
    assert nlp.pipe_names == NAMES
    assert isinstance(nlp.tokenizer, QuickTokenizer)
    lemmas = [" ".join(token.lemma_ for token in sentence) for sentence in doc.sents]
    assert lemmas == ["the mouse be sleep .", "he have a car ."]
    assert (doc[6].text, doc[6].pos_) == ("has", "VERB")
    assert doc._.is_plausible


def test_components_can_be_excluded_disabled_and_enabled():
    nlp = spacy.load("spacy_hmm", exclude="semantic_checker", disable=["hmm_senter"])
    assert (nlp.pipe_names, nlp.disabled) == (NAMES[1:3], NAMES[:1])
    nlp = spacy.load("spacy_hmm", enable="hmm_senter")
    assert (nlp.pipe_names, nlp.component_names) == (NAMES[:1], NAMES)


def test_config_and_vocab_are_taken_as_by_any_pipeline(nlp):
    config = {
        "components.semantic_checker.threshold": 0.25,
        "components": {"hmm_lemmatizer": {"overwrite": True}},
        "nlp": {"tokenizer": {"longest_chunk": 500}, "batch_size": 7},
    }
    other = spacy.load("spacy_hmm", config=config, vocab=nlp.vocab)
    assert other.vocab is nlp.vocab
    assert other.get_pipe("semantic_checker").threshold == 0.25
    assert other.get_pipe("hmm_lemmatizer").overwrite
    assert (other.tokenizer.longest_chunk, other.batch_size) == (500, 7)


def test_pickling_workers_and_memory_zones_change_no_result(nlp):
    with nlp.memory_zone():
        expected = results(nlp(TEXT))
    assert results(nlp(TEXT)) == expected
    assert results(pickle.loads(pickle.dumps(nlp))(TEXT)) == expected
    assert list(map(results, nlp.pipe([TEXT] * 2, n_process=2, batch_size=1))) == [expected] * 2


def test_it_saves_packages_and_loads_back(nlp, tmp_path):
    nlp.to_disk(tmp_path / "saved")
    package(tmp_path / "saved", tmp_path, create_sdist=False, silent=True)
    name = f"en_hmm-{nlp.meta['version']}"
    meta = json.loads((tmp_path / name / "meta.json").read_text())
    assert meta["license"] == "CC BY-SA 4.0"
    assert [each for each in meta["requirements"] if each.startswith("spacy-hmm")]
    loaded = spacy.load(tmp_path / name / "en_hmm" / name)
    assert isinstance(loaded.tokenizer, QuickTokenizer)
    assert results(loaded(TEXT)) == results(nlp(TEXT))
