"""Fits the checker's weights to real sentences and negative samples."""

import math
import warnings
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.nn.functional import softplus

from ...plausibility.arguments.finder import PENN_TAGS
from ...plausibility.evidence import NEUTRAL_ARCS, NEUTRAL_POSITIONS, order_features
from ...plausibility.model import Analysis, PennText, PlausibilityModel
from ...plausibility.preferences.features import ADMITTED, FEATURE_COUNT, RARITY
from ...plausibility.preferences.model import CONTEXT_COUNT, HIDDEN_WIDTH, MOST_LOG_ODDS
from ...plausibility.scorer import (
    MOST_LOG_RATIO,
    RATIO_BINS,
    TAG_STEP,
    SentenceScorer,
    order_shapes,
)

_TAGS = len(PENN_TAGS)
_ORDER_TABLES = order_shapes(_TAGS)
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
    """What the network and the scorer are given, sentence by sentence."""

    features: NDArray[np.float32]  # [arc, feature]
    contexts: NDArray[np.int32]  # [arc, context]
    arc_counts: NDArray[np.int64]  # [sentence]
    wording: NDArray[np.float64]  # [sentence, 2] mean log ratio and mean log10 of the known words
    other_odds: NDArray[np.float64]  # [sentence] against its order and its spelling

    @staticmethod
    def of(model: PlausibilityModel, text: PennText) -> "Observed":
        sentences, tokens, arcs, (features, contexts), _ = model.analyse(text)
        judged, known = arcs["slot"] > 0, tokens.bins > 0
        counts = np.diff(np.append(0, np.cumsum(judged))[sentences["end_arc"]], prepend=0)
        ratios = tokens.log_ratios.clip(-MOST_LOG_RATIO, MOST_LOG_RATIO)
        by_position = np.column_stack([ratios, tokens.log10, known]) * known[:, None]
        sums = np.add.reduceat(by_position, sentences["start"])
        wording, other_odds = sums[:, :2] / sums[:, 2:], sentences["order"] + sentences["spelling"]
        return Observed(features[judged], contexts[judged], counts, wording, other_odds)


class ArcExamples(NamedTuple):
    observed: Observed
    pairs: NDArray[np.int64]  # [pair, 2] a real sentence and a worse one
    absurdity: NDArray[np.float64]  # [pair] how likely it is that the worse one is nonsense


def _order_cells(analysis: Analysis) -> sparse.csr_matrix:
    """[sentence, cell] the share of each cell of the _ORDER_TABLES in the sentence's mean."""
    ends = analysis.sentences["end"]
    features = order_features(analysis.tokens, np.arange(1, ends[-1] + 1))
    cells = [
        _FIRST_CELLS[table] + np.ravel_multi_index(index, _ORDER_TABLES[table])
        for table, index in zip((0, 1, 2, 2), features, strict=True)
    ]
    sizes = np.diff(ends, prepend=0)
    shares = np.repeat(1 / (sizes + NEUTRAL_POSITIONS), len(cells) * sizes)
    firsts = len(cells) * np.append(0, ends)
    columns = np.column_stack(cells).ravel()
    return sparse.csr_matrix((shares, columns, firsts), (len(ends), _FIRST_CELLS[-1]))


def _order_basis() -> sparse.csr_matrix:
    """[cell, feature] Ratio weights are smooth curves, and tag trigrams back off to bigrams."""
    curves = np.zeros((RATIO_BINS, _KNOTS + 1))
    curves[0, 0] = 1
    distances = np.linspace(0, _KNOTS - 1, RATIO_BINS - 1)[:, None] - np.arange(_KNOTS)
    curves[1:, 1:] = (1 - np.abs(distances)).clip(min=0)
    any_tag, each_tag = np.ones((_TAGS, 1)), sparse.eye(_TAGS)
    ratios = [sparse.kron(3 * any_tag, curves), sparse.kron(each_tag, curves)]
    tags = [sparse.kron(any_tag, sparse.eye(_TAGS**2)), sparse.eye(_TAGS**3)]
    words = sparse.eye(math.prod(_ORDER_TABLES[2]))
    return sparse.block_diag([sparse.hstack(ratios), sparse.hstack(tags), words], "csr")


def fit_order(scorer: SentenceScorer, examples: Iterable[tuple[Analysis, bool]]) -> SentenceScorer:
    """Weigh log ratios and tag trigrams, so that they tell salad from real text."""
    parts, labels = zip(*((_order_cells(text), label) for text, label in examples), strict=True)
    is_salad = np.repeat(labels, [part.shape[0] for part in parts])
    cells, basis = sparse.vstack(parts, "csr"), _order_basis()
    neutral_share = 1 - np.asarray(cells[:, : _FIRST_CELLS[1]].sum(axis=1))
    free = _UNPENALISED * np.column_stack([neutral_share, np.ones(len(is_salad))])
    inputs = sparse.hstack([cells @ basis, free], "csr")
    regression = LogisticRegression(C=1 / _ORDER_PENALTY, fit_intercept=False, tol=0, max_iter=150)
    warnings.filterwarnings("ignore", "lbfgs failed to converge")  # It is stopped early by design.
    (weights,) = regression.fit(inputs, is_salad).coef_
    tables = np.split(basis @ weights[:-2], _FIRST_CELLS[1:-1])
    ratios, *others = map(np.reshape, tables, _ORDER_TABLES)
    tags, words = (np.rint(table / TAG_STEP).clip(-127, 127).astype(np.int8) for table in others)
    neutral, bias = _UNPENALISED * weights[-2:]
    return scorer._replace(
        ratio_weights=ratios.astype(np.float32), tag_weights=tags, word_weights=words
    ).with_parameters(fragment_power=_FRAGMENT_POWER, neutral_order=neutral, order_bias=bias)


