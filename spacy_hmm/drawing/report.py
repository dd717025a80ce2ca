"""The explanation of a text: what the tagger and the checker saw in each sentence."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .lettering import is_right_to_left, shorten
from .picture import Picture, render
from .trellis import Route, draw_trellis


class WordReport(NamedTuple):
    text: str
    tag: str
    tag_probs: Mapping[str, float]
    surprisal: float | None  # bits
    is_at_fault: bool

    @property
    def confidence(self) -> float | None:
        return self.tag_probs.get(self.tag)


class RoleReport(NamedTuple):
    word: str
    role: str
    head: str
    sureness: float
    plausibility: float | None  # None where the pair is not judged
    kind: str = ""  # of the word, such as "food"
    usual_kinds: str = ""  # of the words that fill this role
    times_seen: str = "0"  # ends in "+" where counting stopped


@dataclass(frozen=True)
class SentenceReport:
    """Whatever needs a component that the pipeline lacks is None or empty."""

    text: str
    words: Sequence[WordReport]
    routes: Sequence[Route] = ()
    plausibility: float | None = None
    is_plausible: bool | None = None
    fault_offsets: Sequence[tuple[int, int]] = ()
    reasons: Sequence[str] = ()
    grounds: Sequence[tuple[str, float]] = ()  # besides the roles, with the plausibility of each
    roles: Sequence[RoleReport] = ()
    trigrams: Sequence[tuple[str, float]] = ()
    count_cutoff: int | None = None


def marked_pieces(text: str, offsets: Iterable[tuple[int, int]]) -> Iterator[tuple[str, bool]]:
    """Cut a text into pieces, each with whether it lies within the offsets, which may overlap."""
    done = 0
    for start, end in sorted(offsets):
        if start > done:
            yield text[done:start], False
        if end > done:
            yield text[max(start, done) : end], True
            done = end
    if done < len(text):
        yield text[done:], False


def draw_report(sentences: Sequence[SentenceReport]) -> Picture:
    sections = [
        {
            "sentence": sentence,
            "direction": "rtl" if is_right_to_left(sentence.text) else "ltr",
            "pieces": list(marked_pieces(sentence.text.replace("\n", " "), sentence.fault_offsets)),
            "trellis": _trellis(sentence),
        }
        for sentence in sentences
    ]
    title = shorten(sentences[0].text, 60) if sentences else "No sentences"
    return Picture(render("report", sections=sections), title)


def _trellis(sentence: SentenceReport) -> Picture | None:
    if not sentence.routes:
        return None
    words = sentence.words
    return draw_trellis([w.text for w in words], [w.tag_probs for w in words], sentence.routes)
