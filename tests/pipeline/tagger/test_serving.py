"""The tagger inside other people's programs: copies, processes, threads and memory zones."""

import copy
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin

import spacy_hmm
from spacy_hmm.pipeline import batch

TEXTS = ["the ducks duck . the zorp  sleeps", "", "the duck ducks", "cats"]
COUNTED = {"@hmm_estimators": "spacy_hmm.Counted.v1"}


@pytest.fixture(scope="module")
def nlp(train_tagger, farm):
    return train_tagger(farm)


def results(doc):
    return [(token.tag_, token.pos_, str(token.morph), token._.tag_probs) for token in doc]


def all_results(nlp, **options):
    return [*map(results, nlp.pipe(TEXTS, **options))]


def run_python(script, **options):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def test_every_kind_of_copy_tags_alike(train_tagger, farm, estimator, tmp_path):
    nlp = train_tagger(farm, estimator)
    expected = all_results(nlp)
    nlp.to_disk(tmp_path)
    from_bytes = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    sourced = spacy.blank("xx")
    sourced.add_pipe("hmm_tagger", source=nlp)
    for each in spacy.load(tmp_path), from_bytes, copy.deepcopy(nlp), sourced:
        assert all_results(each) == expected


def test_a_saved_pipeline_holds_the_bundled_tables_itself(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("hmm_tagger").tables.stored.source == (tmp_path / "hmm_tagger", ())
    assert all_results(loaded) == all_results(nlp)


def test_a_pickled_pipeline_has_its_extension_in_a_new_process(nlp):
    script = "import pickle, sys\nnlp = pickle.load(sys.stdin.buffer)\n"
    script += "print(nlp('duck')[0]._.tag_probs)"
    assert run_python(script, input=pickle.dumps(nlp)) == str(nlp("duck")[0]._.tag_probs)


@pytest.mark.parametrize(
    "restore",
    [
        Doc.copy,
        lambda doc: pickle.loads(pickle.dumps(doc)),
        lambda doc: Doc(spacy.blank("xx").vocab).from_bytes(doc.to_bytes()),
        lambda doc: next(
            DocBin(store_user_data=True)
            .from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes())
            .get_docs(spacy.blank("xx").vocab)
        ),
    ],
)
def test_a_serialised_doc_keeps_its_results(nlp, restore):
    doc = nlp.make_doc(TEXTS[0])
    doc[1].tag_ = "NN"
    assert results(restore(nlp(doc))) == results(doc)
    assert doc.to_json()["tokens"][0]["tag"] == "DT"


@pytest.mark.parametrize("was_read", [False, True])
@pytest.mark.parametrize("same_length", [False, True])
def test_retokenising_leaves_no_stale_probabilities(nlp, same_length, was_read):
    doc = nlp("the duck ducks")
    assert not was_read or doc[0]._.tag_probs
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    if same_length:
        with doc.retokenize() as retokenizer:
            retokenizer.split(doc[1], ["duck", "s"], [(doc[1], 0)] * 2)
    assert len(nlp.get_pipe("hmm_tagger").best_sequences(doc)[0].tags) == len(doc)
    assert [token._.tag_probs for token in doc] == [None] * len(doc)


@pytest.mark.filterwarnings("ignore:.*W101")
def test_cut_and_joined_docs_keep_tags_and_lose_probabilities(nlp):
    doc = nlp("the duck ducks")
    others = doc[1:].as_doc(), doc[:2].as_doc(copy_user_data=True), Doc.from_docs([doc, doc])
    for other in others:
        assert all(token.tag_ and token._.tag_probs is None for token in other)


@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_worker_processes_give_the_same_results(nlp, start, monkeypatch, tmp_path):
    nlp.to_disk(tmp_path)
    expected = all_results(nlp)
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(start))
    assert all_results(spacy.load(tmp_path), n_process=2, batch_size=1) == expected


def test_eight_threads_share_one_pipeline_while_its_cache_turns_over(nlp, monkeypatch, request):
    texts = [f"the zorp{number} ducks . the {number}s duck" for number in range(400)]
    expected = [*map(results, nlp.pipe(texts))]
    monkeypatch.setattr(batch, "_MOST_CACHED_WORDS", 16)
    shared, interval = copy.deepcopy(nlp), sys.getswitchinterval()
    request.addfinalizer(lambda: sys.setswitchinterval(interval))
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(8) as pool:
        assert [*pool.map(lambda text: results(shared(text)), texts)] == expected


def test_labels_first_met_in_a_memory_zone_outlive_it(nlp):
    fresh = spacy.blank("xx")
    fresh.add_pipe("hmm_tagger").from_bytes(nlp.get_pipe("hmm_tagger").to_bytes())
    for _ in range(2):
        with fresh.memory_zone():
            fresh.make_doc("DT NNS Number=Plur")
            assert all_results(fresh) == all_results(nlp)
    assert all_results(fresh) == all_results(nlp)


def test_a_long_doc_takes_memory_in_proportion(train_tagger, farm, estimator):
    nlp, peaks = train_tagger(farm, estimator), []
    words = nlp("the ducks duck zorp").to_array("ORTH")
    for length in 4000, 40_000:
        doc = Doc(nlp.vocab, np.resize(words, length).tolist())
        tracemalloc.start()
        nlp(doc)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 11 * peaks[0]


def test_other_pipelines_import_neither_numba_nor_the_models():
    script = """
import sys, spacy
nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
nlp("Hello.")
assert nlp.has_factory("hmm_tagger")
print([name for name in sys.modules if name.startswith(("numba", "spacy_hmm.hmm"))])
"""
    assert run_python(script) == "[]"


def test_it_runs_where_no_cache_folder_can_be_written(train_tagger, farm, tmp_path):
    # A file where a folder should be stops even root from writing.
    package, blocked = tmp_path / "spacy_hmm", tmp_path / "blocked"
    unneeded = shutil.ignore_patterns("__pycache__", "data")
    shutil.copytree(Path(spacy_hmm.__file__).parent, package, ignore=unneeded)
    for file in [blocked, *(path.with_name("__pycache__") for path in package.rglob("*.py"))]:
        file.touch()
    train_tagger(farm, COUNTED | {"ngram": 2}).to_disk(tmp_path / "model")
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    script = "import spacy, spacy_hmm as s; print(spacy.load('model')('the')[0].tag_, s.__file__)"
    printed = run_python(script, cwd=tmp_path, env=os.environ | homes)
    assert printed == f"DT {package.resolve() / '__init__.py'}"


def test_pipe_draws_no_more_long_docs_than_a_batch_needs(nlp):
    drawn = []

    def docs():
        while True:
            drawn.append(Doc(nlp.vocab, ["duck"] * 10_000))
            yield drawn[-1]

    assert next(nlp.get_pipe("hmm_tagger").pipe(docs())).has_annotation("TAG")
    assert len(drawn) < 5
