"""Fits the checker's weights to real sentences and spoiled copies of them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn
from torch.nn.functional import softplus

from ...plausibility import scorer as terms_of
from ...plausibility.arguments.finder import PENN_TAGS
from ...plausibility.model import Judge
from ...plausibility.preferences.lexicon import COMMON_WORDS
from ...plausibility.preferences.model import (
    ADMITTED,
    CLUE_COUNT,
    CONTEXT_COUNT,
    HIDDEN_WIDTH,
    MOST_LOG_ODDS,
    RARITY,
)
from ...plausibility.scorer import (
    COMMON,
    GAIN_BINS,
    LINKS,
    MOST_GAIN,
    NEUTRAL_LINKS,
    NEUTRAL_POSITIONS,
    Scales,
)
from ...plausibility.training import PennText
from ...words import BOUNDARY
from .fitting import fit_logistic

_TAGS = len(PENN_TAGS)
_ORDER_TABLES = [(_TAGS, GAIN_BINS), (_TAGS, _TAGS, _TAGS), (2, COMMON_WORDS, _TAGS)]
_FIRST_CELLS = np.cumsum([0, *map(math.prod, _ORDER_TABLES)])
_KNOTS = 13
_FRAGMENT_POWER = 4.0
_ORDER_PENALTY = 0.01
# An input this large needs so small a weight that the penalty leaves it alone.
_UNPENALISED = 10
_STEPS, _PAIRS_PER_STEP = 5000, 512
_LEAST_ABSURDITY = 0.1
# The threshold lies where few real sentences are flagged, so that is where to be exact.
_REAL_WEIGHT = 2.0
_RANKING_WEIGHT, _BLAME_WEIGHT = 0.5, 0.3


class Observed(NamedTuple):
    """What the network and the scales are given, sentence by sentence."""

    clues: NDArray[np.float32]  # [link, clue]
    contexts: NDArray[np.int32]  # [link, context]
    link_counts: NDArray[np.int64]  # [sentence]
    wording: NDArray[np.float64]  # [sentence, 2] mean gain and mean log10 of the known words
    other_odds: NDArray[np.float64]  # [sentence] against its order and its spelling

    @staticmethod
    def of(judge: Judge, text: PennText) -> "Observed":
        rows = judge.describe(text.words)
        _, weighing, _, links, findings = judge.hear(text.sequence, rows, text.tags)
        judged = findings.pairs[:, 0] > 0
        sentences = weighing.ends.searchsorted(links.dependent[judged])
        scores = judge.ngrams.score_sequence(rows[0][text.sequence])
        gains = (scores.log10 - scores.unigram_log10).clip(-MOST_GAIN, MOST_GAIN)
        known = weighing.bins > 0
        starts = np.append(0, weighing.ends[:-1]) + 1
        sums = np.add.reduceat(
            np.column_stack([gains, scores.log10, known]) * known[:, None], starts
        )
        counts = np.bincount(sentences, minlength=len(starts))
        return Observed(
            findings.clues[judged],
            findings.contexts[judged],
            counts,
            sums[:, :2] / sums[:, 2:],
            weighing.odds[:, :LINKS].sum(axis=1),
        )

    @staticmethod
    def join(parts: Sequence["Observed"]) -> "Observed":
        return Observed(*map(np.concatenate, zip(*parts, strict=True)))


class OrderTrial(NamedTuple):
    judge: Judge
    text: PennText
    is_salad: bool


class LinkTrials(NamedTuple):
    observed: Observed
    pairs: NDArray[np.int64]  # [pair, 2] a real sentence and a worse one
    absurdity: NDArray[np.float64]  # [pair] how likely it is that the worse one is nonsense


def _order_cells(judge: Judge, text: PennText) -> sparse.csr_matrix:
    """[sentence, cell] the share of each cell of the _ORDER_TABLES in the sentence's mean."""
    rows = judge.describe(text.words)
    hearing = judge.hear(text.sequence, rows, text.tags)
    tags, ends, common = hearing.tags, hearing.weighing.ends, rows[1][text.sequence, COMMON]
    last = np.roll(tags, 1)
    before = np.roll(tags, 2) * (np.roll(text.sequence, 1) != BOUNDARY)
    lookups = [
        (0, (tags, hearing.weighing.bins)),
        (1, (before, last, tags)),
        (2, (0, np.roll(common, 1), tags)),
        (2, (1, common, last)),
    ]
    cells = np.column_stack(
        [
            _FIRST_CELLS[table] + np.ravel_multi_index(at, _ORDER_TABLES[table])
            for table, at in lookups
        ]
    )
    sizes = np.diff(ends, prepend=0)
    shares = np.repeat(1 / (sizes + NEUTRAL_POSITIONS), len(lookups) * sizes)
    firsts = len(lookups) * np.append(0, ends)
    return sparse.csr_matrix((shares, cells[1:].ravel(), firsts), (len(ends), _FIRST_CELLS[-1]))


