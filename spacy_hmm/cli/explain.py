"""The `explain` command."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ..drawing.lettering import percent, score
from ..errors import SpacyHmmError
from . import note, options, wants_colour, write
from .columns import columns
from .inputs import Inputs

if TYPE_CHECKING:
    from ..drawing.report import RoleReport, SentenceReport, WordReport

MAX_CHARACTERS = 50_000
_LEAST_RIVAL = 0.02


def explain(
    texts: options.Texts = None,
    files: options.Files = None,
    html: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write a page with the trellis, in place of the tables."),
    ] = None,
    model: options.Model = None,
    method: options.CheckerMethod = None,
    threshold: options.Threshold = None,
    field: options.Field = None,
    encoding: options.Encoding = None,
) -> None:
    """Show why each sentence got its tags and its verdict."""
    passages = _read_all(Inputs(texts, files, field, encoding))

    from ..drawing.report import draw_report
    from ..pipeline.explanation import report_sentences
    from .check_formats import verdict_lines
    from .pipelines import Recipe

    nlp = Recipe(model, None, method, threshold).load()
    sentences = [report for doc in nlp.pipe(passages) for report in report_sentences(nlp, doc)]
    if not sentences:
        raise SpacyHmmError("There is nothing to explain: the text holds no words.")
    for sentence in sentences:
        if sentence.plausibility is not None:
            write(
                verdict_lines(
                    sentence.text,
                    sentence.plausibility,
                    is_plausible=sentence.is_plausible is not False,
                    offsets=sentence.fault_offsets,
                    reasons=sentence.reasons,
                    colour=wants_colour(),
                )
            )
        if html is None:
            write("".join(f"\n{columns(table)}" for table in _tables(sentence)) + "\n")
    if html is not None:
        draw_report(sentences).save(html)
        note(f"Wrote {html}")


def _read_all(inputs: Inputs) -> list[str]:
    passages: list[str] = []
    for block in inputs.blocks():
        passages += [passage.text for passage in block.passages(MAX_CHARACTERS)]
        if sum(map(len, passages)) > MAX_CHARACTERS:
            raise SpacyHmmError(
                f"explain takes at most {MAX_CHARACTERS:,} characters. Find the lines that matter "
                "with `check --keep implausible`, and explain those."
            )
    return passages


def _tables(sentence: "SentenceReport") -> Iterator[Sequence[Sequence[str]]]:
    yield [
        ("word", "tag", "confidence", "surprisal", "other tags"),
        *map(_word_row, sentence.words),
    ]
    if sentence.roles:
        header = "word", "role", "of", "plausibility", "seen", "its kind", "usual kinds"
        yield [header, *map(_role_row, sentence.roles)]
    if sentence.grounds:
        yield [(name, score(plausibility)) for name, plausibility in sentence.grounds]
    if sentence.trigrams:
        yield [("trigram", f"frequency (count cut-off {sentence.count_cutoff})")] + [
            (words, f"{frequency:.3g}") for words, frequency in sentence.trigrams
        ]


def _word_row(word: "WordReport") -> tuple[str, ...]:
    rivals = [
        f"{tag} {percent(probability)}"
        for tag, probability in word.tag_probs.items()
        if tag != word.tag and probability >= _LEAST_RIVAL
    ]
    return (
        word.text,
        word.tag,
        "" if word.confidence is None else percent(word.confidence),
        "" if word.surprisal is None else f"{word.surprisal:.1f} bits",
        ", ".join(rivals[:3]),
    )


def _role_row(role: "RoleReport") -> tuple[str, ...]:
    shown = "not judged" if role.plausibility is None else score(role.plausibility)
    return role.word, role.role, role.head, shown, role.times_seen, role.kind, role.usual_kinds
