"""The errors that users can act on. The command line prints them without a traceback."""

from os import PathLike


class SpacyHmmError(ValueError):
    """A setting, an input or a model that cannot be used. The message gives the remedy."""


class InputError(SpacyHmmError):
    """A file that cannot be read. `line` counts from 1, and is None for the file as a whole."""

    def __init__(self, file: str | PathLike[str], line: int | None, cause: str) -> None:
        super().__init__(file, line, cause)
        self.file = file
        self.line = line
        self.cause = cause

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}, line {self.line}"
        return f"{place}: {self.cause}"


class TablesError(SpacyHmmError):
    """Stored tables that are missing, cut off, altered, mismatched or too new."""
