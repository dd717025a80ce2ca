"""Tagging: the bundled tables, kept tags, tag_probs, the k best, and the swap."""

import gc
import itertools
import unicodedata
import warnings
from collections import Counter

import pytest
import spacy
from spacy.matcher import Matcher
from spacy.tokens import Doc, Token
from spacy.training import Example

from spacy_hmm import SpacyHmmError

TEXT = "The old farmer sold his horses in the spring."
RIVALS = ["x/A y/B"] * 12 + ["x/C y/D"] * 6


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    return nlp


def tags(tokens):
    return " ".join(token.tag_ for token in tokens)


def results(tokens):
    return [(token.tag_, token.pos_, token._.tag_probs) for token in tokens]


def best(nlp, tokens, k=3):
    return nlp.get_pipe("hmm_tagger").best_sequences(tokens, k=k)


def test_english_needs_no_training(nlp):
    doc = nlp("They refuse to sign, so we burn the refuse")
    assert [(doc[i].tag_, doc[i].pos_) for i in (1, -1)] == [("VBP", "VERB"), ("NN", "NOUN")]
    assert not doc.has_annotation("SENT_START")


@pytest.mark.parametrize("change", [str, str.upper, str.lower])
def test_letter_case_does_not_mislead(nlp, change):
    text = "She quickly sold two of her horses, and they were running in the fields."
    assert tags(nlp(change(text))) == "PRP RB VBD CD IN PRP$ NNS , CC PRP VBD VBG IN DT NNS ."


def test_addresses_and_emoji_spoil_no_neighbour(nlp):
    doc = nlp("We read https://example.org/a?b=1 and wrote to ann@example.org today 🎉 !")
    assert tags(doc[i] for i in (0, 1, 3, 4, 5, 7)) == "PRP VBD CC VBD IN NN"


@pytest.mark.parametrize(
    "word", ["\0", "İSTANBUL", "ß" * 100_000, "👩‍👩‍👧", "\u200b", "\U0010ffff"], ids=len
)
def test_any_token_gets_a_tag(nlp, train_tagger, farm, estimator, word):
    for each in nlp, train_tagger(farm, estimator):
        assert each(Doc(each.vocab, ["the", word]))[1].tag_ in each.get_pipe("hmm_tagger").labels


def test_the_way_of_typing_quotes_and_accents_changes_nothing(nlp):
    typed = unicodedata.normalize("NFD", "She said “it isn’t Zoë’s café”.")
    assert results(nlp(typed)) == results(nlp("She said \"it isn't Zoë's café\"."))


@pytest.mark.parametrize("space", ["  ", "\n", "\t", "\r\n", "\xa0"])
def test_whitespace_gets_its_own_tag_and_changes_no_other(nlp, space):
    found = results(nlp(f"a warm{space}smile"))
    assert found.pop(2) == ("_SP", "SPACE", {"_SP": 1})
    assert found == results(nlp("a warm smile"))


@pytest.mark.parametrize(("text", "expected"), [("", []), (" \n ", ["_SP"])])
def test_a_doc_without_words_is_tagged(nlp, train_tagger, farm, estimator, text, expected):
    for each in nlp, train_tagger(farm, estimator):
        doc = each(text)
        assert [token.tag_ for token in doc] == expected
        assert [(found.tags, found.probability) for found in best(each, doc)] == [(expected, 1)]


def test_a_sentence_gets_the_same_result_alone_in_a_batch_and_in_a_paragraph(nlp):
    texts = [TEXT, "", "Time flies like an arrow.", " ", "Can we duck?"]
    alone = [results(nlp(text)) for text in texts]
    assert [*map(results, nlp.pipe(texts, batch_size=4))] == alone
    assert results(nlp(" ".join(texts[::2]))) == [*itertools.chain(*alone[::2])]


def test_ten_thousand_tokens_need_no_boundary(train_tagger, farm, estimator):
    nlp = train_tagger(farm, estimator)
    doc = nlp("the dogs sleep " * 3334)
    assert tags(doc) == " ".join(["DT NNS VBP"] * 3334) == " ".join(best(nlp, doc)[0].tags)
    assert all(sum(token._.tag_probs.values()) == pytest.approx(1) for token in doc)


