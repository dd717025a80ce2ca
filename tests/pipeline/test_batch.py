"""The word cache, which the components read Docs through."""

import random
import unicodedata

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_hmm.pipeline import batch
from spacy_hmm.pipeline.batch import WordCache, read_words
from spacy_hmm.words import BOUNDARY, normalise

nlp = spacy.blank("en")


def sentences(*docs):
    read = read_words(docs)
    words = [word or "|" for word in read.features[0][read.sequence]]
    return [sentence.strip() for sentence in " ".join(words).split("|")[1:-1]]


def test_whitespace_is_left_out_of_the_sentences():
    assert sentences(nlp(" a warm  smile\n\nIt rains.\n"), nlp(""), nlp(" \n\n ")) == [
        "a warm smile",
        "It rains .",
    ]


def test_boundaries_that_are_set_overrule_punctuation():
    doc = Doc(nlp.vocab, [*"a.bc!D"], sent_starts=[True, False, False, True, None, None])
    assert sentences(doc) == ["a . b", "c !", "D"]


def test_a_boundary_on_whitespace_counts():
    assert sentences(Doc(nlp.vocab, [*"a\nb"], sent_starts=[True, True, False])) == ["a", "b"]


def test_random_docs_keep_every_word_in_order_and_split_alike_in_a_batch():
    choose, docs = random.Random(0), []
    for length in choose.choices(range(12), k=2000):
        words = choose.choices(["a", "B", ".", "...", '"', ")", ",", "%", " ", "\n\n"], k=length)
        starts = choose.choices([None, True, False], [6, 1, 1], k=length)
        spaces = choose.choices([True, False], k=length)
        docs.append(Doc(nlp.vocab, words, spaces, sent_starts=starts))
    together = sentences(*docs)
    assert all(together)
    assert " ".join(together).split() == [t.text for doc in docs for t in doc if not t.is_space]
    assert together[: len(alone := [s for doc in docs[:200] for s in sentences(doc)])] == alone


def test_quotes_are_straightened_and_accents_composed():
    assert normalise(["“", "n’t", "Cafe\u0301"]) == ['"', "n't", "Café"]


def test_a_stack_of_accents_is_sorted_a_few_at_a_time(monkeypatch):
    """Sorting it whole would take quadratic time."""
    normalize, lengths = unicodedata.normalize, []
    monkeypatch.setattr(
        unicodedata,
        "normalize",
        lambda form, text: lengths.append(len(text)) or normalize(form, text),
    )
    (word,) = normalise(["e" + "\u0301\u0316" * 25_000])
    assert (word[0], len(word)) == ("é", 50_000)
    assert max(lengths) <= 31


def test_a_long_word_is_composed_as_a_short_one_is():
    assert normalise([unicodedata.normalize("NFD", "việt한글" * 20)]) == ["việt한글" * 20]


def numbers(values):
    return Doc(nlp.vocab, [*map(str, values)])


def looked_up(cache, values):
    read = cache.read([numbers(values)])
    return read.features[0][read.sequence[read.sequence != BOUNDARY]].tolist(), len(
        read.features[0]
    )


def as_numbers(words):
    return (np.array([int(word or 0) for word in words]),)


def test_a_word_is_featurized_once():
    asked = []
    cache = WordCache(lambda words: asked.extend(words) or as_numbers(words))
    assert looked_up(cache, [1, 2, 1])[0] + looked_up(cache, [2, 3])[0] == [1, 2, 1, 2, 3]
    assert [word for word in asked if word] == ["1", "2", "3"]


def test_the_cache_stays_bounded_and_right_as_new_words_stream_by(monkeypatch):
    monkeypatch.setattr(batch, "_MOST_CACHED_WORDS", 64)
    cache = WordCache(as_numbers)
    for start in range(0, 2000, 5):
        size = 500 if start == 1000 else 5  # One Doc alone is past the bound.
        values = [1, *range(start, start + size), start // 2]
        found, rows = looked_up(cache, values)
        assert found == values
        assert rows <= 64 or start == 1000


def test_a_failure_to_featurize_leaves_no_half_made_rows():
    cache = WordCache(as_numbers)
    with pytest.raises(ValueError, match="invalid literal"):
        looked_up(cache, [1, "one"])
    assert looked_up(cache, [2, 1])[0] == [2, 1]
