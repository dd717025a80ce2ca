"""The checker's verdicts on real text and on nonsense, from raw text."""

import json
import random
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np
import spacy

from spacy_hmm.pipeline.checker.scorer import area_under_curve
from spacy_hmm.text import read_lines

from ..harness.inputs import english
from ..harness.report import Floor, Table

OWN_PAIRS = Path(__file__).parents[1] / "data" / "model_labelled.pairs.jsonl"
LONG = 8
PARAGRAPH = 5
RESAMPLES = 1000
# Eventsadapt's raters found some swapped sentences sensible, and those are left out.
SENSIBLE_RATING = 4


class Row(NamedTuple):
    """`items` has one row for each independent item, and `statistic` turns them into a share."""

    name: str
    items: np.ndarray
    bound: float  # the worst per cent that CI accepts
    at_most: bool = False
    statistic: Callable[[np.ndarray], float] = np.mean

    def percent(self):
        return 100 * self.statistic(self.items)

    def interval(self):
        count = len(self.items)
        draws = np.random.default_rng(0).integers(count, size=(RESAMPLES, count))
        shares = [self.statistic(self.items[draw]) for draw in draws]
        return 100 * np.quantile(shares, [0.025, 0.975])


class Checker:
    def __init__(self, model):
        self.nlp = spacy.load(model) if model else english("hmm_tagger", "semantic_checker")
        self.threshold = self.nlp.get_pipe("semantic_checker").threshold

    def alone(self, texts):
        return np.array([doc._.plausibility or 0.0 for doc in self.nlp.pipe(texts)])

    def in_paragraphs(self, texts):
        """Each text's score when runs of them are joined by spaces, with no boundaries set."""
        runs = [texts[start : start + PARAGRAPH] for start in range(0, len(texts), PARAGRAPH)]
        scores = []
        for run, doc in zip(runs, self.nlp.pipe(map(" ".join, runs)), strict=True):
            for text, end in zip(run, accumulate(len(text) + 1 for text in run), strict=True):
                span = doc.char_span(end - 1 - len(text), end - 1, alignment_mode="expand")
                scores.append(span._.plausibility)
        return np.array(scores)

    def settings(self):
        """Both ways of scoring, by what each adds to a row's name."""
        return {"": self.alone, ", in paragraphs": self.in_paragraphs}.items()

    def pair_scores(self, pairs, score=None):
        """[pair, 2] the good sentence's score and the bad one's."""
        texts = [pair[side] for pair in pairs for side in ("good", "bad")]
        return (score or self.alone)(texts).reshape(-1, 2)

    def singles(self, scores):
        """Each pair's share of right verdicts. Their mean is the balanced accuracy."""
        return ((scores >= self.threshold) == [True, False]).mean(axis=1)


def rankings(scores):
    return (np.sign(scores[:, 0] - scores[:, 1]) + 1) / 2


def read_items(path):
    return [json.loads(line) for line in read_lines(path)]


def word_count(text):
    return sum(any(map(str.isalnum, chunk)) for chunk in text.split())


def shuffle(text, generator):
    """The words in a random order, with the closing mark left in its place."""
    body = text.rstrip(".!?")
    words = body.split()
    generator.shuffle(words)
    return " ".join(words) + text[len(body) :]


def real_text_rows(checker, setup):
    generator = random.Random(0)
    for name, docs in setup.scored("en_ewt", "en_pud"):
        texts = [doc.text.strip() for doc in docs]
        is_long = np.array([word_count(text) >= LONG for text in texts])
        for where, score in checker.settings():
            flagged = score(texts) < checker.threshold
            yield Row(f"{name} flagged{where}", flagged, 5, at_most=True)
            long = f"{name} flagged, {LONG} words or more{where}"
            yield Row(long, flagged[is_long], 5, at_most=True)
        salad = [shuffle(text, generator) for text in texts if word_count(text) >= LONG]
        yield Row(f"{name} shuffled, flagged", checker.alone(salad) < checker.threshold, 90)


def event_rows(checker, folder):
    for kind in ("AI-active", "AI-passive"):
        pairs = [
            pair
            for pair in read_items(folder / "eventsadapt.pairs.jsonl")
            if pair["kind"] == kind and pair["bad_rating"] < SENSIBLE_RATING
        ]
        for where, score in checker.settings():
            singles = checker.singles(checker.pair_scores(pairs, score))
            yield Row(f"eventsadapt {kind}, single{where}", singles, 90)
        yield Row(f"eventsadapt {kind}, pairs", rankings(checker.pair_scores(pairs)), 92)


def other_rows(checker, folder):
    scores = checker.pair_scores(read_items(folder / "psych_semantic.pairs.jsonl"))
    yield Row("psych_semantic, single", checker.singles(scores), 75)
    yield Row("psych_semantic, pairs", rankings(scores), 92)
    for name, bound in ("blimp_animacy", 85), ("dtfit", 80), ("comve.dev", 70):
        scores = checker.pair_scores(read_items(folder / f"{name}.pairs.jsonl"))
        yield Row(f"{name}, pairs", rankings(scores), bound)
    for name in ("pep3k", "20q"):
        items = read_items(folder / f"{name}.dev.labelled.jsonl")
        scores = checker.alone([item["text"] for item in items])
        labelled = np.column_stack([[item["label"] for item in items], scores])
        yield Row(f"{name}, AUC", labelled, 70, statistic=lambda rows: area_under_curve(*rows.T))


def own_rows(checker):
    pairs = read_items(OWN_PAIRS)
    yield Row("model-labelled, single", checker.singles(checker.pair_scores(pairs)), 88)
    on_fault = [
        any(span.text in pair["faults"] for span in doc.spans["implausible"])
        for pair, doc in zip(pairs, checker.nlp.pipe(pair["bad"] for pair in pairs), strict=True)
        if not doc._.is_plausible
    ]
    yield Row("model-labelled, caught with a span on the word at fault", np.array(on_fault), 90)


def measure(setup):
    checker, folder = Checker(setup.arguments.model), setup.arguments.data / "plausibility"
    yield from real_text_rows(checker, setup)
    yield from event_rows(checker, folder)
    yield from other_rows(checker, folder)
    yield from own_rows(checker)


def floors(setup):
    for row in measure(setup):
        yield Floor(row.name, row.percent(), row.bound, row.at_most)


def rows(setup):
    for row in measure(setup):
        low, high = row.interval()
        yield [row.name, f"{len(row.items):,}", f"{row.percent():.1f}", f"{low:.1f} to {high:.1f}"]


TABLE = Table(["Measure", "Items:", "Result, %:", "95% interval:"], rows)
