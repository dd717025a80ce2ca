import numpy as np
import pytest
from numpy.testing import assert_allclose

torch = pytest.importorskip("torch")

from spacy_hmm.hmm.network.context import HIDDEN_SIZE, WINDOW  # noqa: E402
from spacy_hmm.rebuild.tagger.recurrence import Hidden  # noqa: E402

SEQUENCE = np.array([0, 1, 2, 1, 3, 0, 2, 0, 3, 3, 0], np.int32)


def stepwise(additions, inputs, gates):
    hidden = torch.zeros(len(SEQUENCE), HIDDEN_SIZE)
    for direction, positions in enumerate([range(len(SEQUENCE)), range(len(SEQUENCE))[::-1]]):
        state = torch.zeros(HIDDEN_SIZE)
        for position, word in zip(positions, SEQUENCE[positions], strict=True):
            hidden[position] += state
            state = state.lerp(inputs[word, direction], gates[word, direction]) * bool(word)
    for place in range(WINDOW):
        hidden = hidden + additions[np.roll(SEQUENCE, WINDOW // 2 - place), place]
    return hidden


def test_the_recurrence_has_the_value_and_gradient_that_autograd_finds():
    torch.manual_seed(0)
    context = [torch.rand(4, size, HIDDEN_SIZE, requires_grad=True) for size in (WINDOW, 2, 2)]
    weights = torch.randn(len(SEQUENCE), HIDDEN_SIZE) * torch.tensor(SEQUENCE > 0)[:, None]
    ours, theirs = (
        (h * weights).sum() for h in (Hidden.apply(SEQUENCE, *context), stepwise(*context))
    )
    assert ours.item() == pytest.approx(theirs.item(), abs=1e-3)
    for found, expected in zip(
        *(torch.autograd.grad(x, context) for x in (ours, theirs)), strict=True
    ):
        assert_allclose(found, expected, atol=1e-5)
