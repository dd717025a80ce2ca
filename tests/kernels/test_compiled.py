import errno
import importlib.util
import os
import subprocess
import sys

import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = """
from spacy_hmm.kernels.compiled import kernel

STEP = {}

@kernel
def step(number):
    return number + STEP
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Import a kernel as a new process would. Gives its result, and whether it was cached."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))

    def run(step=None):
        if step:
            (tmp_path / "toy.py").write_text(SOURCE.format(step))
        spec = importlib.util.spec_from_file_location("toy", tmp_path / "toy.py")
        monkeypatch.setitem(sys.modules, "toy", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        return module.step(0), bool(module.step.stats.cache_hits)

    return run


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-40], lambda data: data[:300] + bytes(900) + data[1200:]],
    ids=["emptied", "cut-off", "zeroed"],
)
def test_a_damaged_cache_is_compiled_afresh_and_mended(suffix, damage, run, tmp_path):
    assert run(step=1) == (1, False)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert run() == (1, False)
    assert run() == (1, True)


def test_a_full_disk_neither_stops_a_run_nor_brings_old_code_back(run, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, "No space left")

    run(step=1)
    with monkeypatch.context() as patch:
        patch.setattr(IndexDataCacheFile, "_save_data", fail)
        assert run(step=20) == (20, False)
    assert run() == (20, False)


def test_without_the_compiler_a_command_says_so(tmp_path):
    command = [sys.executable, "-m", "spacy_hmm", "build-ngrams", "-", "-o", tmp_path / "out"]
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    result = subprocess.run(command, input="", env=environment, capture_output=True, text=True)
    assert result.returncode == 2
    assert result.stderr.startswith("spacy-hmm: NUMBA_DISABLE_JIT is set")
