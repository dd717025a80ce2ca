"""Pipelines that users saved in format 1 must go on giving the same output.

The folder format_1 is never made again: a change that fails here needs a new format version.
"""

import json
from pathlib import Path

import pytest
import spacy

FOLDER = Path(__file__).parent / "format_1"


def load():
    return spacy.load(FOLDER / "pipeline", exclude=["vocab", "tokenizer"])


def output(nlp, text):
    found = {}
    for name in "discriminative", "counted":
        doc = nlp.get_pipe(name)(nlp.make_doc(text))
        found[f"{name} labels"] = [f"{token.tag_} {token.pos_} {token.morph}" for token in doc]
        found[f"{name} probabilities"] = [token._.tag_probs[token.tag_] for token in doc]
    checker = nlp.get_pipe("semantic_checker")
    for method in "exact", "ngram":
        checker.method = method
        doc = checker(nlp.make_doc(text))
        found[f"{method} scores"] = [each["plausibility"] for each in doc._.sentence_scores]
    return found | {"surprisals": [token._.surprisal for token in doc]}


@pytest.mark.filterwarnings("ignore:.*W095")  # It was saved by one version of spaCy.
def test_a_pipeline_of_format_1_gives_the_output_that_it_gave_when_saved():
    nlp, lines = load(), (FOLDER / "expected.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    for expected in map(json.loads, lines):
        found = output(nlp, expected.pop("text"))
        for name, values in expected.items():
            for value, wanted in zip(found[name], values, strict=True):
                is_number = isinstance(wanted, float)
                assert value == (pytest.approx(wanted, rel=1e-4) if is_number else wanted), name
