"""The files that project.yml downloads."""

import hashlib
from pathlib import Path

import srsly

from ..errors import InputError


def verify_assets(project: Path, treebank: Path) -> None:
    """spaCy carries on after a failed download or a wrong checksum, so they are checked here."""
    for asset in srsly.read_yaml(project).get("assets", []):
        path = project.parent / asset["dest"]
        if path.resolve().parent != treebank.resolve():
            continue
        if not path.is_file():
            cause = (
                "this asset is missing. Fetch it with `python -m spacy project assets`, or "
                "name your own treebank: `python -m spacy project run all . --vars.treebank DIR`"
            )
            raise InputError(path, None, cause)
        checksum = hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest()
        if checksum != asset["checksum"]:
            cause = (
                f"its MD5 is {checksum}, and {project.name} expects {asset['checksum']}. "
                "Fetch it again with `python -m spacy project assets`"
            )
            raise InputError(path, None, cause)
