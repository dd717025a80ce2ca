"""Files, folders and standard input as lines of text: the one place where bytes are decoded."""

import codecs
import io
import json
import lzma
import os
import re
import stat
import sys
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from .errors import InputError
from .staging import staging

StrPath = str | os.PathLike[str]
Progress = Callable[[int], object]

STDIN = "-"
STDOUT = 1  # its file descriptor
MAX_LINE_LENGTH = 10_000_000
"""Characters. A line is held whole in memory, so a file without line ends is refused early."""

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")
BLOCK_SIZE = 1 << 16

# How the files start that people take for text, and what to tell them.
_BINARY_FILES = {
    rb"mmap lm ": "a KenLM binary; give the ARPA file that it was built from",
    rb"PAR1\x15": "a Parquet file; export it as JSON Lines",
    rb"ARROW1\0|\xff{4}..\0\0": "an Arrow file; export it as JSON Lines",
    rb"SQLite format 3\0": "an SQLite database; export it as JSON Lines",
    rb"PK\x03\x04": "a ZIP archive or an Office file; unpack it, or save it as text or CSV",
    rb"\xd0\xcf\x11\xe0": "an Office file; save it as text or CSV",
    rb"%PDF-\d": "a PDF file; extract its text",
    rb".{257}ustar[ \0]{2}|.{257}ustar\x0000": "a tar archive; unpack it",
    rb"\x1f\x8b\x08": "compressed by gzip; unpack it, or end its name in .gz",
    rb"BZh\d1AY&SY": "compressed by bzip2; unpack it, or end its name in .bz2",
    rb"\xfd7zXZ\0": "compressed by xz; unpack it, or end its name in .xz",
    rb"\x28\xb5\x2f\xfd": "compressed by Zstandard; unpack it, or end its name in .zst",
    rb"x\x9c": "compressed as a .spacy file is, which holds annotated Docs and no plain text",
}


def source_name(path: StrPath) -> str:
    """What messages call this file."""
    return "standard input" if path == STDIN else os.fspath(path)


def format_suffix(path: StrPath) -> str:
    """The suffix that names the format: ".conllu" for "train.CONLLU.xz"."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSED_SUFFIXES else name.suffix


def codec_remedy(path: StrPath) -> str:
    """Not the missing module's name: for Zstandard that is "backports", another package."""
    return f'a module: run pip install "smart_open[{Path(path).suffix[1:].lower()}]"'


def expand(paths: Iterable[StrPath]) -> list[StrPath]:
    """The given files, and in sorted order those below the given folders, hidden ones aside."""
    files: list[StrPath] = []
    for path in paths:
        if path != STDIN and Path(path).is_dir():
            found = list(_files_below(Path(path)))
            if not found:
                raise InputError(source_name(path), None, "this folder holds no files")
            files += found
        elif path == STDIN or Path(path).exists():
            files.append(path)
        else:
            raise InputError(source_name(path), None, "no such file or folder; check the path")
    return files


def expand_inputs(paths: Iterable[StrPath], *outputs: StrPath | int) -> list[StrPath]:
    """As `expand`, but none of the `outputs`, which are paths or descriptors, may be an input.

    A folder's empty files are left out: the shell makes one for the output before we start.
    """
    paths = list(paths)
    written = [os.stat(output) for output in outputs if os.path.exists(output)]  # noqa: PTH110, PTH116
    files = []
    for file in expand(paths):
        status = os.fstat(0) if file == STDIN else Path(file).stat()
        is_regular = stat.S_ISREG(status.st_mode)
        if is_regular and not status.st_size and file not in paths:
            continue
        if is_regular and any(os.path.samestat(status, output) for output in written):
            cause = "this input is also the output; write to another file, outside the input folder"
            raise InputError(source_name(file), None, cause)
        files.append(file)
    if paths and not files:
        raise InputError(source_name(paths[0]), None, "this folder holds only empty files")
    return files


