"""Training the network as a CRF on soft labels: the teacher's, and the treebank's sure ones."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

from ...hmm.lattice import Floats, Ints, Lattice, Singles, Transitions, posteriors
from ...kernels.hashing import MISSING
from ...sequences import as_sequence
from ...storage import frozen
from ...words import BOUNDARY
from .sentences import Sentence, SoftLabels
from .student import Scores, Student

_BATCH_POSITIONS = 1500
_WARM_UP_STEPS = 50
_RATE, _EMBEDDING_RATE, _WEIGHT_DECAY = 6e-3, 0.2, 0.05
# Beside the CRF's loss, each token's scores and each word's must be right on their own, since
# pruning sees them so.
_TOKEN_LOSS, _WORD_LOSS = 0.3, 0.1
_LEAST_NODE = 0.004
# A word seen n times goes without its own rows with the chance this / (this + n), so that
# spelling and vectors are learned. Some of those also go without their vectors.
_WORD_DROPOUT, _UNKNOWN_SHARE = 3.0, 0.2
_ROW_DROPOUT = 0.15  # of any one row
_OWN_ROWS = 2


def _crf_gradients(scores: Singles, is_node: Any, transitions: Any) -> tuple[Floats, Floats]:
    """The posteriors of the nodes where `is_node` [position, label], and of the transitions."""
    cells = np.flatnonzero(is_node)
    positions, labels = np.divmod(cells, is_node.shape[1])
    starts = np.searchsorted(positions, np.arange(len(is_node) + 1)).astype(np.int32)
    lattice = Lattice.first_order(starts, labels.astype(np.int32), scores.take(cells).astype(float))
    edges = np.zeros(transitions.shape)
    return posteriors(
        lattice, Transitions(frozen(transitions.double().numpy())), edges
    ).nodes, edges


@torch.no_grad()  # type: ignore[untyped-decorator]
def _gradients(scores: Scores, sequence: Ints, soft: SoftLabels) -> Scores:
    """Of the cross-entropies: what the model expects less what the soft labels do."""
    words, labels = torch.from_numpy(sequence).long(), soft.labels.astype(np.int64)
    totals = scores.of_context + scores.of_word[words]
    target = torch.zeros_like(totals)
    target.scatter_add_(1, torch.from_numpy(labels), torch.from_numpy(soft.probabilities))
    local = totals.softmax(1)
    is_node = (local.numpy() > _LEAST_NODE) | (target.numpy() > 0)
    is_node[sequence == BOUNDARY] = False
    is_node[:, 0] = sequence == BOUNDARY
    nodes, edges = _crf_gradients(totals.numpy(), is_node, scores.transitions)
    pairs = labels[1:, :, None], labels[:-1, None, :]
    np.subtract.at(
        edges,
        pairs,
        soft.probabilities[1:, :, None] * soft.probabilities[:-1, None, :].astype(float),
    )
    of_token = local.mul_(_TOKEN_LOSS).sub_(target, alpha=1 + _TOKEN_LOSS)
    of_token.numpy().ravel()[np.flatnonzero(is_node)] += nodes
    of_token[words == BOUNDARY] = 0
    counts = torch.zeros_like(scores.of_word).index_add_(0, words, target)
    counts[BOUNDARY] = 0
    of_word = _WORD_LOSS * (scores.of_word.softmax(1) * counts.sum(1, keepdim=True) - counts)
    gradients = of_word.index_add_(0, words, of_token), of_token, torch.from_numpy(edges).float()
    return Scores(*(gradient.div_(_BATCH_POSITIONS) for gradient in gradients))


def _orthogonalised(matrix: Any) -> Any:
    """With its singular values near 1, by Newton-Schulz steps on its Gram matrix."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    gram = matrix @ matrix.T
    size, identity = gram.norm().clip(1e-30), torch.eye(len(gram))
    gram, product = gram / size, identity
    for _ in range(4):
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * gram @ gram
        gram, product = factor @ gram @ factor, factor @ product
    return product @ matrix / size.sqrt()


