import math

import pytest
import spacy
from spacy.tokens import Doc

from spacy_hmm import SpacyHmmError
from spacy_hmm.pipeline.checker.methods import METHODS
from spacy_hmm.pipeline.checker.record import plausibility_of
from spacy_hmm.plausibility.faults import LABELS, fault_message

SENSE = "The farmer sold a horse."
SALAD = "Of the quickly an under ran whose the blue of."
TEXTS = [SENSE, SALAD, f"{SENSE} {SALAD} We went home.", "", " \n", "?!", "vbxq zkkt wqrp"]


def pipeline(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    nlp.add_pipe("semantic_checker", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


def everything(doc):
    spans = [(span.start, span.end, span.label_) for span in doc.spans["implausible"]]
    return doc._.sentence_scores, doc._.perplexity, [token._.surprisal for token in doc], spans


def test_a_doc_is_as_plausible_as_its_worst_sentence(nlp):
    doc = nlp(f"{SENSE} {SALAD}")
    good, bad = doc._.sentence_scores
    assert [doc.text[each["start"] : each["end"]] for each in (good, bad)] == [SENSE, SALAD]
    assert good["plausibility"] > 0.5 > bad["plausibility"] == doc._.plausibility
    assert (good["is_plausible"], bad["is_plausible"], doc._.is_plausible) == (True, False, False)


def test_changing_the_list_of_sentences_leaves_the_doc_as_it_was(nlp):
    doc = nlp(f"{SENSE} {SALAD}")
    doc._.sentence_scores.pop()["faults"].pop()["label"] = "mine"
    assert doc._.sentence_scores == nlp(doc.text)._.sentence_scores


def test_a_span_gets_the_worst_sentence_that_it_overlaps(nlp):
    doc = nlp(f"{SENSE} {SALAD} {SENSE}")
    good, bad, _ = (sentence["plausibility"] for sentence in doc._.sentence_scores)
    spans = doc[0:6], doc[5:7], doc[8:9], doc[17:], doc[:], doc[2:2]
    assert [span._.plausibility for span in spans] == [good, bad, bad, good, bad, None]


def test_the_words_at_fault_are_spans_with_a_reason(nlp):
    doc = nlp(f"{SENSE} The spoon ate the farmer.")
    assert ("spoon", "unlikely subject") in [(s.text, s.label_) for s in doc.spans["implausible"]]
    messages = [fault["message"] for fault in doc._.sentence_scores[1]["faults"]]
    assert '"spoon" is an unlikely subject of "ate"' in messages


def test_a_word_in_two_clashes_is_blamed_once_and_the_spans_are_in_order(nlp):
    doc = nlp(f"{SENSE} The angry spoon sneezed.")
    faults = doc.spans["implausible"]
    assert [span.text for span in faults] == ["angry", "spoon", "sneezed"]
    roles = nlp.get_pipe("semantic_checker").explain(doc)[1].roles
    worst = min(
        (role for role in roles if role.dependent_text == "spoon"),
        key=lambda role: role.plausibility,
    )
    assert faults[1].label_ == f"unlikely {worst.role}"


def test_a_fault_of_spelling_runs_from_the_first_unknown_word_to_the_last():
    doc = pipeline(method="ngram")("The vbxq zkkt of wqrp mnbv xxcz qqpz today.")
    (span,) = doc.spans["implausible"]
    assert (span.text, span.label_) == ("vbxq zkkt of wqrp mnbv xxcz qqpz", "unknown words")


@pytest.mark.parametrize("reason", range(len(LABELS)))
def test_every_reason_has_a_short_message_that_quotes_the_words(reason):
    message = fault_message(reason, "{odd}\n words " * 100, "head")
    assert '"{odd} words {odd}' in message
    assert len(message) < 130


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("threshold", [0, 0.5, 1])
def test_there_are_spans_exactly_when_a_sentence_misses_the_threshold(method, threshold):
    for doc in pipeline(method=method, threshold=threshold).pipe(TEXTS):
        scores = [sentence["plausibility"] for sentence in doc._.sentence_scores]
        assert doc._.is_plausible == all(score >= threshold for score in scores)
        assert doc._.is_plausible == (not doc.spans["implausible"])


@pytest.mark.parametrize("method", METHODS)
def test_a_text_gets_the_same_result_alone_and_in_a_batch(method):
    nlp = pipeline(method=method)
    assert [*map(everything, nlp.pipe(TEXTS))] == [everything(nlp(text)) for text in TEXTS]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text", ["", " ", "\n\n", "?!", "🙂"])
def test_a_doc_without_words_has_no_score_and_no_fault(method, text):
    nlp = pipeline(method=method, threshold=1)
    doc = nlp(text)
    assert (doc._.plausibility, doc._.perplexity, doc._.sentence_scores) == (None, None, [])
    assert doc._.is_plausible is True
    assert nlp.get_pipe("semantic_checker").explain(doc) == []


def test_an_unchecked_doc_gives_none(nlp):
    doc = nlp.make_doc(SENSE)
    values = doc._.plausibility, doc._.is_plausible, doc._.sentence_scores, doc._.perplexity
    assert {*values, doc[:2]._.plausibility, doc[0]._.surprisal} == {None}


@pytest.mark.parametrize("method", METHODS)
def test_whitespace_changes_no_score(method):
    nlp = pipeline(method=method)
    plain, spaced = nlp("She gave a warm smile."), nlp(" She gave\na warm  smile. ")
    assert (spaced._.plausibility, spaced._.perplexity) == (
        plain._.plausibility,
        plain._.perplexity,
    )
    assert [t._.surprisal for t in spaced if not t.is_space] == [t._.surprisal for t in plain]
    assert {token._.surprisal for token in spaced if token.is_space} == {None}


def test_the_way_of_typing_quotes_and_accents_changes_no_score(nlp):
    straight, curly = nlp('"It\'s a café," he said.'), nlp("“It’s a cafe\u0301,” he said.")
    assert (curly._.plausibility, curly._.perplexity) == (
        straight._.plausibility,
        straight._.perplexity,
    )


def test_perplexity_is_the_ngram_models(nlp):
    doc = nlp("The zorpling sold a horse.")
    log10 = nlp.get_pipe("semantic_checker").tables.ngrams.word_scores([t.lower_ for t in doc])
    assert doc._.perplexity == pytest.approx(10 ** -log10.mean(), rel=1e-4)
    assert [t._.surprisal for t in doc] == pytest.approx(-log10[:-1] / math.log10(2), rel=1e-4)


def test_sentence_starts_that_are_set_are_respected_and_none_are_written(nlp):
    words = ["Dogs", "bark", ".", "Cats", "purr", "Birds", "sing"]
    given = nlp(Doc(nlp.vocab, words, sent_starts=[index in (0, 5) for index in range(7)]))
    assert [sentence["start"] for sentence in given._.sentence_scores] == [0, given[5].idx]
    assert not nlp(f"{SENSE} {SENSE}").has_annotation("SENT_START")


def test_predicting_changes_no_doc_and_gives_the_score(nlp):
    docs = list(nlp.pipe(TEXTS, disable=["semantic_checker"]))
    packed = nlp.get_pipe("semantic_checker").predict(docs)
    assert {doc._.is_plausible for doc in docs} == {None}
    assert [*map(plausibility_of, packed)] == [doc._.plausibility for doc in nlp.pipe(TEXTS)]


def test_checking_again_replaces_the_results(nlp):
    doc = nlp(SALAD)
    assert not doc._.is_plausible
    pipeline(threshold=0).get_pipe("semantic_checker")(doc)
    assert doc._.is_plausible
    assert not doc.spans["implausible"]


def test_explain_gives_the_roles_behind_the_score_and_leaves_the_doc_alone(nlp):
    text = f"{SENSE}  The farmer was eaten by the spoon."
    doc = nlp(text, disable=["semantic_checker"])
    good, bad = nlp.get_pipe("semantic_checker").explain(doc)
    assert doc._.plausibility is None
    assert (good.text, good.faults, bad.plausibility) == (SENSE, (), nlp(text)._.plausibility)
    roles = {role.role: role for role in bad.roles}
    assert (doc[roles["subject"].dependent].text, roles["subject"].head_text) == ("spoon", "eaten")
    assert roles["subject"].plausibility < min(role.plausibility for role in good.roles)
    assert "spoon" in [doc[fault.start : fault.end].text for fault in bad.faults]
    assert [word.surprisal for word in bad.words] == [t._.surprisal for t in nlp(text)[bad.start :]]


def test_explain_names_what_the_noun_is_and_what_was_expected(nlp):
    (evidence,) = nlp.get_pipe("semantic_checker").explain(nlp("The plum ate the zorbet."))
    subject, unknown = evidence.roles
    assert (subject.kind, subject.count, unknown.plausibility) == ("food", 0, None)
    assert "person" in subject.expected_kinds
    assert evidence.plausibility <= subject.plausibility < 0.5 < evidence.order


@pytest.mark.parametrize(
    ("config", "remedy"),
    [
        ({"method": "neural"}, "Choose"),
        ({"threshold": 1.5}, "from 0 to 1"),
        ({"threshold": -0.1}, "from 0 to 1"),
    ],
)
def test_a_setting_out_of_range_is_refused(config, remedy):
    with pytest.raises(SpacyHmmError, match=remedy):
        pipeline(**config)


def test_without_tags_the_error_says_to_add_a_tagger(nlp):
    with pytest.raises(SpacyHmmError, match='add_pipe\\("hmm_tagger"'):
        nlp(SENSE, disable=["hmm_tagger"])


@pytest.mark.parametrize("tags", [["NOUN", "VERB", "NOUN"], ["NNS", "VB", "NP"]])
def test_another_tag_set_is_refused_by_name(nlp, tags):
    with pytest.raises(SpacyHmmError, match=r"Penn.*tagged '(NOUN|VERB|NP)'"):
        nlp.get_pipe("semantic_checker")(Doc(nlp.vocab, ["Dogs", "chase", "Tom"], tags=tags))


def test_any_taggers_penn_tags_serve_even_with_a_gap(nlp):
    words, tags = ["(", "Spoons", "eat", "farmers", "!"], ["(", "NNS", "VBP", "NNS", ""]
    doc = nlp.get_pipe("semantic_checker")(Doc(nlp.vocab, words, tags=tags))
    assert "Spoons" in [span.text for span in doc.spans["implausible"]]


def test_the_error_handler_gets_only_the_docs_at_fault():
    nlp, failed = pipeline(), []
    docs = [nlp(SENSE), nlp.make_doc("No tags here."), nlp(SALAD)]
    checker = nlp.get_pipe("semantic_checker")
    checker.set_error_handler(lambda name, pipe, docs, error: failed.extend(docs))
    assert [doc.text for doc in checker.pipe(docs)] == [SENSE, SALAD]
    assert failed == [docs[1]]


@pytest.mark.parametrize("method", METHODS)
def test_untrained_in_another_language_the_error_says_how_to_train(method):
    nlp = spacy.blank("pt")
    nlp.add_pipe("semantic_checker", config={"method": method})
    nlp.initialize()
    with pytest.raises(SpacyHmmError, match=r"'pt'.*initialize.*ngram"):
        nlp("O gato dorme.")
