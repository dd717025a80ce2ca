"""What the components saw in a text, as the plain values that `drawing` takes."""

from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..drawing.picture import Picture
from ..drawing.report import RoleReport, SentenceReport, WordReport, draw_report
from ..drawing.trellis import Route
from ..errors import SpacyHmmError
from ..plausibility.preferences.counts import MOST_COUNTED
from .batch import read_words

TAGGER, CHECKER = "hmm_tagger", "semantic_checker"


def explain(nlp: Language, text: str | Doc, *, paths: int = 3) -> Picture:
    """Draw why each sentence got its tags and its verdict, with the `paths` best tag sequences.

    The result shows itself in Jupyter, and `.save(path)` writes a page. A Doc must have been
    through `nlp` already.
    """
    doc = nlp(text) if isinstance(text, str) else text
    return draw_report(report_sentences(nlp, doc, paths))


def component_names(nlp: Language, factory: str) -> list[str]:
    """The active components that this factory made, under whatever names."""
    return [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory == factory]


def report_sentences(nlp: Language, doc: Doc, paths: int = 3) -> list[SentenceReport]:
    tagger, checker = (_last_component(nlp, factory) for factory in (TAGGER, CHECKER))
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


def _last_component(nlp: Language, factory: str) -> Any:
    names = component_names(nlp, factory)
    return nlp.get_pipe(names[-1]) if names else None


def _report(sentence: Span, tagger: Any, paths: int, evidence: Any) -> SentenceReport:
    doc = sentence.doc
    faults = [doc[fault.start : fault.end] for fault in evidence.faults] if evidence else []
    at_fault = {token.i for fault in faults for token in fault}
    surprisals = {word.index: word.surprisal for word in evidence.words} if evidence else {}
    words = [
        WordReport(
            token.text,
            token.tag_ or token.pos_,
            (tagger and token._.tag_probs) or {},
            surprisals.get(token.i),
            token.i in at_fault,
        )
        for token in sentence
        if not token.is_space
    ]
    routes = _routes(sentence, tagger, paths) if tagger else []
    if evidence is None:
        return SentenceReport(sentence.text, words, routes)
    origin = sentence.start_char
    grounds = {"word order": evidence.order, "known words": evidence.spelling}
    return SentenceReport(
        sentence.text,
        words,
        routes,
        plausibility=evidence.plausibility,
        is_plausible=evidence.is_plausible,
        fault_offsets=[(fault.start_char - origin, fault.end_char - origin) for fault in faults],
        reasons=[fault.message for fault in evidence.faults],
        grounds=[(name, score) for name, score in grounds.items() if score is not None],
        roles=[_role(role) for role in evidence.roles],
        trigrams=[(" ".join(trigram.words), trigram.frequency) for trigram in evidence.trigrams],
        count_cutoff=evidence.count_cutoff,
    )


def _routes(sentence: Span, tagger: Any, paths: int) -> list[Route]:
    return [
        Route(
            [tag for tag, token in zip(best.tags, sentence, strict=True) if not token.is_space],
            best.probability,
        )
        for best in tagger.best_sequences(sentence, paths)
    ]


def _role(role: Any) -> RoleReport:
    head = f"{role.head_text} {role.marker_text or ''}".strip()
    return RoleReport(
        role.dependent_text,
        role.role,
        head,
        role.sureness,
        role.plausibility,
        role.kind or "",
        ", ".join(role.expected_kinds),
        f"{role.count}+" if role.count >= MOST_COUNTED else str(role.count),
    )
