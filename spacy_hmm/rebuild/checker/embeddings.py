"""Learns which nouns fill which slots, as vectors whose product is their mutual information.

A noun's vector comes from its word vector, its WordNet hypernyms and a part of its own, and a
slot's likewise, so that a pair which the corpus lacks is judged by what its words are.
"""

from dataclasses import replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction import DictVectorizer
from torch import nn

from ...plausibility.arguments.finder import Role
from ...plausibility.preferences.counts import PairCounts
from ...plausibility.preferences.lexicon import CLASSES, EMBEDDING, EMBEDDING_UNIT, UNIT, Lexicon
from ..vectors import WordVectors
from .lexicon import Draft

# The last dimension carries each slot's normaliser.
_WIDTH = EMBEDDING.stop - EMBEDDING.start - 1
_NORMALISER_UNIT = 3.0
_HIDDEN = 256
_LEAST_HYPONYMS = 4
_STEPS, _SLOTS_PER_STEP, _NOUNS_PER_STEP = 4000, 512, 2048
_OWN_DROPOUT = 0.3
# Counts are flattened, since what can fill a slot matters more than what usually does.
_FLATTEN = 0.6


class _Tower(nn.Module):  # type: ignore[misc]
    def __init__(self, features: NDArray[np.float32]) -> None:
        super().__init__()
        self.features = torch.from_numpy(features.astype(np.float32))
        self.layers = nn.Sequential(
            nn.Linear(features.shape[1], _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _WIDTH)
        )
        self.own = nn.Parameter(torch.zeros(len(features), _WIDTH))

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        own = self.own[rows]
        if self.training:
            own = own * (torch.rand(len(rows), 1) > _OWN_DROPOUT)
        return self.layers(self.features[rows]) + own


def _hypernym_matrix(hypernyms: list[dict[int, float]]) -> csr_matrix:
    """[noun, synset] for the synsets that are above several nouns."""
    matrix = DictVectorizer(dtype=np.float32).fit_transform(hypernyms)
    return matrix[:, matrix.getnnz(axis=0) >= _LEAST_HYPONYMS]


def _slot_features(draft: Draft, vectors: WordVectors) -> NDArray[np.float32]:
    slots = draft.slots
    markers = np.unique([slot.marker for slot in slots], return_inverse=True)[1]
    return np.hstack(
        [
            4 * vectors([slot.head for slot in slots]),
            np.array([slot.admitted for slot in slots]) - 0.5,
            2 * np.eye(len(Role))[[slot.role for slot in slots]],
            2 * np.eye(markers.max() + 1)[markers],
        ]
    )


def learn_embeddings(draft: Draft, pairs: PairCounts, vectors: WordVectors) -> Lexicon:
    """The draft's lexicon with its embeddings, from a softmax over sampled nouns for each slot."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    lexicon = draft.lexicon
    shape = len(lexicon.profiles.slots), len(lexicon.profiles.nouns)
    seen = csr_matrix((pairs.counts**_FLATTEN, (pairs.slots, pairs.nouns)), shape, dtype=np.float32)
    noun_mass, slot_mass = (np.asarray(seen.sum(axis)).ravel() for axis in (0, 1))
    usual = (noun_mass + 0.5) / (noun_mass + 0.5).sum()
    # Each noun is in a step's sample with this chance, and each slot is drawn with this one.
    noun_chances = (_NOUNS_PER_STEP * usual**0.75 / (usual**0.75).sum()).clip(max=1)
    slot_chances = slot_mass**0.5 / (slot_mass**0.5).sum(dtype=float)
    slot_chances = slot_chances.astype(float) / slot_chances.sum(dtype=float)

    classes = lexicon.profiles.nouns[:, CLASSES] / UNIT
    nouns = _Tower(np.hstack([4 * vectors(draft.noun_words), 2 * classes]))
    slots = _Tower(_slot_features(draft, vectors))
    hypernyms = _hypernym_matrix(draft.hypernyms)
    of_hypernyms = nn.EmbeddingBag(hypernyms.shape[1], _WIDTH, mode="sum", include_last_offset=True)
    nn.init.zeros_(of_hypernyms.weight)

    def noun_vectors(rows: NDArray[np.intp]) -> torch.Tensor:
        above = hypernyms[rows]
        parts = map(torch.from_numpy, (above.indices, above.indptr, above.data))
        return nouns(torch.from_numpy(rows)) + 0.3 * of_hypernyms(*parts)

    parameters = [*nouns.parameters(), *slots.parameters(), *of_hypernyms.parameters()]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, _STEPS, pct_start=0.05)
    for _ in range(_STEPS):
        slot_rows = random.choice(shape[0], _SLOTS_PER_STEP, p=slot_chances)
        noun_rows = np.flatnonzero(random.random(shape[1]) < noun_chances)
        chances = noun_chances[noun_rows]
        targets = (
            seen[slot_rows][:, noun_rows].toarray() / chances / slot_mass[slot_rows, None] ** 0.8
        )
        scores = slots(torch.from_numpy(slot_rows)) @ noun_vectors(noun_rows).T
        logs = (scores + torch.from_numpy(np.log(usual[noun_rows] / chances))).log_softmax(dim=1)
        loss = -(torch.from_numpy(targets) * logs).sum() / _SLOTS_PER_STEP
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()

    nouns.eval()
    slots.eval()
    with torch.no_grad():
        of_nouns, of_slots = noun_vectors(np.arange(shape[1])), slots(torch.arange(shape[0]))
        of_nouns -= torch.from_numpy(usual) @ of_nouns
        prior = torch.from_numpy(np.log(usual))
        normalisers = [(part @ of_nouns.T + prior).logsumexp(dim=1) for part in of_slots.split(512)]
    return _with_embeddings(lexicon, of_nouns, of_slots, torch.cat(normalisers))


def _with_embeddings(lexicon: Lexicon, *tensors: torch.Tensor) -> Lexicon:
    of_nouns, of_slots, normalisers = (tensor.numpy() for tensor in tensors)
    balance = np.sqrt(of_slots.std(axis=0) / of_nouns.std(axis=0))
    embeddings = {
        "nouns": np.column_stack([of_nouns * balance, np.full(len(of_nouns), _NORMALISER_UNIT)]),
        "slots": np.column_stack([of_slots / balance, -normalisers / _NORMALISER_UNIT]),
    }
    arrays = dict(lexicon.stored.arrays)
    for name, values in embeddings.items():
        arrays[name] = profiles = arrays[name].copy()
        profiles[1:, EMBEDDING] = np.rint(EMBEDDING_UNIT * values[1:]).clip(-UNIT, UNIT)
    return Lexicon(replace(lexicon.stored, meta={"has_habits": True}, arrays=arrays))
