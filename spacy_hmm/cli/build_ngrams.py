"""`spacy-hmm build-ngrams`: n-gram tables from text, count files or an ARPA model."""

import re
from typing import TYPE_CHECKING, Annotated, cast

from typer import Argument, BadParameter, Option

from .console import note
from .options import Encoding, one_of

if TYPE_CHECKING:
    from ..ngram.build.inputs import Format

_SIZE = re.compile(r"([0-9]+\.?[0-9]*) ?(?:([KMGT])I?)?B?")
_LEAST_MEMORY = 1 << 20


def _parse_size(size: str, option: str) -> int:
    match = _SIZE.fullmatch(size.upper())
    if not match:
        raise BadParameter(f"{size!r} is no size. Write it as 500M or 2G.", param_hint=option)
    return int(float(match[1]) * 1024 ** (" KMGT".index(match[2] or " ")))


def _parse_counts(counts: str) -> list[int]:
    try:
        return [int(count) for count in counts.replace(",", " ").split()]
    except ValueError:
        message = f"{counts!r} is no list of counts. Write it as 2 or as 1,2,3."
        raise BadParameter(message, param_hint="--min-count") from None


def build_ngrams(
    paths: Annotated[
        list[str],
        Argument(metavar="PATH...", help="Files or folders, compressed or not; - reads a pipe."),
    ],
    output: Annotated[
        str,
        Option("--output", "-o", metavar="OUT", help="A folder, or a file that ends in .arpa."),
    ],
    order: Annotated[
        int | None, Option(min=1, max=5, help="The longest n-grams. By default 3.")
    ] = None,
    pretokenized: Annotated[
        bool,
        Option("--pretokenized", help="One sentence a line, split on white space, case kept."),
    ] = False,
    lang: Annotated[str, Option(metavar="CODE", help="Whose tokenizer splits raw text.")] = "en",
    lowercase: Annotated[
        bool | None,
        Option("--lowercase/--keep-case", help="By default, only raw text is put in lower case."),
    ] = None,
    min_count: Annotated[
        str,
        Option(metavar="N[,N...]", help="Drop rarer n-grams: one count, or one for each order."),
    ] = "1",
    max_size: Annotated[
        str | None, Option(metavar="SIZE", help="Drop the rarest n-grams until the tables fit.")
    ] = None,
    memory: Annotated[
        str, Option(metavar="SIZE", help="Working memory. The rest spills to $TMPDIR.")
    ] = "2G",
    workers: Annotated[
        int | None,
        Option("--workers", "-j", min=1, max=256, help="Processes that count. By default up to 4."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Count on this Dask cluster instead.")
    ] = None,
    input_format: Annotated[
        str | None,
        one_of(
            ["text", "counts", "arpa"], "--format", help="By default, told from the first lines."
        ),
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Build n-gram tables from text, from Google Books or Web 1T counts, or from an ARPA model."""
    memory_bytes = _parse_size(memory, "--memory")
    if memory_bytes < _LEAST_MEMORY:
        message = f"{memory} is less than 1M. Give a unit, as in 500M or 2G."
        raise BadParameter(message, param_hint="--memory")

    from ..ngram.build.job import Build  # slow to import

    tables = Build(
        paths=paths,
        output=output,
        order=order,
        lang=None if pretokenized else lang,
        lowercase=lowercase,
        min_counts=_parse_counts(min_count),
        max_bytes=None if max_size is None else _parse_size(max_size, "--max-size"),
        memory=memory_bytes,
        workers=workers,
        scheduler=scheduler,
        input_format=cast("Format | None", input_format),
        encoding=encoding,
        notify=note,
    ).run()
    sizes = ", ".join(f"{size:,} {n}-grams" for n, size in enumerate(tables.meta["sizes"], 1))
    note(f"Wrote {output}: {sizes}.")
