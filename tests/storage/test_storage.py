import json
import os
import pickle
import random
import stat
import subprocess
import sys
from copy import deepcopy
from multiprocessing.reduction import ForkingPickler
from pathlib import Path

import numpy as np
import pytest
import srsly

from spacy_hmm import TablesError, storage
from spacy_hmm.staging import staging
from spacy_hmm.storage import MANIFEST, Stored

FUZZ_ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "300"))
WORDS = ["", "naïve", "two words", "\n", "\0", "ÿ"]


def tables(seed=0, size=20):
    random = np.random.default_rng(seed)
    part = Stored("part", {}, {"counts": random.integers(9, size=size), "none": np.zeros((0, 2))})
    arrays = {"words": storage.pack_strings(WORDS), "weights": random.random((3, 4)).T}
    return Stored("toy", {"rate": 0.1 + 0.2}, arrays, {"inner": part})


def contents(stored):
    arrays = {name: (a.dtype, a.shape, a.tolist()) for name, a in stored.arrays.items()}
    parts = {name: contents(part) for name, part in stored.parts.items()}
    return stored.kind, stored.meta, arrays, parts


@pytest.fixture
def folder(tmp_path):
    storage.save(tables(), tmp_path / "tables")
    return tmp_path / "tables"


def weights_file(folder):
    return next(folder.glob("weights.*"))


def edit_manifest(folder, change):
    manifest = json.loads((folder / MANIFEST).read_text())
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))


def test_tables_come_back_the_same_and_read_only(folder):
    for copy in (
        storage.load(folder, "toy"),
        storage.from_bytes(storage.to_bytes(tables()), "toy"),
        pickle.loads(pickle.dumps(storage.load(folder, None))),
        pickle.loads(srsly.pickle_dumps(tables())),
        deepcopy(tables()),
    ):
        assert contents(copy) == contents(tables())
        assert copy.strings("words") == WORDS
        assert copy.fingerprint == tables().fingerprint != tables(1).fingerprint
        assert not copy.array("weights", np.float64, 2).flags.writeable


def test_the_files_are_plain_numpy_with_the_usual_permissions(folder, tmp_path):
    assert (np.load(weights_file(folder), allow_pickle=False) == tables().arrays["weights"]).all()
    (tmp_path / "usual").mkdir()
    assert stat.filemode(folder.stat().st_mode) == stat.filemode(
        (tmp_path / "usual").stat().st_mode
    )


def test_format_2_is_written_and_format_1_is_read_with_the_same_fingerprint(folder):
    assert json.loads((folder / MANIFEST).read_text())["format"] == 2
    edit_manifest(folder, lambda m: (m.update(format=1), m.pop("credited")))
    assert storage.load(folder, "toy").fingerprint == tables().fingerprint


def test_saving_leaves_unchanged_files_alone(folder):
    def identities():
        return {(f.name, f.stat().st_ino, f.stat().st_mtime_ns) for f in folder.iterdir()}

    before = identities()
    storage.save(storage.load(folder, "toy"), folder)
    assert identities() == before
    storage.save(tables(size=21), folder)
    changed = {name.split(".")[0] for name, *_ in identities() - before}
    assert changed == {"manifest", "inner", "weights"}


def test_saving_replaces_an_array_that_was_altered_in_place(folder):
    rewrite(weights_file(folder), lambda data: data[:-1] + b"!")
    storage.save(tables(), folder)
    assert contents(storage.load(folder, "toy")) == contents(tables())


KILLED_SAVE = """
import os, sys, numpy
from spacy_hmm import storage
folder, name, step = sys.argv[1:]
calls, original = iter(range(9)), getattr(os, name)
setattr(os, name, lambda *a, **k: os._exit(9) if next(calls) == int(step) else original(*a, **k))
storage.save(storage.Stored("toy", {}, {"other": numpy.arange(5)}), folder)
"""


