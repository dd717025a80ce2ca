"""Finds the words to blame in sentences that fall below the threshold."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.compiled import kernel, subkernel
from ..kernels.instructions import greater
from .arguments.finder import Records
from .evidence import Tokens
from .scorer import Parameters, SentenceScorer, calibrated
from .spelling import KNOWN

# Each reason's label and message. Saved Docs hold a reason's number, so new ones go last.
MESSAGES = {
    "unlikely subject": '"{words}" is an unlikely subject of "{head}"',
    "unlikely object": '"{words}" is an unlikely object of "{head}"',
    "unlikely prepositional object": '"{words}" is an unlikely prepositional object of "{head}"',
    "unlikely noun": '"{words}" is an unlikely noun for "{head}"',
    "unlikely verb": '"{words}" is an unlikely verb here',
    "unlikely adjective": '"{words}" is an unlikely adjective here',
    "unlikely description": '"{words}" is an unlikely description here',
    "word order": 'the order of the words in "{words}" is unlikely',
    "unknown words": '"{words}" does not look like words',
    "unseen trigram": '"{words}" was never seen in this context',
}
LABELS = tuple(MESSAGES)
_SUBJECT, _OBJECT, _PREPOSITIONAL, _NOUN, _VERB, _ADJECTIVE, _DESCRIPTION = range(7)
_WORD_ORDER, _UNKNOWN_WORDS, _UNSEEN_TRIGRAM = range(7, len(LABELS))
# By Role: the reason given for the noun, and that for its head.
_NOUN_REASONS = np.array([*[_SUBJECT] * 2, *[_OBJECT] * 2, _PREPOSITIONAL, _NOUN, *[_SUBJECT] * 2])
_HEAD_REASONS = np.array([*[_VERB] * 5, _ADJECTIVE, _ADJECTIVE, _DESCRIPTION])

# A fault covers the positions from `start` up to `end`. `head` is the word that a noun clashes
# with, or -1, and `odds` are those of the arc that it is blamed for.
FAULT = np.dtype(
    [*((name, "i4") for name in ("sentence", "start", "end", "reason", "head")), ("odds", "f4")]
)

_LONGEST_QUOTE = 60


def fault_message(reason: int, words: str, head: str | None) -> str:
    """The fault in plain words. `head` is the verb or adjective that the words clash with."""
    words = " ".join(words.split())
    if len(words) > _LONGEST_QUOTE:
        words = words[: _LONGEST_QUOTE - 1] + "…"
    return MESSAGES[LABELS[reason]].format(words=words, head=head)


@subkernel
def _mark(fault: Any, end: int, reason: int, head: int, odds: float) -> None:
    fault["end"], fault["reason"], fault["head"], fault["odds"] = end, reason, head, odds


@subkernel
def _blame_arcs(
    arcs: Records, scale: float, parameters: Parameters, threshold: float, faults: Records
) -> bool:
    """Blame both words of the worst arc, and of any other that would fail the sentence alone.

    A word that is blamed twice is blamed as a noun, and for its worse arc.
    """
    worst = -1
    for index in range(len(arcs)):
        if arcs[index]["odds"] > (arcs[worst]["odds"] if worst >= 0 else 0):
            worst = index
    for index in range(len(arcs)):
        arc = arcs[index]
        role, head, noun, odds = arc["role"], arc["head"], arc["dependent"], arc["odds"]
        if index == worst or calibrated(odds * scale, parameters) < threshold:
            if faults[head]["head"] < 0 and odds > faults[head]["odds"]:
                _mark(faults[head], head + 1, _HEAD_REASONS[role], -1, odds)
            if faults[noun]["head"] < 0 or odds > faults[noun]["odds"]:
                _mark(faults[noun], noun + 1, _NOUN_REASONS[role], head, odds)
    return worst >= 0


@subkernel
def _blame_stretch(sentence: Any, tokens: Tokens, scorer: SentenceScorer, faults: Records) -> None:
    """Blame the stretch from the first unknown or misplaced word to the last, or else all."""
    is_misspelled = sentence["spelling"] > sentence["order"]
    first = end = 0
    for at in range(sentence["start"], sentence["end"]):
        # A positive weight marks an unlikely step from one word to the next, and both share it.
        step_in = scorer.ratio_weights[tokens.tags[at], tokens.bins[at]]
        step_out = scorer.ratio_weights[tokens.tags[at + 1], tokens.bins[at + 1]]
        is_unknown = tokens.spellings[tokens.sequence[at]] > KNOWN
        if is_unknown if is_misspelled else greater(step_in, step_out) > 0:
            first, end = first or at, at + 1
    reason = _UNKNOWN_WORDS if is_misspelled else _WORD_ORDER
    _mark(faults[first or sentence["start"]], end or sentence["end"], reason, -1, 0.0)


@kernel
def blame(
    sentences: Records,
    tokens: Tokens,
    arcs: Records,
    scorer: SentenceScorer,
    threshold: float,
    faults: Records,
) -> int:
    """Write at least one FAULT for each sentence below the threshold, and return their number.

    faults: [position]. Each is marked in the row of its start, and then moved up to the others.
    """
    count = 0
    for number in range(len(sentences)):
        sentence = sentences[number]
        if sentence["plausibility"] >= threshold:
            continue
        for at in range(sentence["start"], sentence["end"]):
            _mark(faults[at], 0, 0, -1, 0.0)
        own, scale = arcs[sentence["first_arc"] : sentence["end_arc"]], sentence["arc_scale"]
        is_clash = sentence["clash"] > greater(sentence["order"], sentence["spelling"])
        if not (is_clash and _blame_arcs(own, scale, scorer.parameters, threshold, faults)):
            _blame_stretch(sentence, tokens, scorer, faults)
        for at in range(sentence["start"], sentence["end"]):
            if faults[at]["end"]:
                faults[at]["sentence"], faults[at]["start"] = number, at
                faults[count] = faults[at]
                count += 1
    return count


def blame_trigrams(
    sentences: Records, positions: NDArray[np.int64], is_unseen: NDArray[np.bool_]
) -> Records:
    """A FAULT for each run of unseen trigrams, given the position where each trigram ends."""
    unseen = np.flatnonzero(is_unseen)
    positions = positions[unseen]
    numbers = sentences["end"].searchsorted(positions)
    starts_run = np.ones(len(unseen) + 1, bool)
    starts_run[1:-1] = (np.diff(unseen) > 1) | (np.diff(numbers) > 0)
    firsts, lasts = starts_run[:-1], starts_run[1:]
    faults = np.zeros(firsts.sum(), FAULT)
    faults["sentence"], faults["reason"], faults["head"] = numbers[firsts], _UNSEEN_TRIGRAM, -1
    faults["start"], faults["end"] = positions[firsts], positions[lasts] + 1
    return faults