def test_sentence_starts_that_are_set_are_respected(train_tagger, estimator):
    nlp = train_tagger(["x/A y/B ./.", "x/C ./.", "y/D ./."] * 9, estimator)
    for starts, expected in ([None, None, None], "B"), ([None, True, None], "D"):
        token = nlp(Doc(nlp.vocab, [*"xy."], sent_starts=starts))[1]
        assert token.tag_ == next(iter(token._.tag_probs)) == expected


def test_a_kept_tag_steers_its_neighbours(train_tagger, estimator):
    nlp = train_tagger(RIVALS, estimator)
    assert tags(nlp("x y")) == "A B"
    nlp.add_pipe("attribute_ruler", first=True).add([[{"ORTH": "y"}]], {"TAG": "D"})
    doc = nlp("x y")
    assert tags(doc) == "C D"
    assert doc[0]._.tag_probs["C"] > 0.5
    assert doc[1]._.tag_probs == {"D": 1}
    assert {found.tags[1] for found in best(nlp, doc)} == {"D"}


def test_overwrite_replaces_tags(train_tagger, estimator):
    nlp = train_tagger(RIVALS, estimator, overwrite=True)
    doc = nlp(Doc(nlp.vocab, [*"xy"], tags=["", "D"]))
    assert tags(doc) == " ".join(best(nlp, doc)[0].tags) == "A B"


def test_a_kept_field_decides_the_others_even_against_the_word(nlp):
    doc = nlp(Doc(nlp.vocab, ["the", "the", "refuse"], tags=["", "NNP", ""], pos=["", "", "VERB"]))
    assert (doc[1].pos_, doc[2].tag_[:2]) == ("PROPN", "VB")


def test_a_kept_tag_that_the_model_lacks_stays(nlp):
    doc = nlp(Doc(nlp.vocab, ["They", "like", "flies"], tags=["", "", "MINE"]))
    assert tags(doc) == "PRP VBP MINE"
    found = [tuple(sequence.tags) for sequence in best(nlp, doc, k=5)]
    assert len(set(found)) == len(found) > 1


def test_tag_probs_are_plain_sorted_and_sum_to_one(nlp):
    for token in nlp("Time flies like an arrow, and fruit flies like zorps"):
        values = [*token._.tag_probs.values()]
        assert values == sorted(values, reverse=True)
        assert sum(values) == pytest.approx(1)
        assert {type(value) for value in values} == {float}
        assert {type(tag) for tag in token._.tag_probs} == {str}


def test_tag_probs_are_computed_once_and_only_when_asked_for(nlp, monkeypatch):
    # Any live tagger with the same tables may answer, so the class is patched.
    tagger, calls = type(nlp.get_pipe("hmm_tagger")), []
    compute = tagger._tag_probabilities
    monkeypatch.setattr(tagger, "_tag_probabilities", lambda *a: calls.append(a) or compute(*a))
    doc = nlp(TEXT)
    assert not calls
    doc[0]._.tag_probs.clear()
    assert all(token._.tag_probs for token in doc)
    assert len(calls) == 1


def test_what_later_components_write_changes_no_probability(nlp):
    doc, expected = nlp("time flies like an arrow"), nlp("time flies like an arrow")
    doc[1].tag_, doc[2].is_sent_start = "UH", True
    assert [t._.tag_probs for t in doc] == [t._.tag_probs for t in expected]
    assert best(nlp, doc) == best(nlp, expected)


def test_tag_probs_come_from_the_tagger_that_tagged_or_else_an_error(nlp, train_tagger):
    other = train_tagger(["only/HERE"])
    first, second = other("only"), other("only")
    assert first[0]._.tag_probs == {"HERE": 1}
    assert nlp.make_doc("only")[0]._.tag_probs is None
    del other
    gc.collect()
    with pytest.raises(SpacyHmmError, match="no tagger with those tables is loaded"):
        second[0]._.tag_probs  # noqa: B018


def test_another_packages_extension_is_left_alone(monkeypatch):
    extensions = spacy.tokens.underscore.Underscore.token_extensions
    monkeypatch.setitem(extensions, "tag_probs", None)
    Token.set_extension("tag_probs", default="theirs", force=True)
    nlp = spacy.blank("en")
    with pytest.warns(UserWarning, match="belongs to other code"):
        nlp.add_pipe("hmm_tagger")
    assert nlp("Hello")[0]._.tag_probs == "theirs"


