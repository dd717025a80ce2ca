"""The spans at fault, when tokens are merged or split after the checker."""

import pickle

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin

TEXT = "The old farmer sold a fine horse. The spoon ate the farmer."


@Language.component("merge_articles")
def merge_articles(doc):
    with doc.retokenize() as retokenizer:
        for token in doc:
            if token.tag_ == "DT":
                retokenizer.merge(doc[token.i : token.i + 2])
    return doc


def pipeline(*later):
    nlp = spacy.blank("en")
    for name in "hmm_tagger", "semantic_checker", *later:
        nlp.add_pipe(name)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


def marked(doc):
    return [(span.text, span.label_) for span in doc.spans["implausible"]]


@pytest.fixture(scope="module")
def expected(nlp):
    merged = {"spoon": "The spoon", "farmer": "the farmer"}
    return [(merged.get(text, text), label) for text, label in marked(nlp(TEXT))]


def through_docbin(doc):
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin(store_user_data=True).from_bytes(data).get_docs(doc.vocab))


@pytest.mark.parametrize(
    "copy",
    [
        lambda doc: doc,
        Doc.copy,
        through_docbin,
        lambda doc: Doc(doc.vocab).from_bytes(doc.to_bytes()),
        lambda doc: Doc(doc.vocab).from_json(doc.to_json()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
    ],
)
def test_a_merge_leaves_the_spans_on_their_words(nlp, expected, copy):
    assert ("The spoon", "unlikely subject") in expected
    assert marked(copy(merge_articles(nlp(TEXT)))) == expected


def test_worker_processes_can_merge_after_the_checker(expected):
    docs = pipeline("merge_articles").pipe([TEXT] * 2, n_process=2, batch_size=1)
    assert [*map(marked, docs)] == [expected] * 2


@pytest.mark.parametrize("merges_too", [False, True])
def test_a_split_leaves_the_spans_on_their_words(nlp, merges_too):
    doc = nlp(TEXT)
    before = marked(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[9], ["spo", "on"], [(doc[9], 0)] * 2)
        if merges_too:  # which keeps the Doc's length
            retokenizer.merge(doc[:2])
    assert marked(doc) == before


def test_a_copy_can_be_merged_and_the_users_own_spans_move_too(nlp, expected):
    doc = nlp(TEXT).copy()
    doc.spans["implausible"].append(doc[6:7])
    assert marked(merge_articles(doc)) == [*expected, ("horse", "")]


def test_a_loaded_doc_that_is_merged_is_mended_once_its_results_are_read(nlp, expected):
    doc = merge_articles(through_docbin(nlp(TEXT)))
    assert not doc._.is_plausible
    assert marked(doc) == expected


def test_an_index_past_the_last_span_is_refused(nlp):
    doc = nlp(TEXT)
    with pytest.raises(IndexError):
        doc.spans["implausible"][99]
