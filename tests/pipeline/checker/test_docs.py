"""The checker's results as Docs are changed, copied, stored and sent elsewhere."""

import json
import multiprocessing
import pickle
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_hmm import TablesError
from spacy_hmm.pipeline.checker import extensions as checker_extensions

TEXT = "The old farmer sold a horse. The spoon ate the farmer."
TEXTS = [TEXT, "", "We went home.", "Of the quickly an under ran whose the blue of."]
EXTENSIONS = ["plausibility", "is_plausible", "sentence_scores", "perplexity"]


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger")
    nlp.add_pipe("semantic_checker")
    return nlp


def everything(doc):
    return (
        [doc._.get(name) for name in EXTENSIONS],
        [(token.tag_, token._.surprisal) for token in doc],
        [(span.text, span.label_) for span in doc.spans["implausible"]],
    )


def assert_no_results(doc):
    assert [doc._.get(name) for name in EXTENSIONS] == [None] * 4
    assert {doc[:]._.plausibility, *(token._.surprisal for token in doc)} == {None}


def merge(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[1:3])


def split(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[-2], ["farm", "er"], [(doc[-2], 0)] * 2)


@pytest.mark.parametrize("changes", [[merge], [split], [merge, split]])
def test_retokenising_keeps_sentence_scores_and_drops_token_values(nlp, changes):
    doc = nlp(TEXT)
    before = everything(doc)[0]
    for change in changes:
        change(doc)
    assert {token._.surprisal for token in doc} == {None}
    assert [doc._.get(name) for name in EXTENSIONS] == [*before[:3], None]
    spans = doc[:2], doc[-2:]
    assert [span._.plausibility for span in spans] == [each["plausibility"] for each in before[2]]


def test_scores_outlive_retokenising_in_a_process_that_never_saw_the_old_tokens(nlp):
    doc = nlp(TEXT)
    merge(doc)
    copy = Doc(spacy.blank("en").vocab).from_bytes(doc.to_bytes())
    assert copy._.sentence_scores == nlp(TEXT)._.sentence_scores


def test_a_merge_across_two_sentences_drops_all_results(nlp):
    doc = nlp(TEXT)
    assert doc._.plausibility is not None
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[6:8])
    assert_no_results(doc)


@pytest.mark.parametrize("copy_user_data", [False, True])
@pytest.mark.parametrize("part", [slice(0, 7), slice(7, None)])
def test_part_of_a_doc_has_no_results(nlp, part, copy_user_data):
    assert_no_results(nlp(TEXT)[part].as_doc(copy_user_data=copy_user_data))


@pytest.mark.parametrize("other", ["Soup eats dog.", "Cat eats soup.", "Dog eats soup. No", ""])
def test_a_record_copied_to_another_text_gives_nothing(nlp, other):
    doc = nlp.make_doc(other)
    doc.user_data.update(nlp("Dog eats soup.").user_data)
    assert_no_results(doc)


@pytest.mark.parametrize(
    "damage", [lambda r: r[:-4], lambda r: r[:3], lambda r: b"\2" + r[1:], str]
)
def test_a_record_of_another_shape_gives_nothing(nlp, damage):
    doc, key = nlp(TEXT), checker_extensions.records.key
    doc.user_data[key] = damage(doc.user_data[key])
    assert_no_results(doc)


@pytest.mark.filterwarnings("ignore:.*W101")
def test_joined_docs_have_no_results_until_checked_again(nlp):
    joined = Doc.from_docs([nlp("We went home."), nlp(TEXT)])
    assert_no_results(joined)
    assert nlp.get_pipe("semantic_checker")(joined)._.plausibility == nlp(TEXT)._.plausibility


def through_docbin(doc):
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin(store_user_data=True).from_bytes(data).get_docs(spacy.blank("en").vocab))


@pytest.mark.parametrize(
    "copy",
    [
        Doc.copy,
        through_docbin,
        lambda doc: Doc(spacy.blank("en").vocab).from_bytes(doc.to_bytes()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
    ],
)
def test_results_survive_serialising(nlp, copy):
    doc = nlp(TEXT)
    assert everything(copy(doc)) == everything(doc)


def test_results_are_plain_json(nlp):
    doc = nlp(TEXT)
    written = json.loads(json.dumps(doc.to_json(underscore=EXTENSIONS), allow_nan=False))
    assert [written["_"][name] for name in EXTENSIONS] == everything(doc)[0]
    assert len(written["spans"]["implausible"]) == len(doc.spans["implausible"]) > 0


@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_worker_processes_give_the_same_results(nlp, start, monkeypatch):
    expected = [*map(everything, nlp.pipe(TEXTS * 3))]
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context(start))
    assert [*map(everything, nlp.pipe(TEXTS * 3, n_process=2, batch_size=2))] == expected


def test_eight_threads_share_one_pipeline(nlp):
    texts = [f"The farmer sold zorp{number} horses. {TEXT}" for number in range(400)]
    with ThreadPoolExecutor(8) as pool:
        found = [*pool.map(lambda text: everything(nlp(text)), texts)]
    assert found == [*map(everything, nlp.pipe(texts))]


def test_first_use_inside_a_memory_zone_spoils_nothing_after_it(nlp):
    fresh = spacy.blank("en")
    fresh.add_pipe("hmm_tagger")
    fresh.add_pipe("semantic_checker")
    with fresh.memory_zone():
        inside = everything(fresh(TEXT))
    assert inside == everything(fresh(TEXT)) == everything(nlp(TEXT))


def test_a_million_tokens_without_a_boundary_take_memory_in_proportion(nlp):
    words = nlp.make_doc("the farmer and the dog saw a horse in").to_array("ORTH")
    peaks = []
    for length in 100_000, 1_000_000:
        doc = Doc(nlp.vocab, np.resize(words, length).tolist())
        tracemalloc.start()
        nlp(doc)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 11 * peaks[0]
    assert 0 <= doc._.plausibility <= 1
    assert 1 < doc._.perplexity < 1e6


def test_reading_every_token_and_sentence_unpacks_the_record_no_more_than_twice(nlp, monkeypatch):
    doc, unpacked, unpack = nlp(" ".join([TEXT] * 50)), [], checker_extensions.unpack
    monkeypatch.setattr(checker_extensions, "unpack", lambda r: unpacked.append(r) or unpack(r))
    for token in doc:
        assert token._.surprisal > 0
        assert doc[token.i : token.i + 1]._.plausibility >= doc._.plausibility
    assert doc._.sentence_scores == doc._.sentence_scores
    assert 1 <= len(unpacked) <= 2


def test_a_saved_pipeline_gives_the_same_results(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    assert everything(spacy.load(tmp_path)(TEXT)) == everything(nlp(TEXT))


def test_a_failed_load_leaves_the_checker_as_it_was(nlp):
    checker, before = nlp.get_pipe("semantic_checker"), everything(nlp(TEXT))
    with pytest.raises(TablesError, match="mismatched"):
        checker.from_bytes(nlp.get_pipe("hmm_tagger").to_bytes())
    assert everything(nlp(TEXT)) == before


def test_a_pickled_pipeline_has_its_extensions_in_a_new_process(nlp):
    script = f"import pickle, sys; print(pickle.load(sys.stdin.buffer)({TEXT!r})._.plausibility)"
    run = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(nlp), capture_output=True, check=True
    )
    assert float(run.stdout) == nlp(TEXT)._.plausibility
