"""A sentence's explanation as text."""

from collections.abc import Sequence

from ..drawing.lettering import percent, score
from ..pipeline.checker.evidence import RoleEvidence
from ..pipeline.explanation import SentenceReport, WordReport, head_of, times_seen
from .check_formats import verdict_lines
from .printing import columns

_LEAST_SHOWN = 0.02  # the probability of another tag


def verdict(sentence: SentenceReport, colour: bool) -> str:
    if (evidence := sentence.evidence) is None:
        return ""
    return verdict_lines(
        sentence.text,
        evidence.plausibility,
        is_plausible=evidence.is_plausible,
        offsets=sentence.fault_offsets,
        reasons=[fault.message for fault in evidence.faults],
        colour=colour,
    )


def tables(sentence: SentenceReport) -> str:
    header: Sequence[str] = "word", "tag", "confidence", "surprisal", "other tags"
    found = [[header, *map(_word_row, sentence.words)]]
    evidence = sentence.evidence
    if evidence and evidence.roles:
        header = "word", "role", "of", "plausibility", "seen", "its kind", "usual kinds"
        found.append([header, *map(_role_row, evidence.roles)])
    if sentence.grounds:
        found.append([(name, score(value)) for name, value in sentence.grounds.items()])
    if evidence and evidence.trigrams:
        header = "trigram", f"frequency (count cut-off {evidence.count_cutoff})"
        rows = [(" ".join(each.words), f"{each.frequency:.3g}") for each in evidence.trigrams]
        found.append([header, *rows])
    return "".join(f"\n{columns(table)}" for table in found) + "\n"


def _word_row(word: WordReport) -> Sequence[str]:
    others = [
        f"{tag} {percent(probability)}"
        for tag, probability in word.tag_probs.items()
        if tag != word.tag and probability >= _LEAST_SHOWN
    ]
    confidence = "" if word.confidence is None else percent(word.confidence)
    surprisal = "" if word.surprisal is None else f"{word.surprisal:.1f} bits"
    return word.text, word.tag, confidence, surprisal, ", ".join(others[:3])


def _role_row(role: RoleEvidence) -> Sequence[str]:
    shown = "not judged" if role.plausibility is None else score(role.plausibility)
    kinds = role.kind or "", ", ".join(role.expected_kinds)
    return role.dependent_text, role.role, head_of(role), shown, times_seen(role), *kinds
