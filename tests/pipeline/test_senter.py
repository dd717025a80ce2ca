"""`hmm_senter`, and the same splitter inside the other components."""

import pickle
import random
import textwrap
import unicodedata

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_hmm import SpacyHmmError, TablesError, storage
from spacy_hmm.corpora.raw_text import RawTextSplitter
from spacy_hmm.pipeline.batch import read_words


def pipeline(lang, *components):
    nlp = spacy.blank(lang)
    for component in components or ["hmm_senter"]:
        nlp.add_pipe(component)
    return nlp


english, rules = pipeline("en"), pipeline("xx")


def marked(doc):
    return "|".join(sentence.text_with_ws for sentence in doc.sents)


def split_again(nlp, text):
    return marked(nlp(text.replace("|", "")))


@pytest.mark.parametrize("nlp", [english, rules], ids=["bundled", "rules"])
@pytest.mark.parametrize(
    "text",
    [
        "",
        " ",
        " \n\n \t",
        "Hello",
        "It rains. |we stay",
        "Really?! |Yes.",
        'She said "Go." |He went.',
        'It ended. |"Go," he said.',
        'She said " Go . " |He went .',
        '"Why?" she asked.',
        "(It is late.) |Go home.",
        "Well... maybe not.",
        "... ! Fine. :)",
        "We won! 🎉 |They lost. :D |It was fun.",
        "It was built in 1990. [1] |Later it burned.",
        "1. Heat the oven. |2. Mix the flour.",
        "\n\n  It rains.  |We stay.\n|They go. \n\n|So be it.\n",
        "A title\n\n|the text",
        "A title\r\n\r\n|***\u2029|the text",
        "a warm  smile and\na wave",
        "Introduction\n|The study began in May.",
        "We need:\n|- milk\n|- six eggs\n|* bread",
        "Steps\r\n|1. open the lid\r\n|2) pour the water",
    ],
)
def test_marks_and_layout_split_text(nlp, text):
    assert split_again(nlp, text) == text


@pytest.mark.parametrize("text", ["هل أنت هنا؟ |نعم", "Он ушёл. |«Куда?» |Никто не знал."])
def test_other_scripts_split_by_the_rules(text):
    assert split_again(rules, text) == text


def test_the_rules_trust_the_abbreviations_that_the_tokenizer_knows():
    text = "Dr. Lehmann zahlt z.B. 3.50 Euro. |Gut."
    assert split_again(pipeline("de"), text) == text


def test_a_script_without_spaces_keeps_its_quotes_with_their_sentences():
    text = "他走了。|“再见。”|她说。"
    assert split_again(pipeline("zh"), text) == text


@pytest.mark.parametrize(
    "text",
    [
        "The song climbed to No. 1 in May. |It stayed there.",
        "No. |I did not.",
        "See Fig. 2. |The curve is flat.",
        "Smith et al. found the same. |Jones et al. (2019) did not.",
        "This was shown by Smith et al. |The others disagreed.",
        "It takes approx. 20 minutes. |Add approx. two cups of water.",
        "The U.S. Army came at 5 p.m. on Friday.",
        "We moved to the U.S. |The move was hard.",
        '"Why?" Tom asked. |"Because." |She left.',
        "It was built in 1990.[1] |Later it burned down.[2][3] |Nobody came.",
        "She read The Lord of the Rings in The Hague.",
        "Senate Passes Budget Bill After Long Debate",
        "I met\nJohn in New\nYork.",
    ],
)
def test_the_bundled_tables_know_abbreviations_and_openers(text):
    assert split_again(english, text) == text


@pytest.mark.parametrize("width", range(24, 80, 5))
def test_hard_wrapped_text_splits_as_it_did_on_one_line(width):
    text = (
        "The letter that the mayor sent to Anna Berg in March was read out by Dr. Olsen at the "
        "Town Hall on Friday. It said that the bridge over the Elbe would close, and I was sorry."
    )
    found = english(textwrap.fill(text, width)).sents
    assert [" ".join(s.text.split()) for s in found] == [s.text for s in english(text).sents]