def test_other_readings_are_among_the_n_best(nlp):
    doc = nlp("time flies like an arrow")
    found = best(nlp, doc, k=10)
    assert " ".join(found[0].tags) == tags(doc)
    assert {("VBZ", "IN"), ("NNS", "VBP")} <= {tuple(sequence.tags[1:3]) for sequence in found}
    assert len({tuple(sequence.tags) for sequence in found}) == 10
    assert best(nlp, nlp.make_doc(doc.text), k=10) == found


def test_a_span_gets_its_own_k_best(nlp):
    for doc in nlp(f"{TEXT} Time  flies."), nlp.make_doc(f"{TEXT} Time  flies."):
        assert best(nlp, doc[10:]) == best(nlp, nlp("Time  flies."))
        assert best(nlp, doc[2:2])[0].tags == []


def test_a_sequences_probability_sums_the_labels_that_share_its_tags(train_tagger, estimator):
    lines = [f"x/A/X/Case={case} y/B/X/Case={case}" for case in ["Nom", "Acc", "Gen", "Dat"]]
    nlp = train_tagger([*lines, "x/C/X/_ y/D/X/_", "x/A/X/Case=Nom y/D/X/_"] * 3, estimator)
    doc = nlp("x y")
    found, sums = best(nlp, doc, k=100), Counter()
    for sequence in found:
        sums[sequence.tags[0]] += sequence.probability
    assert found[0].tags == [token.tag_ for token in doc]
    assert max(found, key=lambda sequence: sequence.probability).tags == ["A", "B"]
    assert sum(sums.values()) == pytest.approx(1)
    assert sums["A"] == pytest.approx(doc[0]._.tag_probs["A"], abs=0.02)
    scores = [sequence.log_probability for sequence in found]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("k", [0, "3", 10**6])
def test_k_out_of_range_is_refused(nlp, k):
    with pytest.raises(SpacyHmmError, match="from 1 to 10,000"):
        best(nlp, nlp(TEXT), k)


@pytest.fixture(params=["stand-in", "en_core_web_sm"])
def spacy_pipeline(request, tmp_path):
    """The name or path of a pipeline whose lemmas depend on a neural tagger."""
    if request.param != "stand-in":
        pytest.importorskip(request.param)
        return request.param
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("tagger")
    tagger.initialize(lambda: [Example.from_dict(nlp.make_doc("a b"), {"tags": ["XX", "FW"]})])
    nlp.add_pipe("attribute_ruler").add(
        [[{"TAG": "VBD"}]], {"LEMMA": "sell", "MORPH": "Tense=Past"}
    )
    nlp.to_disk(tmp_path / "stand-in")
    return tmp_path / "stand-in"


def test_the_swap_recipe_keeps_the_rest_working_and_saves(spacy_pipeline, tmp_path):
    nlp = spacy.load(spacy_pipeline, exclude=["tagger"])
    nlp.add_pipe("hmm_tagger", before="attribute_ruler")
    nlp.to_disk(tmp_path / "swapped")
    for each in nlp, spacy.load(tmp_path / "swapped"):
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)
            doc = each("Mary sold her horses in London.")
        assert tags(doc) == "NNP VBD PRP$ NNS IN NNP ."
        assert (doc[1].lemma_, doc[1].pos_, doc[1].morph.get("Tense")) == ("sell", "VERB", ["Past"])
        if "parser" in each.pipe_names:
            assert (doc[0].dep_, doc[3].lemma_, doc.ents[-1].text) == ("nsubj", "horse", "London")


def test_behind_another_tagger_it_names_the_recipe(spacy_pipeline):
    nlp = spacy.load(spacy_pipeline)
    nlp.add_pipe("hmm_tagger")
    with pytest.warns(UserWarning, match=r'exclude=\["tagger", "attribute_ruler".*add_pipe'):
        nlp(TEXT)


def test_predict_changes_nothing_and_set_annotations_writes(nlp):
    tagger, texts = nlp.get_pipe("hmm_tagger"), ["Dogs  bark.", "", "She can fish"]
    docs = [nlp.make_doc(text) for text in texts]
    labels = tagger.predict(docs)
    assert not any(token.tag for doc in docs for token in doc)
    docs[2][2].tag_ = "FW"
    tagger.set_annotations(docs, labels)
    tags = [[token.tag_ for token in doc] for doc in docs]
    assert tags == [["NNS", "_SP", "VBP", "."], [], ["PRP", "MD", "FW"]]


