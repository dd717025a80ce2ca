"""Which files of a treebank are for training, development and testing."""

import re
from collections.abc import Callable
from pathlib import Path

from ..errors import InputError
from ..text import expand, format_suffix

_SPLITS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "dev"),
    **dict.fromkeys(["test", "testing"], "test"),
}
_NOT_DATA = re.compile(r"(readme|licen[cs]e|contributing|changelog)(\.\w+)?|.*\.(md|xml|log)", re.I)


def find_splits(treebank: Path, note: Callable[[str], object] = print) -> dict[str, list[Path]]:
    """Files go by the words in their names. Where no name says, everything is for training."""
    expand([treebank])  # refuses a wrong path or an empty folder
    splits: dict[str, list[Path]] = {"train": [], "dev": [], "test": []}
    if not treebank.is_dir():
        return splits | {"train": [treebank]}
    entries = _data_entries(treebank)
    for entry in entries:
        words = re.findall("[a-z]+", entry.name.lower())
        if named := [_SPLITS[word] for word in words if word in _SPLITS]:
            splits[named[-1]].append(entry)
    if not any(splits.values()):
        splits["train"] = entries
    elif unused := set(entries).difference(*splits.values()):
        names = ", ".join(sorted(entry.name for entry in unused))
        note(f"These are left out, since no train, dev or test is in their names: {names}")
    if not splits["train"]:
        cause = 'there is nothing to train on; a training file has "train" in its name'
        raise InputError(treebank, None, cause)
    return splits


def _data_entries(folder: Path) -> list[Path]:
    """Without files that repeat a CoNLL-U file: its archive, or the raw text that UD adds."""
    entries = [
        entry
        for entry in sorted(folder.iterdir())
        if not entry.name.startswith(".") and not _NOT_DATA.fullmatch(entry.name)
    ]
    conllu: dict[str, Path] = {}
    for entry in entries:
        if format_suffix(entry) == ".conllu":
            conllu.setdefault(entry.name.lower().partition(".conllu")[0], entry)
    if not conllu:
        return entries
    repeats = (".conllu", ".txt")
    others = (e for e in entries if format_suffix(e) not in repeats and e.stem not in conllu)
    return [*conllu.values(), *others]
