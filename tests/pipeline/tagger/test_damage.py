"""Kernels check no bounds, so tables with good checksums and bad contents must stop at loading.

Set NUMBA_BOUNDSCHECK=1, a new NUMBA_CACHE_DIR and a larger FUZZ_ROUNDS for a thorough run.
"""

import os
from dataclasses import replace

import numpy as np
import pytest
from spacy.tokens import Doc

from spacy_hmm import SpacyHmmError, TablesError, storage
from spacy_hmm.storage import Stored

FUZZ_ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
WORDS = ["the", "ducks", "duck", ".", "The", "zorps", "7", "dog", "runs", "farmer", "cats", "sleep"]


def wild_value(array, random):
    if array.dtype.kind == "f":
        return random.choice([np.nan, np.inf, -np.inf, 1e308, -1e308, 499, 0])
    limits, top = np.iinfo(array.dtype), int(array.max())
    values = [limits.min, limits.max, -1, 0, 1, top, top + 1, ord("=")]
    return min(max(values[random.integers(len(values))], limits.min), limits.max)


def damaged_array(array, random):
    array, axis = array.copy(), random.integers(array.ndim)
    match random.integers(9) if array.size else 0:
        case 0:
            return np.pad(array, [(0, i == axis) for i in range(array.ndim)])
        case 1:
            return array.take(range(random.integers(array.shape[axis])), axis)
        case 2:
            return array[None] if random.random() < 0.5 else array.astype(np.int8)
        case 3:
            return random.permutation(array, axis)
        case 4:
            array[...] = wild_value(array, random)
        case _:
            array.flat[random.choice([0, -1, *random.integers(array.size, size=3)])] = wild_value(
                array, random
            )
    return array


def damaged(stored, random):
    if stored.parts and random.random() < 0.5:
        return replace(stored, parts={"network": damaged(stored.part("network"), random)})
    meta, arrays = dict(stored.meta), dict(stored.arrays)
    name = random.choice([*meta, *arrays]).item()
    if random.random() < 0.03:
        del (meta if name in meta else arrays)[name]
    elif name in meta:
        meta[name] = [None, -1, 0, 1, 3, 2**70, "weights", "counts", True, []][random.integers(10)]
    else:
        arrays[name] = damaged_array(arrays[name], random)
    return replace(stored, meta=meta, arrays=arrays)


# NumPy's, on casting NaN.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def test_inconsistent_tables_are_refused_or_safe(train_tagger, farm, estimator, record_property):
    record_property("refused", count_refusals(train_tagger(farm * 2, estimator)))


@pytest.mark.parametrize("fine_tuned", [False, True])
def test_inconsistent_networks_are_refused_or_safe(
    train_tagger, farm, tmp_path, fine_tuned, record_property
):
    whole = storage.load_bundled("tagger")
    fewer = {name: whole.arrays[name][:300] for name in ["embedding_keys", "embeddings"]}
    fewer["common_words"] = storage.pack_strings(WORDS)
    storage.save(Stored("tagger", whole.meta, whole.arrays | fewer), tmp_path)
    nlp = train_tagger(farm[:3] if fine_tuned else [], base=tmp_path)
    record_property("refused", count_refusals(nlp, FUZZ_ROUNDS // 4))


def count_refusals(nlp, rounds=FUZZ_ROUNDS):
    tagger, random, refused = nlp.get_pipe("hmm_tagger"), np.random.default_rng(0), 0
    sound = tagger.tables.stored
    for _ in range(rounds):
        try:
            tagger.from_bytes(storage.to_bytes(damaged(sound, random)))
        except TablesError:
            refused += 1
            continue
        for kept in None, ["", "VBZ", "", "", "NN", "MINE", *[""] * 5, "DT"]:
            try:
                doc = nlp(Doc(nlp.vocab, WORDS, tags=kept))
            except SpacyHmmError as error:
                assert "no possible sequence" in str(error)
                continue
            assert sum(doc[7]._.tag_probs.values()) == pytest.approx(1)
            assert 0 <= tagger.best_sequences(doc, k=3)[0].probability <= 1
    assert rounds / 3 < refused < rounds
    return refused


@pytest.mark.parametrize("label", [b"A\xffNOUNY\xff", b"A\xffX\xffNom", b"\xc3\xffX\xff"])
def test_labels_that_spacy_cannot_hold_are_refused(train_tagger, label):
    tagger = train_tagger(["a/A"]).get_pipe("hmm_tagger")
    stored, packed = tagger.tables.stored, np.frombuffer(b"\xff" * 3 + label + b"\xff", np.uint8)
    stored = Stored(stored.kind, stored.meta, stored.arrays | {"labels": packed})
    with pytest.raises(TablesError, match=" is not "):
        tagger.from_bytes(storage.to_bytes(stored))


def test_a_failed_load_leaves_the_tagger_as_it_was(train_tagger, farm, tmp_path):
    nlp = train_tagger(farm)
    tagger, empty = nlp.get_pipe("hmm_tagger"), storage.to_bytes(Stored("tagger", {}, {}))
    before = tagger.to_bytes()
    for load, source in (
        (tagger.from_disk, tmp_path),
        (tagger.from_bytes, before[:-1]),
        (tagger.from_bytes, empty),
    ):
        with pytest.raises(TablesError):
            load(source)
    assert tagger.to_bytes() == before
    assert nlp("the dog")[1].tag_ == "NN"
