"""Files, folders and standard input as lines of text: the one place where bytes are decoded."""

import codecs
import io
import json
import lzma
import os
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
MAX_LINE_LENGTH = 10_000_000
"""Characters. A line is held whole in memory, so a file without line ends is refused early."""

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".lz4")
BLOCK_SIZE = 1 << 16


def source_name(path: StrPath) -> str:
    """What messages call this file."""
    return "standard input" if path == STDIN else os.fspath(path)


def format_suffix(path: StrPath) -> str:
    """The suffix that names the format: ".conllu" for "train.CONLLU.xz"."""
    name = Path(os.fspath(path).lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSED_SUFFIXES else name.suffix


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


def _files_below(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith("."):
            yield from _files_below(entry) if entry.is_dir() else [entry]


@contextmanager
def open_binary(path: StrPath) -> Iterator[tuple[io.BufferedReader, io.BufferedReader]]:
    """A file or "-" as it lies on disk, and its contents, decompressed by its suffix.

    Failures to read become InputErrors.
    """
    name = source_name(path)
    try:
        with ExitStack() as stack:
            # A duplicate descriptor can be closed like any file, and leaves sys.stdin open.
            target: Any = os.dup(0) if path == STDIN else path
            raw = stream = stack.enter_context(open(target, "rb"))  # noqa: PTH123
            if (suffix := Path(name).suffix.lower()) in _COMPRESSED_SUFFIXES:
                from smart_open.compression import compression_wrapper  # slow to import

                stream = stack.enter_context(compression_wrapper(raw, "rb", suffix))
            yield raw, stream
    except FileNotFoundError:
        raise InputError(name, None, "no such file; check the path") from None
    except ModuleNotFoundError as error:
        cause = f"this compression needs the module {error.name}; install it or unpack the file"
        raise InputError(name, None, cause) from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or (
            f"the file is cut off, damaged or not compressed as its name says ({error})"
        )
        raise InputError(name, None, cause) from None


def read_lines(
    path: StrPath, *, encoding: str | None = None, progress: Progress | None = None
) -> Iterator[str]:
    """Every line of a file or of "-", blank ones too, without its line end."""
    for _, block in read_blocks(path, encoding=encoding, progress=progress):
        yield from block[:-1].split("\n")


def read_blocks(
    path: StrPath,
    size: int = BLOCK_SIZE,
    *,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> Generator[tuple[int, str], None, None]:
    """Blocks of about `size` bytes of whole lines, each with the number of its first line.

    Every line ends in "\\n". A pipe or a terminal gives smaller blocks, as soon as lines arrive.
    The default encoding is UTF-8, or the UTF-16 or UTF-32 that the first bytes show. `progress`
    is called with the number of bytes of the file on disk read since its last call.
    """
    name = source_name(path)
    number, unfinished, reported = 1, "", 0
    with open_binary(path) as (raw, stream):
        encoding = encoding or json.detect_encoding(stream.peek(4))
        decoder = _decoder(encoding, name)
        data = b"start"
        while data:
            data = stream.read1(min(size, MAX_LINE_LENGTH))
            try:
                text = unfinished + decoder.decode(data, final=not data)
            except UnicodeError as error:
                raise _undecodable(error, encoding, name, number) from None
            if len(text) > MAX_LINE_LENGTH and text.find("\n", 0, MAX_LINE_LENGTH + 1) < 0:
                cause = (
                    f"the line is longer than {MAX_LINE_LENGTH:,} characters; "
                    "put each sentence or paragraph on a line of its own"
                )
                raise InputError(name, number, cause)
            if text and not data and not text.endswith("\n"):
                text += "\n"
            end = text.rfind("\n") + 1
            block, unfinished = text[:end], text[end:]
            if progress and raw.seekable():
                progress(raw.tell() - reported)
                reported = raw.tell()
            if block:
                # Files joined by `cat` keep a byte-order mark at the start of each part.
                yield number, block.removeprefix("\ufeff").replace("\n\ufeff", "\n")
                number += block.count("\n")


def _decoder(encoding: str, name: str) -> io.IncrementalNewlineDecoder:
    try:
        "a".encode(encoding)  # refuses codecs such as "hex", which are not for text
    except (LookupError, UnicodeError):
        cause = f"{encoding!r} is no text encoding; try utf-8, cp1252 or latin-1"
        raise InputError(name, None, cause) from None
    return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)


def _undecodable(error: UnicodeError, encoding: str, name: str, number: int) -> InputError:
    if isinstance(error, UnicodeDecodeError):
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