@pytest.mark.parametrize(
    ("target", "call", "step"),
    [("new", "fsync", 0), ("tables", "replace", 1), ("tables", "unlink", 1)],
    ids=["first-save", "before-the-manifest", "after-the-manifest"],
)
def test_the_next_save_clears_what_a_killed_one_left(target, call, step, folder, tmp_path):
    command = [sys.executable, "-c", KILLED_SAVE, tmp_path / target, call, str(step)]
    assert subprocess.run(command).returncode == 9
    assert [*tmp_path.rglob(".saving-*")]
    storage.save(tables(1), tmp_path / target)
    assert not [*tmp_path.rglob(".saving-*")]
    assert len([*(tmp_path / target).iterdir()]) == 5


def test_a_save_that_is_still_running_is_not_cleared(folder):
    with staging(folder) as live:
        (folder / ".saving-dead" / "tables").mkdir(parents=True)
        storage.save(tables(1), folder)
        assert [path for path in folder.iterdir() if path.is_dir()] == [live]


def test_line_ends_changed_by_version_control_do_no_harm(folder):
    (folder / MANIFEST).write_bytes((folder / MANIFEST).read_bytes().replace(b"\n", b"\r\n"))
    assert contents(storage.load(folder, "toy")) == contents(tables())


def test_saving_again_replaces_the_tables_and_spares_those_in_use(folder):
    in_use, file_count = storage.load(folder, "toy"), len([*folder.iterdir()])
    storage.save(in_use, folder)
    storage.save(tables(1), folder)
    assert contents(in_use) == contents(tables())
    assert contents(storage.load(folder, "toy")) == contents(tables(1))
    assert len([*folder.iterdir()]) == file_count


def test_saving_spares_other_files_even_if_they_are_named_like_arrays(folder):
    (folder / "vectors.20240131.npy").write_text("mine")
    storage.save(tables(1), folder)
    assert (folder / "vectors.20240131.npy").read_text() == "mine"


def test_saving_replaces_neither_a_file_nor_another_programs_manifest(tmp_path):
    (tmp_path / MANIFEST).write_text('{"name": "my app"}')
    with pytest.raises(TablesError, match="another program"):
        storage.save(tables(), tmp_path)
    with pytest.raises(TablesError, match="is a file"):
        storage.save(tables(), tmp_path / MANIFEST)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"name": "my app"}']


def test_saving_mends_damaged_tables(folder):
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes()[:30])
    storage.save(tables(), folder)
    assert contents(storage.load(folder, "toy")) == contents(tables())


def fail_at(monkeypatch, owner, name, step, error):
    calls, original = iter(range(100)), getattr(owner, name)

    def failing(*arguments):
        if next(calls) == step:
            raise error
        return original(*arguments)

    monkeypatch.setattr(owner, name, failing)


@pytest.mark.parametrize("step", range(3))  # two arrays change, and the manifest
@pytest.mark.parametrize(
    ("owner", "name", "error"), [(os, "fsync", OSError), (Path, "replace", KeyboardInterrupt)]
)
def test_a_save_that_fails_at_any_step_leaves_the_old_tables(
    folder, monkeypatch, owner, name, error, step
):
    before = sorted(folder.iterdir())
    fail_at(monkeypatch, owner, name, step, error)
    with pytest.raises(error):
        storage.save(tables(1), folder)
    assert contents(storage.load(folder, "toy")) == contents(tables())
    assert sorted(folder.iterdir()) == before


def test_a_first_save_that_fails_leaves_nothing(tmp_path, monkeypatch):
    fail_at(monkeypatch, os, "fsync", 2, OSError)
    with pytest.raises(OSError):
        storage.save(tables(), tmp_path / "tables")
    assert not [*tmp_path.iterdir()]


def rewrite(path, change):
    path.write_bytes(change(path.read_bytes()))


