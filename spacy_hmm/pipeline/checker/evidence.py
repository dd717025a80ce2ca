"""What `SemanticChecker.explain` returns. Indices, starts and ends count the Doc's tokens."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from spacy.tokens import Doc

from ...ngram.exact import Trigram
from ...plausibility.arguments.finder import Role
from ...plausibility.faults import LABELS, fault_message
from ...plausibility.model import Analysis, PlausibilityModel
from ...plausibility.preferences.features import RARITY
from ...plausibility.scorer import calibrated
from .record import Record

_ROLE_NAMES = {
    Role.SUBJECT: "subject",
    Role.INTRANSITIVE_SUBJECT: "subject",
    Role.OBJECT: "object",
    Role.INDIRECT_OBJECT: "indirect object",
    Role.PREPOSITIONAL_OBJECT: "prepositional object",
    Role.ADJECTIVE: "noun",
    Role.IS_ADJECTIVE: "described noun",
    Role.IS_NOUN: "described noun",
}


@dataclass(frozen=True)
class WordEvidence:
    index: int
    text: str
    surprisal: float  # bits


@dataclass(frozen=True)
class RoleEvidence:
    """A noun in a role. Passives are turned round, so the subject is whoever acts."""

    role: str
    head: int  # the verb or adjective, or Y in "X is Y"
    dependent: int  # the noun
    head_text: str
    dependent_text: str
    marker_text: str | None  # the preposition, particle or linking verb
    sureness: float  # the probability that the noun has this role
    plausibility: float | None = None  # the sentence's, for this role alone, if it is judged
    count: int = 0  # how often the corpus has the pair, up to 255
    kind: str | None = None  # the noun's commonest semantic class, such as "food"
    expected_kinds: tuple[str, ...] = ()  # the classes that usually fill the role, commonest first


@dataclass(frozen=True)
class Fault:
    start: int
    end: int
    label: str
    message: str


@dataclass(frozen=True)
class SentenceEvidence:
    """What a method does not use is None or empty."""

    start: int
    end: int
    text: str
    plausibility: float
    is_plausible: bool
    words: tuple[WordEvidence, ...]
    faults: tuple[Fault, ...]
    order: float | None = None  # the plausibility on the ground of word order alone
    spelling: float | None = None  # the same, on the ground of unknown words
    roles: tuple[RoleEvidence, ...] = ()
    trigrams: tuple[Trigram, ...] = ()
    count_cutoff: int | None = None  # trigrams seen less often may be missing from the tables


def role_evidence(
    model: PlausibilityModel, analysis: Analysis, scores: np.void, doc: Doc, tokens: Sequence[int]
) -> Iterator[RoleEvidence]:
    """The arcs of the sentence with these scores. `tokens` [position] are indices into the Doc."""
    for index in range(scores["first_arc"], scores["end_arc"]):
        arc = analysis.arcs[index]
        head, noun = doc[tokens[arc["head"]]], doc[tokens[arc["dependent"]]]
        marker = doc[tokens[arc["marker"]]].text if arc["marker"] >= 0 else None
        name, sureness = _ROLE_NAMES[arc["role"]], float(arc["confidence"])
        role = RoleEvidence(name, head.i, noun.i, head.text, noun.text, marker, sureness)
        if arc["slot"]:
            odds = arc["odds"] * scores["arc_scale"]
            role = replace(
                role,
                plausibility=float(calibrated(odds, analysis.scorer.parameters)),
                count=round(1 / float(analysis.arc_inputs.features[index, RARITY])) - 1,
                kind=model.preferences.noun_class(arc["noun"]),
                expected_kinds=model.preferences.expected_classes(arc["slot"]),
            )
        yield role


def sentence_evidence(doc: Doc, record: Record) -> Iterator[SentenceEvidence]:
    """What every method has to say of each sentence: what the record holds."""
    surprisal, starts = record.tokens["surprisal"].tolist(), record.sentences["start"].tolist()
    faults: list[list[Fault]] = [[] for _ in starts]
    for start, end, reason, head in record.faults.tolist():
        message = fault_message(reason, doc[start:end].text, doc[head].text if head >= 0 else None)
        faults[bisect_right(starts, start) - 1].append(Fault(start, end, LABELS[reason], message))
    for (start, end, score, _), found in zip(record.sentences.tolist(), faults, strict=True):
        span = doc[start:end]
        words = (WordEvidence(token.i, token.text, surprisal[token.i]) for token in span)
        scored = tuple(word for word in words if not np.isnan(word.surprisal))
        yield SentenceEvidence(start, end, span.text, score, not found, scored, tuple(found))