@pytest.mark.parametrize("nlp", [english, rules], ids=["bundled", "rules"])
@pytest.mark.parametrize(
    "text", ["I love Beyoncé. |She sings.", "(We met at a café.) |É. Zola came."]
)
def test_a_decomposed_accent_changes_neither_sentences_nor_tokens(nlp, text):
    for typed in text, unicodedata.normalize("NFD", text):
        assert split_again(nlp, typed) == typed
    plain = typed.replace("|", "")
    assert [t.text for t in nlp(plain)] == [t.text for t in spacy.blank(nlp.lang)(plain)]


def test_starts_that_are_set_stay_and_the_rest_are_filled_in():
    words = ["Go", ".", "Stop", "now", ".", "Come", ".", "Wait"]
    starts = [None, None, False, True, None, None, None, None]
    doc = english(Doc(english.vocab, words, sent_starts=starts))
    assert [token.i for token in doc if token.is_sent_start] == [0, 3, 5, 7]
    assert doc.has_annotation("SENT_START", require_complete=True)


def test_a_parsed_doc_keeps_its_sentences_and_its_tree():
    words, heads = ["Go", ".", "Stop", "\n\n", "Come", "here"], [0, 0, 0, 0, 0, 5]
    doc = Doc(english.vocab, words, heads=heads, deps=["ROOT", *["dep"] * 4, "ROOT"])
    before = doc.to_array(["HEAD", "DEP", "SENT_START"])
    assert (english(doc).to_array(["HEAD", "DEP", "SENT_START"]) == before).all()


def random_docs(vocab, count):
    choose = random.Random(0)
    words = ["a", "The", "No", "1", "etc.", ".", "...", '"', "[", "]", ",", "-", " ", "\n", "\n\n"]
    for length in choose.choices(range(14), k=count):
        starts = choose.choices([None, True, False], [20, 1, 1], k=length)
        spaces = choose.choices([True, False], k=length)
        yield Doc(vocab, choose.choices(words, k=length), spaces, sent_starts=starts)


@pytest.mark.parametrize("nlp", [english, rules], ids=["bundled", "rules"])
def test_the_other_components_see_the_same_sentences_with_or_without_it(nlp):
    unsplit, split = (
        list(random_docs(nlp.vocab, 2000)),
        list(nlp.pipe(random_docs(nlp.vocab, 2000))),
    )
    assert (read_words(unsplit).tokens == read_words(split).tokens).all()
    for before, after in zip(unsplit, split, strict=True):
        given, found = before.to_array("SENT_START"), after.to_array("SENT_START")
        assert found.all()
        assert ((given == 0) | (given == found)).all()
        assert not any(t.is_space and t.is_sent_start and not given[t.i] for t in after[1:])
        assert (nlp(before).to_array("SENT_START") == found).all()


TEXT = "The song was No. 1 in May. Smith et al. found that apple eats Alice.\nNo. I did not."


def test_tags_and_scores_are_the_same_with_or_without_it():
    others = "hmm_tagger", "semantic_checker"
    first, second = pipeline("en", "hmm_senter", *others)(TEXT), pipeline("en", *others)(TEXT)
    assert [token.tag_ for token in first] == [token.tag_ for token in second]
    assert first._.sentence_scores == second._.sentence_scores
    assert len(first._.sentence_scores) == 4


def test_tag_probabilities_keep_their_sentences_in_a_vocab_without_a_language():
    nlp = pipeline("en", "hmm_tagger")
    doc = nlp(TEXT)
    data = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    (copy,) = DocBin(store_user_data=True).from_bytes(data).get_docs(Vocab())
    assert [token._.tag_probs for token in copy] == [token._.tag_probs for token in doc]


def test_ngram_builds_split_as_the_pipeline_does():
    lines = TEXT.split("\n")
    words, sequence = RawTextSplitter(english.tokenizer)("\n".join(lines))
    batch = read_words(list(english.pipe(lines)))
    assert [words[row] for row in sequence] == batch.features.words[batch.sequence].tolist()


def made_up_sentences(count):
    """A language in which "zb." abbreviates, and "Also" opens a sentence after no stop at all."""
    choose = random.Random(0)
    names, words = ["Ana", "Bor", "Cil", "Dun"], ["mira", "tolo", "vesk", "runa", "pelt"]
    for _ in range(count):
        first, last = choose.choice(["Ta", "Ko"]), choose.choice(words)
        yield f"{first} {choose.choice(words)} zb. {choose.choice(names)} {last}."
        yield f"{first} {choose.choice(names)} {last}"
        yield f"Also {last}."


