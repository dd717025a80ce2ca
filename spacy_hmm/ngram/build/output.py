"""Finding out before a build, not after hours of counting, that its output cannot be written."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...errors import SpacyHmmError
from ...staging import staging
from ...storage.folders import prepare
from ...text import STDIN, StrPath
from ..arpa.writer import compressing


def check_output(output: StrPath, inputs: Sequence[StrPath], *, as_arpa: bool) -> None:
    if output == STDIN:
        raise SpacyHmmError("The output cannot go to a pipe. Give a folder or an .arpa file.")
    target = Path(os.path.realpath(output))
    if any(Path(os.path.realpath(path)) == target for path in inputs):
        raise SpacyHmmError(f"{output} is the input. Give another --output.")
    try:
        if target.exists() and not (target.is_file() if as_arpa else target.is_dir()):
            raise SpacyHmmError(
                f"{output} is {'not a' if as_arpa else 'a'} file. Tables are written to a folder, "
                "and ARPA to a file that ends in .arpa. Give another --output."
            )
        if as_arpa:
            _try_writing(target, output)
        else:
            prepare(output)
            _try_writing(target / "trial", "trial")
    except OSError as error:
        raise SpacyHmmError(
            f"{output} cannot be written: {error.strerror}. Give another --output."
        ) from None


def _try_writing(file: Path, name: StrPath) -> None:
    """Only that shows all that can be wrong with a place, a name or a compression."""
    nearest = next(folder for folder in file.parents if os.path.lexists(folder))
    with staging(nearest) as scratch:
        trial = scratch / file.relative_to(nearest)
        trial.parent.mkdir(parents=True, exist_ok=True)
        with compressing(trial, name) as opened:
            opened.write(b"\n")
