import json
import pickle
from dataclasses import replace
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest

from spacy_hmm import NgramModel, storage
from spacy_hmm.storage import MANIFEST, Stored
from spacy_hmm.storage.credits import CREDITS_FILE, DATA, bundled_credits

OWN = Stored("toy", {}, {"weights": np.arange(3)})
CREDITED = replace(OWN, credits="By an earlier release, © some authors.\n")


@pytest.fixture(scope="module")
def ngrams():
    stored = NgramModel.from_sentences([["cats", "nap"]]).stored
    return NgramModel(replace(stored, credits=bundled_credits()))


def test_all_bundled_tables_and_their_parts_carry_the_licence_and_every_credit():
    for folder in storage.BUNDLED.glob(f"*/{MANIFEST}"):
        stored = storage.load(folder.parent, None, verify=False)
        assert {each.credits for each in [stored, *stored.parts.values()]} == {bundled_credits()}
    assert "creativecommons.org/licenses/by-sa/4.0" in bundled_credits()
    for name in "CREDITS.md", "storybook-credits.txt":
        assert (DATA / name).read_text("utf-8").strip() in bundled_credits()


def test_credits_stay_with_just_their_part_in_every_kind_of_copy(tmp_path):
    whole = Stored("toy", {}, {}, {"ours": CREDITED, "theirs": OWN})
    storage.save(whole, tmp_path)
    assert (tmp_path / CREDITS_FILE).read_text("utf-8") == CREDITED.credits
    for copy in (
        storage.load(tmp_path, None),
        storage.from_bytes(storage.to_bytes(whole), None),
        pickle.loads(pickle.dumps(whole)),
        pickle.loads(ForkingPickler.dumps(storage.load(tmp_path, None))),
    ):
        assert copy.all_credits == copy.part("ours").credits == CREDITED.credits
        assert not copy.part("theirs").all_credits


def test_credits_leave_the_fingerprint_alone_and_never_repeat():
    other = replace(OWN, credits="By a later release.\n")
    derived = OWN.derived_from(CREDITED).derived_from(other).derived_from(CREDITED, other)
    assert derived.credits == CREDITED.credits + other.credits
    assert derived.fingerprint == OWN.fingerprint


def test_the_licence_goes_when_a_users_own_tables_take_the_folder(tmp_path):
    storage.save(CREDITED, tmp_path)
    storage.save(OWN, tmp_path)
    assert not (tmp_path / CREDITS_FILE).exists()
    assert not storage.load(tmp_path, None).credits


def test_tables_whose_licence_file_was_lost_load_and_get_it_back(tmp_path):
    storage.save(CREDITED, tmp_path)
    (tmp_path / CREDITS_FILE).unlink()
    assert storage.load(tmp_path, None).credits == bundled_credits()


def test_bundled_tables_that_were_saved_in_format_1_are_recognised(tmp_path, monkeypatch):
    storage.save(OWN, tmp_path)
    manifest = {"format": 1, "fingerprint": OWN.fingerprint, "tables": OWN.entry}
    (tmp_path / MANIFEST).write_text(json.dumps(manifest))
    monkeypatch.setattr(storage.manifest, "BUNDLED_IN_FORMAT_1", {OWN.fingerprint})
    assert storage.load(tmp_path, None).credits == bundled_credits()


def test_added_text_keeps_the_credits_of_the_base(ngrams):
    assert NgramModel.from_sentences([["owls"]], base=ngrams).stored.credits == bundled_credits()


def test_credits_survive_an_arpa_file(ngrams, tmp_path):
    ngrams.to_arpa(tmp_path / "lm.arpa")
    imported = NgramModel.from_arpa(tmp_path / "lm.arpa")
    assert imported.stored.credits.split() == bundled_credits().split()


def test_kenlm_reads_an_arpa_file_with_credits(ngrams, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    ngrams.to_arpa(tmp_path / "lm.arpa")
    theirs = kenlm.Model(str(tmp_path / "lm.arpa"))
    assert theirs.score("cats nap") == pytest.approx(ngrams.score(["cats", "nap"]), abs=1e-5)