MADE_UP = "Ta mira zb. Eko tolo. |Ko Bor vesk |Also runa."


def example_of(nlp, *sentences):
    gold = Doc.from_docs([nlp.make_doc(sentence) for sentence in sentences])
    starts = gold.to_array("SENT_START") == 1
    return Example.from_dict(nlp.make_doc(gold.text), {"sent_starts": starts.tolist()})


@pytest.fixture(scope="module")
def trained():
    nlp = pipeline("xx")
    nlp.initialize(lambda: [example_of(nlp, sentence) for sentence in made_up_sentences(100)])
    return nlp


def test_it_learns_abbreviations_and_openers_from_single_sentences(trained):
    assert split_again(rules, MADE_UP) != MADE_UP
    assert split_again(trained, MADE_UP) == MADE_UP


def test_it_learns_from_gold_tokens_that_the_tokenizer_cuts_otherwise():
    nlp, sentences = pipeline("xx"), [text.split() for text in made_up_sentences(100)]
    starts = [i == 0 for words in sentences for i in range(len(words))]
    gold = Doc(Vocab(), [word for words in sentences for word in words], sent_starts=starts)
    nlp.initialize(lambda: [Example(nlp.make_doc(gold.text), gold)])
    assert split_again(nlp, MADE_UP) == MADE_UP


def test_training_from_the_bundled_tables_keeps_what_they_know():
    nlp = pipeline("en")
    examples = [example_of(nlp, sentence) for sentence in made_up_sentences(100)]
    nlp.get_pipe("hmm_senter").initialize(lambda: examples, base="bundled")
    for text in MADE_UP, "It was No. 1 in May.":
        assert split_again(nlp, text) == text


def test_examples_without_sentence_starts_leave_the_tables_alone(trained):
    senter = trained.get_pipe("hmm_senter")
    before, examples = senter.tables, [Example.from_dict(trained.make_doc("Ta"), {})]
    trained.initialize()
    trained.initialize(lambda: examples)
    assert senter.tables is before
    with pytest.raises(SpacyHmmError, match="no sentence starts"):
        senter.initialize(list, nlp=trained, corpus=lambda _: examples)


def test_a_streamed_sample_is_refused():
    nlp = spacy.blank("xx", config={"training": {"max_epochs": -1}})
    nlp.add_pipe("hmm_senter")
    with pytest.raises(SpacyHmmError, match="max_epochs"):
        nlp.initialize(lambda: [example_of(nlp, "Ta mira.")] * 100)


def test_it_scores_whole_sentences_as_spacy_does():
    scores = rules.evaluate([example_of(rules, "Ta mira.", "Ko vesk", "Also runa.")])
    assert [scores[f"sents_{name}"] for name in "prf"] == pytest.approx([1 / 2, 1 / 3, 0.4])


@pytest.mark.parametrize("which", ["trained", "bundled", "rules"])
def test_it_survives_saving_and_pickling(which, trained, tmp_path):
    nlp = {"trained": trained, "bundled": english, "rules": rules}[which]
    text = f"{TEXT} {MADE_UP}"
    nlp.to_disk(tmp_path)
    from_bytes = pipeline("xx")
    from_bytes.get_pipe("hmm_senter").from_bytes(nlp.get_pipe("hmm_senter").to_bytes())
    for copy in spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp)), from_bytes:
        assert marked(copy(Doc(copy.vocab).from_bytes(nlp.make_doc(text).to_bytes()))) == marked(
            nlp(text)
        )


@pytest.mark.parametrize("name", ["word_keys", "usage", "weights"])
def test_tables_that_do_not_fit_together_are_refused(name, trained):
    stored = trained.get_pipe("hmm_senter").tables.stored
    damaged = storage.Stored(stored.kind, {}, {**stored.arrays, name: stored.arrays[name][1:]})
    with pytest.raises(TablesError, match="inconsistent"):
        pipeline("xx").get_pipe("hmm_senter").from_bytes(storage.to_bytes(damaged))


def test_a_long_doc_splits_as_its_paragraphs_do():
    one, many = english(f"{TEXT}\n\n"), english(f"{TEXT}\n\n" * 2000)
    assert (many.to_array("SENT_START") == np.tile(one.to_array("SENT_START"), 2000)).all()
