import math
import pickle
import tracemalloc
from collections import Counter, defaultdict

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_hmm import NgramModel, SpacyHmmError
from spacy_hmm.ngram import vocabulary
from spacy_hmm.ngram.build.counting import Tally
from spacy_hmm.ngram.build.kneser_ney import FALLBACK_DISCOUNTS
from spacy_hmm.ngram.sorting import Block
from spacy_hmm.sequences import as_sequence


class Textbook:
    """Interpolated modified Kneser-Ney, straight from the definitions."""

    def __init__(self, sentences, order):
        self.order = order
        counts = Counter(
            tuple(padded[start : start + n])
            for padded in (["<s>", *sentence, "</s>"] for sentence in sentences)
            for n in range(1, order + 1)
            for start in range(len(padded) - n + 1)
        )
        del counts["<s>",]
        preceded = Counter(ngram[1:] for ngram in counts)
        self.after = defaultdict(dict)
        counts_of_counts = defaultdict(Counter)
        for ngram, count in counts.items():
            adjusted = count if len(ngram) == order or ngram[0] == "<s>" else preceded[ngram]
            self.after[ngram[:-1]][ngram[-1]] = adjusted
            counts_of_counts[len(ngram)][adjusted] += 1
        self.discounts = {n: self._discounts(each) for n, each in counts_of_counts.items()}

    @staticmethod
    def _discounts(n):
        if n[1] and n[2] and n[3]:
            y = n[1] / (n[1] + 2 * n[2])
            discounts = [k - (k + 1) * y * n[k + 1] / n[k] for k in (1, 2, 3)]
            if min(discounts) > 0:
                return [0, *discounts]
        return [0, 0.5, 1, 1.5]

    def probability(self, context, word):
        lower = self.probability(context[1:], word) if context else 1 / (len(self.after[()]) + 1)
        if not (counts := self.after.get(context)):
            return lower
        discounts = self.discounts[len(context) + 1]
        freed = sum(discounts[min(count, 3)] for count in counts.values())
        count = counts.get(word, 0)
        return (count - discounts[min(count, 3)] + freed * lower) / sum(counts.values())

    def word_scores(self, sentence):
        padded = ("<s>", *sentence, "</s>")
        return [
            math.log10(self.probability(padded[max(0, i + 1 - self.order) : i], padded[i]))
            for i in range(1, len(padded))
        ]


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_probabilities_are_the_textbook_ones(order, sentences, held_out):
    model, textbook = NgramModel.from_sentences(sentences, order=order), Textbook(sentences, order)
    for sentence in held_out + sentences[:40]:
        assert_allclose(model.word_scores(sentence), textbook.word_scores(sentence), atol=1e-5)


@pytest.mark.parametrize(("order", "min_counts"), [(1, 1), (3, 1), (5, 1), (3, 3), (4, [1, 2, 4])])
def test_probabilities_sum_to_one(order, min_counts, sentences, held_out, assert_proper):
    model = NgramModel.from_sentences(sentences, order=order, min_counts=min_counts)
    assert_proper(model, held_out[:5] + sentences[:5])


@pytest.mark.parametrize("order", [1, 3, 5])
def test_one_short_sentence_trains_with_the_fallback_discounts(order, assert_proper):
    model = NgramModel.from_sentences([["cats", "nap"]], order=order)
    assert model.trie.table.discounts[:, 1:].tolist() == [list(FALLBACK_DISCOUNTS)] * order
    assert math.isfinite(model.score(["never", "seen"]))
    assert_proper(model, [["cats", "nap"], ["nap", "zebra"]])


def test_a_sentence_scores_the_same_alone_and_in_a_batch(model, held_out):
    words = ["", *(word for sentence in held_out * 5 for word in [*sentence, ""])]
    alone = np.concatenate([model.word_scores(sentence) for sentence in held_out * 5])
    assert model.score_sequence(model.word_ids(words)).log10.tolist() == [0, *alone]


def test_scores_tell_the_matched_order_and_the_unigram_probability():
    model = NgramModel.from_sentences([["a", "b", "c"], ["b", "d"]])
    scores = model.score_sequence(model.word_ids(["", "a", "b", "d", "x", "b", ""]))
    assert (scores.rows >= 0).sum(axis=0).tolist() == [1, 2, 3, 2, 1, 1, 1]
    assert scores.unigram_log10[2] == scores.unigram_log10[5] == scores.log10[5] < scores.log10[2]
    assert len(model.score_sequence(model.word_ids([])).log10) == 0


def test_word_ids_fold_case_only_for_an_uncased_model():
    def same(training, **settings):
        ids = NgramModel.from_sentences([training], **settings).word_ids(["Cat", "cat"]).tolist()
        return ids[0] == ids[1] > 1

    assert same(["Cat", "naps"], lowercase=True)
    assert same(["cat", "naps"])
    assert same(["CAT", "NAPS"])
    assert not same(["Cat", "cat", "naps"])


def test_a_large_vocabulary_gives_the_same_ids(model, held_out, monkeypatch):
    words = ["", *(word for sentence in held_out for word in sentence)]
    expected = model.word_ids(words).tolist()
    monkeypatch.setattr(vocabulary, "_MOST_INDEXED_WORDS", 0)
    assert NgramModel(model.stored).word_ids(words).tolist() == expected


def test_an_uncased_model_may_hold_a_few_placeholders(sentences):
    model = NgramModel.from_sentences([*sentences, ["NUM"]])
    words = model.vocabulary.words()
    assert [words[i] for i in model.word_ids(["W0", "NUM"])] == ["w0", "NUM"]


