import pickle

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm import SpacyHmmError
from spacy_hmm.lemmas.model import LemmaModel
from spacy_hmm.pipeline import lemmatizer as component


def english(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_lemmatizer", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return english()


def tagged(nlp, line, field="tags"):
    words, values = zip(*(pair.rsplit("/", 1) for pair in line.split()), strict=True)
    return Doc(nlp.vocab, list(words), **{field: list(values)})


def lemmas(doc):
    return " ".join(token.lemma_ for token in doc)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("The/DT geese/NNS were/VBD outrunning/VBG us/PRP", "the goose be outrun we"),
        ("She/PRP saw/VBD leaves/NNS and/CC leaves/VBZ saws/NNS", "she see leaf and leave saw"),
        ("Zorblings/NNS FROZE/VBD in/IN Peruvian/JJ Lima/NNP", "zorbling freeze in Peruvian Lima"),
        ("“/`` I/PRP ’m/VBP wo/MD n’t/RB ”/''", '" I be will not "'),
        ("Sun/NNP collages/NNS b/NN then/IN loose/VB", "Sun collage b then loose"),
    ],
)
def test_the_bundled_tables_lemmatize_english(nlp, line, expected):
    assert lemmas(nlp(tagged(nlp, line))) == expected


def test_parts_of_speech_or_the_words_alone_will_do(nlp):
    assert lemmas(nlp(tagged(nlp, "saw/VERB saw/NOUN wolves/NOUN", "pos"))) == "see saw wolf"
    assert lemmas(nlp("The children were singing")) == "the child be sing"


def test_whitespace_and_empty_docs(nlp):
    docs = list(nlp.pipe(["", "dogs\n\ncats", ""]))
    assert [[token.lemma_ for token in doc] for doc in docs] == [[], ["dog", "\n\n", "cat"], []]
    assert not nlp("")


@pytest.mark.parametrize(("overwrite", "expected"), [(False, "mine cat"), (True, "dog cat")])
def test_lemmas_are_kept_unless_overwrite_is_set(overwrite, expected):
    nlp = english(overwrite=overwrite)
    doc = tagged(nlp, "dogs/NNS cats/NNS")
    doc[0].lemma_ = "mine"
    assert lemmas(nlp(doc)) == expected
    assert lemmas(nlp(tagged(nlp, "dogs/NNS"))) == "dog"


def test_each_word_and_label_is_worked_out_once_and_outlives_memory_zones(monkeypatch):
    nlp, asked, lemma = english(), [], LemmaModel.lemma
    monkeypatch.setattr(LemmaModel, "lemma", lambda *given: asked.append(given) or lemma(*given))
    line = "glorps/NNS glorps/VBZ glorps/NNS"
    for _ in range(2):
        with nlp.memory_zone():
            assert lemmas(nlp(tagged(nlp, line))) == "glorp glorp glorp"
        assert "glorp" not in nlp.vocab.strings
    assert lemmas(nlp(tagged(nlp, f"blicks/NNS {line}"))) == "blick glorp glorp glorp"
    assert len(asked) == 3


def test_the_cache_is_bounded(nlp, monkeypatch):
    monkeypatch.setattr(component, "_MOST_CACHED", 16)
    for start in range(0, 100, 10):
        stems = [f"x{number}top" for number in range(start, start + 10)]
        doc = tagged(nlp, " ".join(f"{stem}s/NNS" for stem in stems))
        assert lemmas(nlp(doc)) == " ".join(stems)
        assert len(nlp.get_pipe("hmm_lemmatizer").cache._lemmas) <= 26


def test_docs_of_another_vocab_get_their_strings(nlp):
    other = spacy.blank("en")
    docs = [tagged(each, "blorks/NNS") for each in (nlp, other, nlp)]
    assert list(map(lemmas, nlp.pipe(docs))) == ["blork"] * 3


@pytest.fixture(scope="module")
def portuguese():
    nlp = spacy.blank("pt")
    nlp.add_pipe("hmm_lemmatizer")
    words = ["gatos", "livros", "falou", "cantou", "foi", "mas"]
    pos = ["NOUN", "NOUN", "VERB", "VERB", "VERB", "CCONJ"]
    gold = Doc(nlp.vocab, words, pos=pos, lemmas=["gato", "livro", "falar", "cantar", "ir", "_"])
    examples = [Example(Doc(nlp.vocab, words, pos=pos), gold)]
    nlp.initialize(lambda: examples)
    return nlp


def test_trained_tables_survive_saving_pickling_and_a_bare_initialize(portuguese, tmp_path):
    portuguese.initialize()
    portuguese.to_disk(tmp_path)
    for nlp in portuguese, spacy.load(tmp_path), pickle.loads(pickle.dumps(portuguese)):
        doc = tagged(nlp, "ratos/NOUN nadou/VERB foi/VERB", "pos")
        assert lemmas(nlp(doc)) == "rato nadar ir"


def test_a_saved_lemmatizer_can_be_fine_tuned(portuguese, tmp_path):
    portuguese.to_disk(tmp_path)
    nlp = spacy.blank("pt")
    gold = Doc(nlp.vocab, ["tem"], pos=["VERB"], lemmas=["ter"])
    nlp.add_pipe("hmm_lemmatizer").initialize(lambda: [Example(gold, gold)], base=tmp_path)
    assert lemmas(nlp(tagged(nlp, "tem/VERB foi/VERB", "pos"))) == "ter ir"


def test_evaluating_scores_the_lemmas(nlp):
    gold = Doc(nlp.vocab, ["dogs", "cats"], lemmas=["dog", "kitten"])
    assert nlp.evaluate([Example(nlp.make_doc("dogs cats"), gold)])["lemma_acc"] == 0.5


def test_an_untrained_language_and_a_corpus_without_lemmas_are_refused():
    nlp = spacy.blank("pt")
    lemmatizer = nlp.add_pipe("hmm_lemmatizer")
    with pytest.raises(SpacyHmmError, match="not trained"):
        nlp("gatos")
    doc = nlp.make_doc("gatos")
    with pytest.raises(SpacyHmmError, match="no lemmas"):
        lemmatizer.initialize(list, nlp=nlp, corpus=lambda _: [Example(doc, doc)])
