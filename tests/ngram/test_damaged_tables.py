"""Tables whose checksums are right and whose contents are not."""

import random
from dataclasses import replace

import numpy as np
import pytest

from spacy_hmm import NgramModel, TablesError
from spacy_hmm.ngram import trie


def damaged(stored, chance):
    if stored.parts and chance.random() < 0.3:
        name = chance.choice(sorted(stored.parts))
        return replace(stored, parts={**stored.parts, name: damaged(stored.parts[name], chance)})
    if chance.random() < 0.2:
        value = chance.choice(
            [None, -1, 0, 0.0, 1e300, True, "x", [], [2], [5, -1, 9], [2**70] * 3]
        )
        return replace(stored, meta={**stored.meta, chance.choice(sorted(stored.meta)): value})
    name = chance.choice(sorted(stored.arrays))
    array = stored.arrays[name].copy()
    if chance.random() < 0.2 or not array.size:
        array = chance.choice([array[:-1], array[:0], array.astype(np.int16), array.ravel()])
    else:
        data = array.reshape(-1).view(np.uint8)
        for _ in range(chance.choice([1, 1, 30])):
            data[chance.randrange(len(data))] = chance.choice(
                [0, 0x7F, 0xFF, chance.randrange(256)]
            )
    return replace(stored, arrays={**stored.arrays, name: array})


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("checked_rows", [1, 1 << 20], ids=["as-if-large", "small"])
@pytest.mark.parametrize("has_counts", [True, False])
def test_damaged_tables_are_refused_or_stay_in_bounds(
    checked_rows, has_counts, sentences, fuzz_rounds, monkeypatch, tmp_path
):
    monkeypatch.setattr(trie, "_CHECKED_ROWS", checked_rows)
    model = NgramModel.from_sentences(sentences[:30])
    if not has_counts:
        model.to_arpa(tmp_path / "lm.arpa")
        model = NgramModel.from_arpa(tmp_path / "lm.arpa")
    words = [word for sentence in sentences[:40] for word in ["", *sentence]]
    chance, refused = random.Random(0), 0
    for _ in range(fuzz_rounds):
        try:
            copy = NgramModel(damaged(model.stored, chance))
            rows = copy.score_sequence(copy.word_ids(words)).rows
            assert rows.min() >= -1 and rows.max() < sum(copy.sizes)
            for order in range(1, copy.order + 1):
                assert all(len(ids) for _, ids in copy.trie.ngrams(order, 64))
            if has_counts:
                copy.exact.explain(sentences[0])
        except TablesError:
            refused += 1
    assert 0 < refused < fuzz_rounds


@pytest.mark.parametrize(
    ("name", "index", "value", "cause"),
    [
        ("entries", (9, 0), 10**6, "points outside"),
        ("entries", (9, 1), 0x7FC00000, "not a number"),
        ("contexts", (9, 0), 10**9, "points outside"),
        ("contexts", (9, 1), 0, "no count"),
        ("discounts", (1, 1), 2.0, "out of range"),
    ],
)
def test_impossible_contents_are_named(model, name, index, value, cause):
    array = model.stored.arrays[name].copy()
    array[index] = value
    with pytest.raises(TablesError, match=cause):
        NgramModel(replace(model.stored, arrays={**model.stored.arrays, name: array}))


def test_ids_out_of_range_stay_within_the_tables(model):
    assert np.isfinite(model.score_sequence(np.array([0, -5, 2**31 - 1, 0])).log10).all()
