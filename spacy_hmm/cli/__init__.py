"""The `spacy-hmm` command. Commands import spaCy only once they run, so that --help is quick."""

import io
import os
import sys
import traceback
from typing import NoReturn

from ..drawing.lettering import printable
from ..errors import SpacyHmmError

EXIT_IMPLAUSIBLE = 1
EXIT_ERROR = 2
# What a shell reports of a process that SIGINT or SIGPIPE ended.
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


class Implausible(Exception):
    """Raised by `check --exit-code`. Nothing else may end the process with its code."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        from .app import app

        app(prog_name="spacy-hmm")
    except Implausible:
        sys.exit(EXIT_IMPLAUSIBLE)
    except SystemExit as ending:
        # Typer and spaCy exit with 1 on errors of their own, and so does Python given a message.
        if isinstance(ending.code, str):
            _fail(ending.code)
        sys.exit(EXIT_ERROR if ending.code == EXIT_IMPLAUSIBLE else ending.code)
    except KeyboardInterrupt:
        sys.exit(EXIT_INTERRUPTED)
    except SpacyHmmError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception:
        _fail(f"an unexpected error stopped the command.\n{traceback.format_exc().rstrip()}")


def _fail(message: str) -> NoReturn:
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