def _files_below(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith("."):
            yield from _files_below(entry) if entry.is_dir() else [entry]


class _AsOpened(io.RawIOBase):
    """A file up to the size that it had when opened, since our own output may be added to it."""

    def __init__(self, file: io.FileIO, progress: Progress | None) -> None:
        status = os.fstat(file.fileno())
        self._file, self._progress = file, progress
        self._left = (stat.S_ISREG(status.st_mode) and status.st_size) or sys.maxsize

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(memoryview(buffer)[: self._left]) or 0
        self._left -= count
        if self._progress:
            self._progress(count)
        return count


@contextmanager
def open_binary(path: StrPath, progress: Progress | None = None) -> Iterator[io.BufferedReader]:
    """Open a file, or "-", decompressing by its suffix. Failures to read become InputErrors."""
    name = source_name(path)
    try:
        with ExitStack() as stack:
            # A duplicate descriptor can be closed like any file, and leaves sys.stdin open.
            file = stack.enter_context(io.FileIO(os.dup(0) if path == STDIN else path))
            stream: Any = io.BufferedReader(_AsOpened(file, progress))
            if (suffix := Path(name).suffix.lower()) in _COMPRESSED_SUFFIXES:
                from smart_open.compression import compression_wrapper  # slow to import

                stream = stack.enter_context(compression_wrapper(stream, "rb", suffix))
            yield stream
    except FileNotFoundError:
        raise InputError(name, None, "no such file; check the path") from None
    except ModuleNotFoundError:
        cause = f"this compression needs {codec_remedy(name)}; or unpack the file"
        raise InputError(name, None, cause) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or (
            f"the file is cut off, damaged or not compressed as its name says ({error})"
        )
        raise InputError(name, None, cause) from None


def read_lines(path: StrPath, *, encoding: str | None = None) -> Iterator[str]:
    """Every line of a file or of "-", blank ones too, without its line end."""
    for _, block in read_blocks(path, encoding=encoding):
        yield from block[:-1].split("\n")


def read_blocks(
    path: StrPath,
    size: int = BLOCK_SIZE,
    *,
    encoding: str | None = None,
    progress: Progress | None = None,
    keep_returns: bool = False,
) -> Generator[tuple[int, str], None, None]:
    """Blocks of about `size` bytes of whole lines, each with the number of its first line.

    Every line ends in "\\n". A pipe or a terminal gives smaller blocks, as soon as lines arrive.
    The default encoding is UTF-8, or the UTF-16 or UTF-32 that the first bytes show. `progress`
    is called with the number of bytes of the file on disk read since its last call.

    A lone carriage return ends a line too. With `keep_returns`, it does so only in a file without
    line feeds, and otherwise stays in its line.
    """
    name = source_name(path)
    number, text = 1, ""
    with open_binary(path, progress) as stream:
        start = stream.peek(512)
        for signature, kind in _BINARY_FILES.items():
            if re.match(signature, start, re.DOTALL):
                raise InputError(name, None, f"this is not text, but {kind}")
        encoding = encoding or json.detect_encoding(start)
        decoder = _decoder(encoding, name)
        data = b"start"
        while data:
            data = stream.read1(min(size, MAX_LINE_LENGTH))
            try:
                text += _line_feeds(decoder.decode(data, final=not data), keep_returns)
            except UnicodeError as error:
                raise _undecodable(error, encoding, name, number) from None
            is_long = len(text) > MAX_LINE_LENGTH
            if keep_returns and number == 1 and (is_long or not data) and "\n" not in text:
                text, keep_returns = text.replace("\r", "\n"), False
            if is_long and text.find("\n", 0, MAX_LINE_LENGTH + 1) < 0:
                cause = (
                    f"the line is longer than {MAX_LINE_LENGTH:,} characters; "
                    "put each sentence or paragraph on a line of its own"
                )
                raise InputError(name, number, cause)
            if text and not data and not text.endswith("\n"):
                text += "\n"
            done = 0
            while end := text.rfind("\n", done, done + 2 * size) + 1 or text.find("\n", done) + 1:
                # Files joined by `cat` keep a byte-order mark at the start of each part.
                yield number, text[done:end].removeprefix("\ufeff").replace("\n\ufeff", "\n")
                number, done = number + text.count("\n", done, end), end
            text = text[done:]


def _line_feeds(text: str, keep_returns: bool) -> str:
    if "\r" not in text:
        return text
    text = text.replace("\r\n", "\n")
    return text if keep_returns else text.replace("\r", "\n")


def _decoder(encoding: str, name: str) -> io.IncrementalNewlineDecoder:
    try:
        "a".encode(encoding)  # refuses codecs such as "hex", which are not for text
    except (LookupError, UnicodeError):
        cause = f"{encoding!r} is no text encoding; try utf-8, cp1252 or latin-1"
        raise InputError(name, None, cause) from None
    # It holds back a last carriage return, in case a line feed follows.
    return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=False)


def _undecodable(error: UnicodeError, encoding: str, name: str, number: int) -> InputError:
    if isinstance(error, UnicodeDecodeError):
        if encoding.lower().startswith("utf-8") and b"\0\0" in error.object:
            return InputError(name, None, "this is a binary file, not text; export its text")
        number += error.object.count(b"\n", 0, error.start)
    cause = (
        f"the bytes are not {encoding} text; save the file as UTF-8, "
        "or name its encoding, as in --encoding cp1252"
    )
    return InputError(name, number, cause)


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only if the block ends without an error."""
    target = Path(path).resolve()  # a link stays a link
    target.parent.mkdir(parents=True, exist_ok=True)
    with staging(target.parent) as scratch:
        staged = Path(scratch, target.name)
        yield staged
        with staged.open("r+b") as file:
            os.fsync(file.fileno())
        staged.replace(target)
