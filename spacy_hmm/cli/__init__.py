"""The `spacy-hmm` command. Commands import spaCy only once they run, so that --help is quick."""

import io
import sys
import traceback
from typing import NoReturn

from ..drawing.lettering import printable
from ..errors import SpacyHmmError
from .console import EXIT_ERROR, EXIT_IMPLAUSIBLE, EXIT_INTERRUPTED, Implausible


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