def _order_basis() -> sparse.csr_matrix:
    """[cell, feature] Gain weights are smooth curves, and tag trigrams back off to bigrams."""
    curves = np.zeros((GAIN_BINS, _KNOTS + 1))
    curves[0, 0] = 1
    distances = np.linspace(0, _KNOTS - 1, GAIN_BINS - 1)[:, None] - np.arange(_KNOTS)
    curves[1:, 1:] = (1 - np.abs(distances)).clip(min=0)
    any_tag, each_tag = np.ones((_TAGS, 1)), sparse.eye(_TAGS)
    gains = [sparse.kron(3 * any_tag, curves), sparse.kron(each_tag, curves)]
    tags = [sparse.kron(any_tag, sparse.eye(_TAGS**2)), sparse.eye(_TAGS**3)]
    words = sparse.eye(2 * COMMON_WORDS * _TAGS)
    return sparse.block_diag([sparse.hstack(gains), sparse.hstack(tags), words], "csr")


def fit_order(scales: Scales, trials: Sequence[OrderTrial]) -> Scales:
    """Weigh gains and tag trigrams, so that they tell salad from real text."""
    parts = [_order_cells(trial.judge, trial.text) for trial in trials]
    is_salad = np.repeat([trial.is_salad for trial in trials], [part.shape[0] for part in parts])
    cells, basis = sparse.vstack(parts, "csr"), _order_basis()
    neutral_share = 1 - np.asarray(cells[:, : _FIRST_CELLS[1]].sum(axis=1))
    free = _UNPENALISED * np.column_stack([neutral_share, np.ones(len(is_salad))])
    inputs = sparse.hstack([cells @ basis, free], "csr")
    weights = fit_logistic(inputs, is_salad, _ORDER_PENALTY)
    tables = np.split(basis @ weights[:-2], _FIRST_CELLS[1:-1])
    gains, tags, words = map(np.reshape, tables, _ORDER_TABLES)
    return Scales.assemble(gains, tags, words, scales.spelling_weights, scales.terms).with_terms(
        {
            terms_of.FRAGMENT_POWER: _FRAGMENT_POWER,
            terms_of.NEUTRAL_ORDER: _UNPENALISED * weights[-2],
            terms_of.ORDER_BIAS: _UNPENALISED * weights[-1],
        }
    )