def test_normalised_words_find_those_written_otherwise():
    model = NgramModel.from_sentences([["Isn’t", "cafe\u0301"]])
    words = model.vocabulary.words()
    assert [words[i] for i in model.word_ids(["Isn't", "café"])] == ["Isn’t", "cafe\u0301"]


def test_sentence_marks_and_empty_sentences_in_the_text_add_nothing(model, sentences):
    marked = [each for sentence in sentences for each in (["<s>", *sentence, "</s>"], [])]
    assert NgramModel.from_sentences(marked).stored.fingerprint == model.stored.fingerprint


def test_pruning_keeps_just_the_ngrams_that_reach_their_count(sentences):
    pruned = NgramModel.from_sentences(sentences, order=2, min_counts=[2, 3])
    words = Counter(word for sentence in sentences for word in sentence)
    pairs = Counter(pair for s in sentences for pair in zip(["", *s], [*s, ""], strict=True))
    assert pruned.sizes[0] - 2 == sum(count >= 2 for count in words.values())
    assert pruned.sizes[1] == sum(count >= 3 for count in pairs.values())


@pytest.mark.parametrize("budget", [9_000, 20_000, 60_000])
def test_tables_fit_a_size_budget(budget, sentences, held_out, assert_proper, tmp_path):
    model = NgramModel.from_sentences(sentences, max_bytes=budget)
    model.to_disk(tmp_path)
    assert budget / 3 < sum(file.stat().st_size for file in tmp_path.iterdir()) <= budget
    assert_proper(model, held_out[:3])


@pytest.mark.parametrize("order", [1, 3, 5])
def test_tables_do_not_depend_on_shards_or_memory(order, sentences):
    shards = [as_sequence(sentences[start::11]) for start in range(11)]
    spilled = NgramModel.from_sequences(shards, order=order, min_counts=2, memory=300_000)
    whole = NgramModel.from_sentences(sentences, order=order, min_counts=2)
    assert spilled.stored.fingerprint == whole.stored.fingerprint


@pytest.mark.parametrize("order", [1, 3, 5])
def test_adding_text_gives_the_model_of_both_corpora(order, sentences):
    base = NgramModel.from_sentences(sentences[:500], order=order)
    both = NgramModel.from_sentences(sentences, order=order)
    added = NgramModel.from_sentences(sentences[500:], base=base)
    assert added.stored.fingerprint == both.stored.fingerprint


def test_adding_to_a_pruned_model_keeps_what_it_knew(sentences, held_out, assert_proper):
    base = NgramModel.from_sentences(sentences, lowercase=True, min_counts=3)
    same = NgramModel.from_sentences([], base=base)
    added = NgramModel.from_sentences([["W0", "Quokkas", "grin"]], base=base)
    for sentence in held_out:
        assert same.score(sentence) == base.score(sentence)
        assert added.score(sentence) == pytest.approx(base.score(sentence), abs=0.05)
    assert added.score(["quokkas", "grin"]) > base.score(["quokkas", "grin"]) + 2
    assert added.exact.accepts(["w0", "quokkas", "grin"])
    assert added.exact.count_cutoff == 3
    assert_proper(added, [["w0", "quokkas", "grin"], *held_out[:3]])


def test_a_model_survives_disk_bytes_and_pickling(model, held_out, tmp_path):
    model.to_disk(tmp_path)
    for copy in (
        NgramModel.from_disk(tmp_path),
        NgramModel.from_disk(tmp_path, verify=False),
        NgramModel.from_bytes(model.to_bytes()),
        pickle.loads(pickle.dumps(model)),
    ):
        assert [copy.score(each) for each in held_out] == [model.score(each) for each in held_out]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"order": 0}, "from 1 to 5"),
        ({"order": 6}, "from 1 to 5"),
        ({"min_counts": [2, 1]}, "never falling"),
        ({"min_counts": 0}, "from 1 up"),
        ({"max_bytes": 100}, "No tables fit"),
    ],
)
def test_settings_out_of_range_are_refused(settings, message):
    with pytest.raises(SpacyHmmError, match=message):
        NgramModel.from_sentences([["a"]], **settings)


def test_mistaken_input_is_refused(model):
    with pytest.raises(SpacyHmmError, match="no words"):
        NgramModel.from_sentences([[]])
    with pytest.raises(SpacyHmmError, match="list of words"):
        NgramModel.from_sentences(["a cat"])
    with pytest.raises(SpacyHmmError, match="list of words"):
        model.score("a cat")
    with pytest.raises(SpacyHmmError, match="not valid text"):
        model.score([b"a\xffb".decode(errors="surrogateescape")])
    with pytest.raises(SpacyHmmError, match="order=3"):
        NgramModel.from_sentences([["a"]], base=model, order=4)


def test_merging_many_runs_of_the_same_ngrams_stays_within_its_memory():
    tally, words = Tally(rows=15_000), np.arange(10_000, dtype=np.uint32)[:, None]
    for _ in range(15):
        tally.ngrams[1].add(Block(words, np.ones((len(words), 1), np.int64)))
    list(tally.merged(tally.ngrams[1][:2]))  # compiles
    tracemalloc.start()
    (merged,) = tally.merged(tally.ngrams[1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (merged.values == 15).all()
    assert peak < 15 * len(words) * 12 / 2  # half of what all the runs hold


def test_a_turkish_dotted_capital_folds_to_a_plain_i():
    model = NgramModel.from_sentences([["İş", "iyi"], ["iş", "zor"]], lowercase=True)
    assert sorted(model.vocabulary.words()[2:]) == ["iyi", "iş", "zor"]
    assert model.score(["İŞ"]) == model.score(["iş"]) > model.score(["qq"])