@pytest.mark.parametrize(
    ("damage", "verdict"),
    [
        (lambda f: (f / MANIFEST).unlink(), "no tables"),
        (lambda f: weights_file(f).unlink(), "weights.* is missing"),
        (lambda f: rewrite(f / MANIFEST, lambda data: data[:-9]), "manifest.json is cut off"),
        (lambda f: rewrite(weights_file(f), lambda data: data[:-1]), "weights.* is cut off"),
        (lambda f: rewrite(weights_file(f), lambda data: b""), "weights.* is cut off"),
        (lambda f: rewrite(weights_file(f), lambda data: data[:-1] + b"!"), "weights.* is altered"),
        (lambda f: np.save(weights_file(f), np.zeros((4, 3))), "weights.* is altered"),
        (lambda f: edit_manifest(f, lambda m: m["tables"]["meta"].update(rate=1)), "is altered"),
        (lambda f: edit_manifest(f, lambda m: m.update(format=3)), "version 3, newer"),
        (lambda f: storage.save(tables().part("inner"), f), "mismatched: it holds part"),
    ],
)
def test_the_error_says_what_is_wrong_with_the_tables(folder, damage, verdict):
    damage(folder)
    with pytest.raises(TablesError, match=verdict):
        storage.load(folder, "toy")


class MakesFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_loading_never_unpickles(folder, tmp_path):
    trap = MakesFolder(tmp_path / "unpickled")
    np.save(weights_file(folder), np.array([trap]), allow_pickle=True)
    with pytest.raises(TablesError):
        storage.load(folder, "toy")
    with pytest.raises(TablesError):
        storage.from_bytes(pickle.dumps(trap), "toy")
    assert not trap.path.exists()


def test_a_manifest_cannot_name_files_outside_its_folder(folder):
    outside = weights_file(folder).rename(folder.parent / weights_file(folder).name)
    stored = Stored("toy", {}, {"../weights": tables().arrays["weights"]})
    edit_manifest(folder, lambda m: m.update(tables=stored.entry, fingerprint=stored.fingerprint))
    with pytest.raises(TablesError, match="not the name of an array"):
        storage.load(folder, "toy")
    storage.save(tables(), folder)
    assert outside.exists()


def test_a_worker_maps_the_files_while_they_are_there_and_else_gets_a_copy(tmp_path):
    storage.save(tables(size=10_000), tmp_path)
    part = storage.load(tmp_path, "toy").part("inner")
    by_name = ForkingPickler.dumps(part)
    assert contents(pickle.loads(by_name)) == contents(part)
    storage.save(tables(), tmp_path)
    by_value = ForkingPickler.dumps(part)
    assert contents(pickle.loads(by_value)) == contents(part)
    assert len(by_name) < 1000 < len(by_value)


def test_a_worker_gets_a_copy_if_an_array_was_deleted(folder):
    stored = storage.load(folder, "toy")
    weights_file(folder).unlink()
    assert contents(pickle.loads(ForkingPickler.dumps(stored))) == contents(tables())


def fuzzed(data, choose):
    start = choose.randrange(len(data))
    end = start + choose.choice([0, 1, 1, 1, 8, len(data)])
    new = [b"", choose.randbytes(1), choose.randbytes(8), b"9", b"-", bytes([data[start] ^ 1])]
    return data[:start] + choose.choice(new) + data[end:]


def is_refused(read):
    """Anything else that happens must be the tables as they were saved."""
    try:
        stored = read()
    except TablesError:
        return True
    assert contents(stored) == contents(tables())
    return False


@pytest.mark.filterwarnings("ignore")  # NumPy warns of some damaged headers.
def test_fuzzed_files_are_refused_or_unharmed(folder, record_property):
    choose, refused = random.Random(1), 0
    files = [(path, path.read_bytes()) for path in sorted(folder.iterdir())]
    for path, data in choose.choices(files, k=FUZZ_ROUNDS):
        path.write_bytes(fuzzed(data, choose))
        refused += is_refused(lambda: storage.load(folder, "toy"))
        path.write_bytes(data)
    record_property("refused", refused)
    assert refused > FUZZ_ROUNDS / 2


def test_fuzzed_bytes_are_refused_or_unharmed(record_property):
    choose, data = random.Random(2), storage.to_bytes(tables())
    refused = sum(
        is_refused(lambda: storage.from_bytes(fuzzed(data, choose), "toy"))
        for _ in range(FUZZ_ROUNDS)
    )
    record_property("refused", refused)
    assert refused > FUZZ_ROUNDS / 2