def test_tags_from_the_tokenizer_are_replaced_and_those_of_a_rule_are_kept():
    nlp = spacy.blank("en")
    nlp.tokenizer = lambda text: Doc(nlp.vocab, text.split(), tags=["?"] * len(text.split()))
    nlp.add_pipe("attribute_ruler").add([[{"ORTH": "loudly"}]], {"TAG": "FW"})
    nlp.add_pipe("hmm_tagger")
    assert [token.tag_ for token in nlp("They bark loudly")] == ["PRP", "VBP", "FW"]


def test_docs_that_came_before_their_source_failed_are_tagged(nlp):
    def texts():
        yield "They bark."
        raise OSError("cut off")

    docs = nlp.pipe(texts())
    assert next(docs)[0].tag_ == "PRP"
    with pytest.raises(OSError, match="cut off"):
        next(docs)


@pytest.mark.parametrize(
    ("text", "word", "tag"),
    [
        ("Does this lock work?", "work", "VB"),
        ("Owners of the older model report faults.", "report", "VBP"),
        ("Heat milk gently.", "Heat", "VB"),
        ("- Email the school.", "Email", "VB"),
        ("close tab", "close", "VB"),
        ("Airline Cuts Fares", "Cuts", "VBZ"),
        ("The kettle whistles.", "whistles", "VBZ"),
        pytest.param(
            "Rinse the paint can.",
            "can",
            "NN",
            marks=pytest.mark.xfail(reason="taken for the modal", strict=True),
        ),
    ],
)
def test_questions_commands_and_headlines_are_tagged(nlp, text, word, tag):
    assert {token.text: token.tag_ for token in nlp(text)}[word] == tag


def test_matcher_patterns_see_the_bundled_morphology(nlp):
    matcher = Matcher(nlp.vocab)
    matcher.add("plural", [[{"POS": "NOUN", "MORPH": {"IS_SUPERSET": ["Number=Plur"]}}]])
    found = matcher(nlp("The dogs chased a cat over the walls."), as_spans=True)
    assert [span.text for span in found] == ["dogs", "walls"]


def test_lists_of_words_get_the_tags_that_docs_get(nlp):
    lists = [["Dogs", "bark"], [], ["A", "\n", "café", "'s", "number", "x\0y", "."]] * 300
    docs = (
        Doc(nlp.vocab, words, sent_starts=[not i for i in range(len(words))]) for words in lists
    )
    expected = [[token.tag_ for token in doc] for doc in nlp.pipe(docs)]
    assert nlp.get_pipe("hmm_tagger").tag_words(iter(lists)) == expected
    assert expected[0] == ["NNS", "VBP"]


@pytest.mark.parametrize("wrong", ["Dogs bark", ["Dogs", "bark"]])
def test_tag_words_refuses_a_string_for_a_sentence(nlp, wrong):
    with pytest.raises(SpacyHmmError, match="lists of words"):
        nlp.get_pipe("hmm_tagger").tag_words(wrong)


@pytest.mark.parametrize("morphs", [[""] * 6, ["", "", "Number=Plur", "", "Case=Abl", ""]])
def test_an_empty_or_foreign_morph_is_kept_and_spoils_no_tag(nlp, morphs):
    doc = nlp(Doc(nlp.vocab, ["I", "saw", "you", "at", "home", "."], morphs=morphs))
    assert [token.tag_ for token in doc] == ["PRP", "VBD", "PRP", "IN", "NN", "."]
    assert [str(token.morph) for token in doc] == morphs


def test_a_partial_morph_chooses_among_the_likely_labels(nlp):
    doc = nlp.make_doc("They put it down.")
    for tense, tag in ("Past", "VBD"), ("Pres", "VBP"):
        doc[1].set_morph(f"Tense={tense}")
        assert nlp(doc.copy())[1].tag_ == tag


def test_set_annotations_refuses_the_labels_of_another_doc(nlp):
    tagger = nlp.get_pipe("hmm_tagger")
    with pytest.raises(SpacyHmmError, match="2 tokens was given 3 labels"):
        tagger.set_annotations([nlp.make_doc("Hi there")], tagger.predict([nlp.make_doc("a b c")]))
