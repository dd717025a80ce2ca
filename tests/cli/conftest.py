import sys
from typing import NamedTuple

import pytest

from spacy_hmm.cli import main


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["spacy-hmm", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Result(ending.value.code, *capsys.readouterr())

    return run
