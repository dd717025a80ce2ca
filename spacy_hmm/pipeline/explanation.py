"""What the components saw in each sentence of a text, and the page that shows it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..drawing.lettering import is_right_to_left, marked_pieces, shorten
from ..drawing.picture import Picture, render
from ..drawing.trellis import Route, draw_trellis
from ..errors import SpacyHmmError
from ..pipes import CHECKER, TAGGER, last_component
from ..plausibility.preferences.counts import MOST_COUNTED
from .batch import read_words
from .checker.evidence import RoleEvidence, SentenceEvidence


class WordReport(NamedTuple):
    text: str
    tag: str
    tag_probs: Mapping[str, float]
    surprisal: float | None  # bits
    is_at_fault: bool

    @property
    def confidence(self) -> float | None:
        return self.tag_probs.get(self.tag)


class SentenceReport(NamedTuple):
    """Whatever needs a component that the pipeline lacks is None or empty."""

    text: str
    words: Sequence[WordReport]
    routes: Sequence[Route]  # the n-best tag sequences
    evidence: SentenceEvidence | None
    fault_offsets: Sequence[tuple[int, int]]  # in `text`

    @property
    def grounds(self) -> dict[str, float]:
        """The plausibility on each ground other than the roles."""
        if self.evidence is None:
            return {}
        grounds = {"word order": self.evidence.order, "known words": self.evidence.spelling}
        return {name: score for name, score in grounds.items() if score is not None}


def explain(nlp: Language, text: str | Doc, *, paths: int = 3) -> Picture:
    """Draw why each sentence got its tags and its verdict, with the `paths` best tag sequences.

    The result shows itself in Jupyter, and `.save(path)` writes a page. A Doc must have been
    through `nlp` already.
    """
    doc = nlp(text) if isinstance(text, str) else text
    return draw_report(report_sentences(nlp, doc, paths))


def report_sentences(nlp: Language, doc: Doc, paths: int = 3) -> list[SentenceReport]:
    tagger, checker = last_component(nlp, TAGGER), last_component(nlp, CHECKER)
    if checker is not None:
        evidence = checker.explain(doc)
        return [_report(doc[each.start : each.end], tagger, paths, each) for each in evidence]
    if tagger is None:
        raise SpacyHmmError(
            f"This pipeline has neither {TAGGER} nor {CHECKER}. Add one with nlp.add_pipe."
        )
    tokens = read_words([doc]).tokens
    cuts = (tokens < 0).nonzero()[0]
    bounds = zip(tokens[cuts[:-1] + 1].tolist(), tokens[cuts[1:] - 1].tolist(), strict=True)
    return [_report(doc[first : last + 1], tagger, paths, None) for first, last in bounds]


def _report(
    sentence: Span, tagger: Any, paths: int, evidence: SentenceEvidence | None
) -> SentenceReport:
    doc, origin = sentence.doc, sentence.start_char
    faults = [doc[fault.start : fault.end] for fault in evidence.faults] if evidence else []
    at_fault = {token.i for fault in faults for token in fault}
    surprisals = {word.index: word.surprisal for word in evidence.words} if evidence else {}
    tokens = [token for token in sentence if not token.is_space]
    words = [
        WordReport(
            token.text,
            token.tag_ or token.pos_,
            (tagger and token._.tag_probs) or {},
            surprisals.get(token.i),
            token.i in at_fault,
        )
        for token in tokens
    ]
    routes = [
        Route([best.tags[token.i - sentence.start] for token in tokens], best.probability)
        for best in (tagger.best_sequences(sentence, paths) if tagger else ())
    ]
    offsets = [(fault.start_char - origin, fault.end_char - origin) for fault in faults]
    return SentenceReport(sentence.text, words, routes, evidence, offsets)


def head_of(role: RoleEvidence) -> str:
    return f"{role.head_text} {role.marker_text or ''}".strip()


def times_seen(role: RoleEvidence) -> str:
    return f"{role.count}+" if role.count >= MOST_COUNTED else str(role.count)


def draw_report(sentences: Sequence[SentenceReport]) -> Picture:
    sections = [
        {
            "sentence": sentence,
            "direction": "rtl" if is_right_to_left(sentence.text) else "ltr",
            "pieces": list(marked_pieces(sentence.text.replace("\n", " "), sentence.fault_offsets)),
            "trellis": _trellis(sentence.words, sentence.routes) if sentence.routes else None,
        }
        for sentence in sentences
    ]
    html = render("report", sections=sections, head_of=head_of, times_seen=times_seen)
    return Picture(html, shorten(sentences[0].text, 60) if sentences else "No sentences")


def _trellis(words: Sequence[WordReport], routes: Sequence[Route]) -> Picture:
    return draw_trellis([word.text for word in words], [word.tag_probs for word in words], routes)
