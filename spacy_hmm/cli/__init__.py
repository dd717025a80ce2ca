"""The `spacy-hmm` command. Commands import spaCy only once they run, so that --help is quick."""

import io
import os
import sys

from ..drawing.lettering import printable
from ..errors import SpacyHmmError

EXIT_ERROR = 2
# What a shell reports of a process that SIGINT or SIGPIPE ended.
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        from .app import app

        app(prog_name="spacy-hmm")
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except SpacyHmmError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print("spacy-hmm:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(EXIT_ERROR)


def write(text: str) -> None:
    """Write to standard output at once, and end quietly if its reader has gone."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError as error:
        # Python would try to flush again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            sys.exit(EXIT_CLOSED_PIPE)
        raise


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.getenv("NO_COLOR") and os.getenv("TERM") != "dumb"