class _Trainer:
    """Muon (Jordan et al. 2024) for the hidden layers, Adagrad for the embeddings, else AdamW.

    PyTorch's own Muon works in bfloat16, which many processors are slow at.
    """

    def __init__(self, student: Student) -> None:
        self._student, self._random = student, np.random.default_rng(0)
        self._momenta = {matrix: torch.zeros_like(matrix) for matrix in student.hidden_matrices()}
        others = [weights for weights in student.parameters() if weights not in self._momenta]
        self._adam = torch.optim.AdamW(
            others, betas=(0.9, 0.98), weight_decay=_WEIGHT_DECAY, fused=True
        )
        self._squares = torch.full((len(student.rows), 1), 1e-8)

    def update(self, sequence: Ints, rows: Ints, soft: SoftLabels, pace: float) -> None:
        """`rows` [word, attribute] are the vocabulary's. `pace` scales the learning rates."""
        student, vocabulary = self._student, self._student.vocabulary
        counts = np.where(rows == MISSING, 0, vocabulary.counts[rows])
        draws = self._random.random(len(rows)) * (1 + counts[:, 0] / _WORD_DROPOUT)
        counts[draws < 1, :_OWN_ROWS] = 0
        counts[self._random.random(counts.shape) < _ROW_DROPOUT] = 0
        has_vector = (rows[:, 0] != MISSING) & (rows[:, 0] < len(vocabulary.vector_rows))
        known = np.flatnonzero(has_vector & (draws >= _UNKNOWN_SHARE))
        used, places = map(torch.from_numpy, np.unique(rows[counts > 0], return_inverse=True))
        table = student.rows[used].requires_grad_()
        offsets = torch.from_numpy(np.cumsum([0, *(counts > 0).sum(axis=1)[:-1].tolist()]))
        embeddings = nn.functional.embedding_bag(places, table, offsets, mode="sum")
        embeddings = embeddings / (1 - _ROW_DROPOUT)
        projected = student.project(rows[known, 0])
        scores = student(sequence, embeddings.index_add(0, torch.from_numpy(known), projected))
        torch.autograd.backward(scores, _gradients(scores, sequence, soft))

        self._adam.param_groups[0]["lr"] = rate = _RATE * pace
        self._adam.step()
        with torch.no_grad():
            self._squares[used] += table.grad.square().mean(1, keepdim=True)
            steps = table.grad / self._squares[used].sqrt()
            student.rows[used] = table - _EMBEDDING_RATE * min(2 * pace, 1) * steps
            for matrix, momentum in self._momenta.items():
                step = _orthogonalised(matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.1), 0.9))
                matrix -= rate * (_WEIGHT_DECAY * matrix + 0.2 * max(matrix.shape) ** 0.5 * step)
        student.zero_grad()


def distil(
    student: Student, draw_text: Callable[[], list[Sentence]], targets: SoftLabels, epochs: int
) -> None:
    """Train on a new draw of the text in each epoch. `targets` row 0 is the boundary's."""
    torch.set_flush_denormal(True)
    trainer, steps = _Trainer(student), 0
    for epoch in tqdm(range(epochs), "Training the network"):
        sentences = draw_text()
        words, sequence = as_sequence([word.text for word in sentence] for sentence in sentences)
        target_of = np.zeros(len(sequence), np.int64)
        target_of[sequence != BOUNDARY] = [word.target for each in sentences for word in each]
        rows, bounds = student.vocabulary.rows(words), np.flatnonzero(sequence == BOUNDARY)
        cuts = bounds[np.searchsorted(bounds, np.arange(0, len(sequence), _BATCH_POSITIONS))]
        for start, end in pairwise(np.unique(cuts).tolist()):
            steps += 1
            pace = min(steps / _WARM_UP_STEPS, 1 - (epoch + start / len(sequence)) / epochs)
            present, renumbered = np.unique(sequence[start : end + 1], return_inverse=True)
            soft = SoftLabels(*(column[target_of[start : end + 1]] for column in targets))
            trainer.update(renumbered.astype(np.int32), rows[present], soft, pace)