class _Network(nn.Module):  # type: ignore[misc]
    """The differentiable form of the links' part of the judge."""

    def __init__(self, observed: Observed) -> None:
        super().__init__()
        self.observed = observed
        self.firsts = np.cumsum(observed.link_counts) - observed.link_counts
        self.centre, self.spread = observed.clues.mean(axis=0), observed.clues.std(axis=0) + 1e-3
        self.usual_wording = observed.wording.mean(axis=0)
        self.contexts = nn.EmbeddingBag(CONTEXT_COUNT, HIDDEN_WIDTH, mode="sum")
        nn.init.zeros_(self.contexts.weight)
        self.clues = nn.Linear(CLUE_COUNT, HIDDEN_WIDTH)
        self.output = nn.Linear(HIDDEN_WIDTH, 2, bias=False)
        self.wording = nn.Parameter(torch.zeros(2))
        self.neutral = nn.Parameter(torch.tensor(-3.0))

    def forward(self, sentences: NDArray[np.int64]) -> tuple[torch.Tensor, torch.Tensor]:
        """Each sentence's log-odds of being nonsense, and the cost of not blaming its misfits.

        A swap shows in two links, and one would give it away. The cost makes both tell.
        """
        observed = self.observed
        counts = observed.link_counts[sentences]
        owners = np.repeat(np.arange(len(sentences)), counts)
        shifts = self.firsts[sentences] - np.cumsum(counts) + counts
        links = shifts[owners] + np.arange(len(owners))
        clues = torch.from_numpy((observed.clues[links] - self.centre) / self.spread)
        hidden = self.clues(clues) + self.contexts(torch.from_numpy(observed.contexts[links]))
        log_odds, unease = self.output(hidden.relu()).T
        parts = torch.stack([log_odds.clamp(max=MOST_LOG_ODDS).exp(), unease])
        owner = torch.from_numpy(owners)
        totals = torch.zeros(2, len(sentences)).index_add(1, owner, parts)
        wording = torch.from_numpy(observed.wording[sentences] - self.usual_wording).float()
        judged = torch.from_numpy(counts + NEUTRAL_LINKS)
        scale = totals[1] / judged + wording @ self.wording - judged.log()
        clash = (totals[0] + self.neutral.exp()).log() + scale
        other = torch.from_numpy(observed.other_odds[sentences]).log().float()
        is_misfit = (observed.clues[links, ADMITTED] < 0.4) & (observed.clues[links, RARITY] == 1)
        costs = torch.from_numpy(is_misfit) * softplus(-log_odds - scale[owner])
        return clash.logaddexp(other), torch.zeros(len(sentences)).index_add(0, owner, costs)

    def export(self, scales: Scales) -> tuple[NDArray[np.float32], Scales]:
        """The weights on unscaled inputs."""
        state = {name: value.numpy() for name, value in self.state_dict().items()}
        clues = state["clues.weight"].T / self.spread[:, None]
        bias = state["clues.bias"] - self.centre @ clues
        contexts = state["contexts.weight"] + bias / self.observed.contexts.shape[1]
        weights = np.vstack([contexts, clues, state["output.weight"]]).astype(np.float32)
        return weights, scales.with_terms(
            {
                terms_of.NEUTRAL_ODDS: np.exp(state["neutral"]),
                terms_of.GAIN_WEIGHT: state["wording"][0],
                terms_of.LOG10_WEIGHT: state["wording"][1],
                terms_of.LINKS_BIAS: -self.usual_wording @ state["wording"],
            }
        )


def fit_links(scales: Scales, trials: LinkTrials) -> tuple[NDArray[np.float32], Scales]:
    """Train the network to rank every pair, and to tell real sentences from absurd ones."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    network = _Network(trials.observed)
    importance = torch.from_numpy(trials.absurdity.clip(min=_LEAST_ABSURDITY)).float()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, _STEPS, pct_start=0.1)
    for batch in random.integers(len(trials.pairs), size=(_STEPS, _PAIRS_PER_STEP)):
        log_odds, unblamed = network(trials.pairs[batch].ravel())
        real, worse = log_odds.view(-1, 2).T
        missed = softplus(-worse) + _BLAME_WEIGHT * unblamed[1::2]
        verdicts = _REAL_WEIGHT * softplus(real) + importance[batch] * missed
        loss = (verdicts + _RANKING_WEIGHT * softplus(real - worse)).mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return network.export(scales)
