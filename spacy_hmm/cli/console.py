"""Standard output, standard error and the exit codes."""

import os
import sys

from ..drawing.lettering import printable

EXIT_IMPLAUSIBLE = 1
EXIT_ERROR = 2
# What a shell reports of a process that SIGINT or SIGPIPE ended.
EXIT_INTERRUPTED = 130
EXIT_CLOSED_PIPE = 141


class Implausible(Exception):
    """Raised by `check --exit-code`. Nothing else may end the process with its code."""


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
