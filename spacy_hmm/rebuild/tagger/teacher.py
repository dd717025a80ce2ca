"""The teacher: RoBERTa, fine-tuned on the treebank, which tags plain text for the network."""

import random
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.ao import quantization
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer

from .sentences import CANDIDATES, SoftLabels, Spaced

ENCODER = "FacebookAI/roberta-base"
# The top layers add little to tagging, and cost a third of the time.
_LAYERS, _FROZEN_LAYERS = 8, 2
_EPOCHS = 2
_BATCH_PIECES = 500
_ENCODER_RATE, _OUTPUT_RATE = 1e-4, 1e-3
_WARM_UP = 0.06


class _Batch(NamedTuple):
    sentences: list[int]
    pieces: Any  # [sentence, piece]
    is_first: Any  # [sentence, piece] whether a word starts here


class _Smoothed(nn.Module):  # type: ignore[misc]
    """A linear layer whose inputs are evened out, as in SmoothQuant (Xiao et al. 2023).

    RoBERTa has a few very large inputs, beside which the rest would round to nothing in 8 bits.
    """

    def __init__(self, linear: Any, largest_inputs: Any) -> None:
        super().__init__()
        self.scales = (linear.weight.data.abs().amax(0) / largest_inputs.clip(1e-3)).sqrt()
        linear.weight.data /= self.scales
        self.linear = linear

    def forward(self, inputs: Any) -> Any:
        return self.linear(inputs * self.scales)


class Teacher(nn.Module):  # type: ignore[misc]
    """`label_parts` [label, part] says which tag, POS and features make up each label."""

    def __init__(self, label_parts: NDArray[np.float32]) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.encoder = AutoModel.from_pretrained(
            ENCODER,
            num_hidden_layers=_LAYERS,
            add_pooling_layer=False,
            attention_probs_dropout_prob=0.0,
            hidden_dropout_prob=0.0,
        )
        self.output = nn.Linear(self.encoder.config.hidden_size, label_parts.shape[1])
        nn.init.zeros_(self.output.weight)
        self._label_parts = torch.from_numpy(label_parts)
        self._tokenizer = tokenizer = AutoTokenizer.from_pretrained(ENCODER)
        self._pieces = cache(lambda word: tokenizer.encode(word, add_special_tokens=False)[:6])

    def _batches(self, sentences: Sequence[Spaced], size: int) -> Iterator[_Batch]:
        """Sentences of like length together, so that little is padding."""
        tokenizer = self._tokenizer
        split = [[self._pieces(word) for word in words] for words in sentences]
        lengths = [sum(map(len, words)) + 2 for words in split]
        order = sorted(range(len(split)), key=lengths.__getitem__, reverse=True)
        while order:
            width = lengths[order[0]]
            chosen, order = order[: max(size // width, 1)], order[max(size // width, 1) :]
            pieces = np.full((len(chosen), width), tokenizer.pad_token_id)
            is_first = np.zeros(pieces.shape, bool)
            for row, sentence in enumerate(chosen):
                inner = [piece for word in split[sentence] for piece in word]
                framed = [tokenizer.bos_token_id, *inner, tokenizer.eos_token_id]
                pieces[row, : len(framed)] = framed
                is_first[row, np.cumsum([1, *map(len, split[sentence][:-1])])] = True
            yield _Batch(chosen, torch.from_numpy(pieces), torch.from_numpy(is_first))

    def forward(self, batch: _Batch) -> Any:
        """[word, label] scores."""
        is_piece = batch.pieces != self._tokenizer.pad_token_id
        states = self.encoder(batch.pieces, is_piece).last_hidden_state[batch.is_first]
        return self.output(nn.functional.dropout(states, 0.1, self.training)) @ self._label_parts.T

    def fit(self, sentences: Sequence[Spaced], labels: Sequence[Sequence[int]]) -> None:
        for frozen in self.encoder.embeddings, self.encoder.encoder.layer[:_FROZEN_LAYERS]:
            frozen.requires_grad_(False)
        tuned = [weights for weights in self.encoder.parameters() if weights.requires_grad]
        optimiser = torch.optim.AdamW(
            [{"params": tuned}, {"params": self.output.parameters(), "lr": _OUTPUT_RATE}],
            _ENCODER_RATE,
            betas=(0.9, 0.98),
            fused=True,
        )
        batches, shuffler = list(self._batches(sentences, _BATCH_PIECES)), random.Random(0)
        steps = [batch for _ in range(_EPOCHS) for batch in shuffler.sample(batches, len(batches))]
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / len(steps) / _WARM_UP, 1 - step / len(steps))
        )
        self.train()
        for batch in tqdm(steps, "Training the teacher"):
            gold = torch.tensor([label for i in batch.sentences for label in labels[i]])
            loss = nn.functional.cross_entropy(self(batch), gold, reduction="sum")
            (loss / _BATCH_PIECES).backward()
            nn.utils.clip_grad_norm_(tuned, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()

    def quantise(self, sample: Sequence[Spaced]) -> None:
        """Go over to 8-bit weights, which tag faster. The sample shows how large inputs get."""
        layers, largest = self.encoder.encoder, dict[Any, Any]()

        def note(linear: Any, inputs: Any) -> None:
            sizes = inputs[0].abs().amax((0, 1))
            largest[linear] = torch.maximum(largest.get(linear, sizes), sizes)

        linears = {name: m for name, m in layers.named_modules() if isinstance(m, nn.Linear)}
        hooks = [linear.register_forward_pre_hook(note) for linear in linears.values()]
        self.predict(sample)
        for (name, linear), hook in zip(linears.items(), hooks, strict=True):
            hook.remove()
            layers.set_submodule(name, _Smoothed(linear, largest[linear]))
        settings = {nn.Linear: quantization.per_channel_dynamic_qconfig}
        quantization.quantize_dynamic(layers, settings, inplace=True)

    def predict(self, sentences: Sequence[Spaced]) -> SoftLabels:
        starts = np.cumsum([0, *map(len, sentences)])
        labels = np.empty((starts[-1], CANDIDATES), np.int16)
        probabilities = np.empty(labels.shape, np.float16)
        self.eval()
        with torch.inference_mode():
            for batch in self._batches(sentences, 2 * _BATCH_PIECES):
                words = np.concatenate([np.arange(*starts[i : i + 2]) for i in batch.sentences])
                best = self(batch).softmax(1).topk(CANDIDATES)
                labels[words], probabilities[words] = best.indices.numpy(), best.values.numpy()
        return SoftLabels(labels, probabilities)
