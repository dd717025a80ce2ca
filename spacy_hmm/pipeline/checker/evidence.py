"""What `SemanticChecker.explain` returns. Indices, starts and ends count the Doc's tokens."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from spacy.tokens import Doc

from ...ngram.exact import Trigram
from ...plausibility.arguments.finder import Role
from ...plausibility.evidence import LinkEvidence
from ...plausibility.model import Judge
from ..batch import Batch
from .faults import LABELS, fault_message
from .record import Record
from .tags import penn_tags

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
    plausibility: float | None  # the sentence's, for this role alone; None if it is not judged
    count: int  # how often the corpus has the pair, up to 255
    kind: str | None  # the noun's commonest kind, such as "food"
    expected_kinds: tuple[str, ...]  # the kinds that usually fill the role, commonest first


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
    order: float | None  # the plausibility on the ground of word order alone
    spelling: float | None  # the same, on the ground of unknown words
    roles: tuple[RoleEvidence, ...]
    trigrams: tuple[Trigram, ...]
    count_cutoff: int | None  # trigrams seen less often may be missing from the tables


def _role(doc: Doc, tokens: Sequence[int], link: LinkEvidence) -> RoleEvidence:
    head, dependent = tokens[link.head], tokens[link.dependent]
    return RoleEvidence(
        _ROLE_NAMES[link.role],
        head,
        dependent,
        doc[head].text,
        doc[dependent].text,
        doc[tokens[link.marker]].text if link.marker >= 0 else None,
        link.sureness,
        link.plausibility,
        link.count,
        link.kind,
        link.expected_kinds,
    )


def _faults_by_sentence(doc: Doc, record: Record) -> list[list[Fault]]:
    starts = record.sentences["start"].tolist()
    faults: list[list[Fault]] = [[] for _ in starts]
    for start, end, reason, head in record.faults.tolist():
        message = fault_message(reason, doc[start:end].text, doc[head].text if head >= 0 else None)
        faults[bisect_right(starts, start) - 1].append(Fault(start, end, LABELS[reason], message))
    return faults


def gather_evidence(
    doc: Doc, batch: Batch, record: Record, judge: Judge, method: str
) -> list[SentenceEvidence]:
    """The evidence on each sentence of the record, for a batch of this one Doc."""
    tokens, surprisal = batch.tokens.tolist(), record.tokens["surprisal"].tolist()
    rule = judge.ngrams.exact if method == "exact" else None
    tags = penn_tags(batch, doc.vocab.strings) if method == "full" else None
    judged = [] if rule else judge.explain(batch.sequence, batch.features, tags)
    grounds_at = {tokens[grounds.start]: grounds for grounds in judged}
    evidence = []
    for (start, end, plausibility, _), faults in zip(
        record.sentences.tolist(), _faults_by_sentence(doc, record), strict=True
    ):
        span, grounds = doc[start:end], grounds_at.get(start)
        words = [
            WordEvidence(t.i, t.text, surprisal[t.i]) for t in span if not np.isnan(surprisal[t.i])
        ]
        roles = [_role(doc, tokens, link) for link in grounds.links] if grounds else []
        evidence.append(
            SentenceEvidence(
                start,
                end,
                span.text,
                plausibility,
                is_plausible=not faults,
                words=tuple(words),
                faults=tuple(faults),
                order=grounds.order if grounds else None,
                spelling=grounds.spelling if grounds else None,
                roles=tuple(sorted(roles, key=lambda role: (role.dependent, role.head))),
                trigrams=tuple(rule.explain([word.text for word in words])) if rule else (),
                count_cutoff=rule.count_cutoff if rule else None,
            )
        )
    return evidence
