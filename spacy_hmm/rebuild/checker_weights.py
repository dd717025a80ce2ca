"""Fits the checker's weights to real sentences and spoiled copies of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import nn
from torch.nn.functional import softplus

from ..plausibility import scales as terms_of
from ..plausibility.judge import Judge
from ..plausibility.preferences import CLUE_COUNT, CONTEXT_COUNT, HIDDEN_WIDTH
from ..plausibility.roles import PENN_TAGS
from ..plausibility.scales import GAIN_BINS, MOST_GAIN, NEUTRAL_LINKS, NEUTRAL_POSITIONS, Scales
from ..plausibility.training import TaggedText
from ..words import BOUNDARY
from .checker_fitting import fit_logistic

_TAGS = len(PENN_TAGS)
_KNOTS = 13
_ORDER_PENALTY = 0.01
# Salad is rarer than a clash of two words.
_SALAD_LOG_PRIOR = -1.5
_STEPS, _PAIRS_PER_STEP = 3000, 512
# The share of spoiled copies that are really nonsense.
_NONSENSE_SHARE = 0.7
_RANKING_WEIGHT = 0.3


class Observed(NamedTuple):
    """What the network and the scales are given, sentence by sentence."""

    clues: NDArray[np.float32]  # [link, clue]
    contexts: NDArray[np.int32]  # [link, context]
    link_counts: NDArray[np.int64]  # [sentence]
    wording: NDArray[np.float64]  # [sentence, 2] mean gain and mean log10 of the known words

    @staticmethod
    def of(judge: Judge, text: TaggedText) -> "Observed":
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
            findings.clues[judged], findings.contexts[judged], counts, sums[:, :2] / sums[:, 2:]
        )

    @staticmethod
    def join(parts: Sequence["Observed"]) -> "Observed":
        return Observed(*map(np.concatenate, zip(*parts, strict=True)))


def _order_cells(judge: Judge, text: TaggedText) -> sparse.csr_matrix:
    """[sentence, cell] the share of each cell of the gain and tag tables in the sentence's mean."""
    hearing = judge.hear(text.sequence, judge.describe(text.words), text.tags)
    tags, ends = hearing.tags.astype(int), hearing.weighing.ends
    before = np.roll(tags, 2) * (np.roll(text.sequence, 1) != BOUNDARY)
    trigrams = (before * _TAGS + np.roll(tags, 1)) * _TAGS + tags
    cells = np.column_stack(
        [tags * GAIN_BINS + hearing.weighing.bins, _TAGS * GAIN_BINS + trigrams]
    )[1:]
    sizes = np.diff(ends, prepend=0)
    shares = np.repeat(1 / (sizes + NEUTRAL_POSITIONS), 2 * sizes)
    shape = len(ends), _TAGS * GAIN_BINS + _TAGS**3
    return sparse.csr_matrix((shares, cells.ravel(), 2 * np.append(0, ends)), shape)


def _order_basis() -> sparse.csr_matrix:
    """[cell, feature] Gain weights are smooth curves, and tag trigrams back off to bigrams."""
    curves = np.zeros((GAIN_BINS, _KNOTS + 1))
    curves[0, 0] = 1
    distances = np.linspace(0, _KNOTS - 1, GAIN_BINS - 1)[:, None] - np.arange(_KNOTS)
    curves[1:, 1:] = (1 - np.abs(distances)).clip(min=0)
    any_tag, each_tag = np.ones((_TAGS, 1)), sparse.eye(_TAGS)
    gains = [sparse.kron(3 * any_tag, curves), sparse.kron(each_tag, curves)]
    tags = [sparse.kron(any_tag, sparse.eye(_TAGS**2)), sparse.eye(_TAGS**3)]
    return sparse.block_diag([sparse.hstack(gains), sparse.hstack(tags)], "csr")


def fit_order(scales: Scales, trials: Sequence[tuple[Judge, TaggedText, bool]]) -> Scales:
    """Weigh gains and tag trigrams, from texts that are marked True where they are salad."""
    parts = [_order_cells(judge, text) for judge, text, _ in trials]
    is_salad = np.repeat([trial[2] for trial in trials], [part.shape[0] for part in parts])
    cells, basis = sparse.vstack(parts, "csr"), _order_basis()
    neutral_share = 1 - np.asarray(cells.sum(axis=1)) / 2
    # Large, so that the penalty leaves these two alone.
    free = 10 * np.column_stack([neutral_share, np.ones(len(is_salad))])
    inputs = sparse.hstack([cells @ basis, free], "csr")
    weights = fit_logistic(inputs, is_salad, _ORDER_PENALTY)
    gain_weights, tag_weights = np.split(basis @ weights[:-2], [_TAGS * GAIN_BINS])
    return Scales.assemble(
        gain_weights.reshape(_TAGS, GAIN_BINS),
        tag_weights.reshape(_TAGS, _TAGS, _TAGS),
        scales.spelling_weights,
        scales.terms,
    ).with_terms(
        {
            terms_of.NEUTRAL_ORDER: 10 * weights[-2],
            terms_of.ORDER_BIAS: 10 * weights[-1] + _SALAD_LOG_PRIOR,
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
        self.output = nn.Linear(HIDDEN_WIDTH, 1, bias=False)
        self.wording = nn.Parameter(torch.zeros(2))
        self.neutral = nn.Parameter(torch.tensor(-3.0))

    def forward(self, sentences: NDArray[np.int64]) -> torch.Tensor:
        """Each sentence's log-odds of a clash."""
        observed = self.observed
        counts = observed.link_counts[sentences]
        owners = np.repeat(np.arange(len(sentences)), counts)
        links = (self.firsts[sentences] - np.cumsum(counts) + counts)[owners] + np.arange(
            len(owners)
        )
        clues = torch.from_numpy((observed.clues[links] - self.centre) / self.spread)
        hidden = self.clues(clues) + self.contexts(torch.from_numpy(observed.contexts[links]))
        odds = self.output(hidden.relu())[:, 0].clamp(max=30).exp()
        totals = torch.zeros(len(sentences)).index_add(0, torch.from_numpy(owners), odds)
        wording = torch.from_numpy(observed.wording[sentences] - self.usual_wording).float()
        means = (totals + self.neutral.exp()) / torch.from_numpy(counts + NEUTRAL_LINKS)
        return means.log() + wording @ self.wording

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


def fit_links(
    scales: Scales, observed: Observed, pairs: NDArray[np.int64], importance: NDArray[np.float64]
) -> tuple[NDArray[np.float32], Scales]:
    """Train the network on pairs [pair, 2] of a real sentence and a spoiled one."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    network = _Network(observed)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, _STEPS, pct_start=0.1)
    for batch in random.choice(pairs, (_STEPS, _PAIRS_PER_STEP), p=importance / importance.sum()):
        log_odds = network(batch.ravel()).view(-1, 2)
        # A spoiled copy that still makes sense looks like real text.
        real, spoiled = (_NONSENSE_SHARE * log_odds.exp() + 1 - _NONSENSE_SHARE).log().T
        ranking = softplus(log_odds[:, 0] - log_odds[:, 1])
        loss = (softplus(real) + softplus(-spoiled) + _RANKING_WEIGHT * ranking).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return network.export(scales)