class _Network(nn.Module):  # type: ignore[misc]
    """The differentiable form of the arcs' part of the model."""

    def __init__(self, observed: Observed) -> None:
        super().__init__()
        self.observed = observed
        self.firsts = np.cumsum(observed.arc_counts) - observed.arc_counts
        self.centre, self.spread = (
            observed.features.mean(axis=0),
            observed.features.std(axis=0) + 1e-3,
        )
        self.usual_wording = observed.wording.mean(axis=0)
        self.contexts = nn.EmbeddingBag(CONTEXT_COUNT, HIDDEN_WIDTH, mode="sum")
        nn.init.zeros_(self.contexts.weight)
        self.features = nn.Linear(FEATURE_COUNT, HIDDEN_WIDTH)
        self.output = nn.Linear(HIDDEN_WIDTH, 2, bias=False)
        self.wording = nn.Parameter(torch.zeros(2))
        self.neutral = nn.Parameter(torch.tensor(-3.0))

    def forward(self, sentences: NDArray[np.int64]) -> tuple[torch.Tensor, torch.Tensor]:
        """Each sentence's log-odds of being nonsense, and the cost of not blaming its misfits.

        A swap shows in two arcs, and one would give it away. The cost makes both tell.
        """
        observed = self.observed
        counts = observed.arc_counts[sentences]
        owners = np.repeat(np.arange(len(sentences)), counts)
        shifts = self.firsts[sentences] - np.cumsum(counts) + counts
        arcs = shifts[owners] + np.arange(len(owners))
        features = torch.from_numpy((observed.features[arcs] - self.centre) / self.spread)
        hidden = self.features(features) + self.contexts(torch.from_numpy(observed.contexts[arcs]))
        log_odds, atypicality = self.output(hidden.relu()).T
        parts = torch.stack([log_odds.clamp(max=MOST_LOG_ODDS).exp(), atypicality])
        owner = torch.from_numpy(owners)
        totals = torch.zeros(2, len(sentences)).index_add(1, owner, parts)
        wording = torch.from_numpy(observed.wording[sentences] - self.usual_wording).float()
        judged = torch.from_numpy(counts + NEUTRAL_ARCS)
        scale = totals[1] / judged + wording @ self.wording - judged.log()
        clash = (totals[0] + self.neutral.exp()).log() + scale
        other = torch.from_numpy(observed.other_odds[sentences]).log().float()
        is_misfit = (observed.features[arcs, ADMITTED] < 0.4) & (
            observed.features[arcs, RARITY] == 1
        )
        costs = torch.from_numpy(is_misfit) * softplus(-log_odds - scale[owner])
        return clash.logaddexp(other), torch.zeros(len(sentences)).index_add(0, owner, costs)

    def export(self, scorer: SentenceScorer) -> tuple[NDArray[np.float32], SentenceScorer]:
        """The weights on unscaled inputs."""
        state = {name: value.numpy() for name, value in self.state_dict().items()}
        features = state["features.weight"].T / self.spread[:, None]
        bias = state["features.bias"] - self.centre @ features
        contexts = state["contexts.weight"] + bias / self.observed.contexts.shape[1]
        weights = np.vstack([contexts, features, state["output.weight"]]).astype(np.float32)
        return weights, scorer.with_parameters(
            neutral_odds=np.exp(state["neutral"]),
            ratio_weight=state["wording"][0],
            log10_weight=state["wording"][1],
            clash_bias=-self.usual_wording @ state["wording"],
        )


def fit_arcs(
    scorer: SentenceScorer, examples: ArcExamples
) -> tuple[NDArray[np.float32], SentenceScorer]:
    """Train the network to rank every pair, and to tell real sentences from absurd ones."""
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    network = _Network(examples.observed)
    importance = torch.from_numpy(examples.absurdity.clip(min=_LEAST_ABSURDITY)).float()
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, _STEPS, pct_start=0.1)
    for batch in random.integers(len(examples.pairs), size=(_STEPS, _PAIRS_PER_STEP)):
        log_odds, unblamed = network(examples.pairs[batch].ravel())
        real, worse = log_odds.view(-1, 2).T
        missed = softplus(-worse) + _BLAME_WEIGHT * unblamed[1::2]
        verdicts = _REAL_WEIGHT * softplus(real) + importance[batch] * missed
        loss = (verdicts + _RANKING_WEIGHT * softplus(real - worse)).mean()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return network.export(scorer)
