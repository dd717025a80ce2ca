"""The bundled tagger beyond Penn tags of clean sentences."""

import json
from pathlib import Path

import numpy as np
import spacy
from spacy.tokens import Doc

from spacy_hmm.text import read_lines

from ..harness.gold import (
    UPOS,
    XPOS,
    accuracy,
    agreement,
    annotate,
    feats_accuracy,
    paragraphs,
    values,
)
from ..harness.report import Table

ENGLISH = "en_ewt", "en_pud"
HARD_CASES = Path(__file__).parents[1] / "data" / "model_labelled.tags.jsonl"
BINS = 15


def marked_word_accuracy(nlp, cases):
    docs = annotate(nlp, [as_sentence(nlp.vocab, case["words"]) for case in cases])
    pairs = zip(docs, cases, strict=True)
    return 100 * np.mean([doc[case["index"]].tag_ == case["tag"] for doc, case in pairs])


def as_sentence(vocab, words):
    return Doc(vocab, words, sent_starts=[i == 0 for i in range(len(words))])


def calibration_error(predicted, gold):
    """The mean gap between the top probability and its accuracy, over bins of equal width."""
    tops = [next(iter(token._.tag_probs.items())) for doc in predicted for token in doc]
    tags, confidence = map(np.array, zip(*tops, strict=True))
    right = tags == [token.tag_ for doc in gold for token in doc]
    bins = (confidence * BINS).astype(int).clip(max=BINS - 1)
    return 100 * abs(np.bincount(bins, right - confidence)).sum() / len(bins)


def accuracy_rows(setup):
    # Its POS and MORPH come from rules that read the parse.
    pipelines = setup.bundled, spacy.load("en_core_web_sm", exclude=["lemmatizer", "ner"])
    for name, gold in setup.scored(*ENGLISH):
        outputs = [annotate(nlp, gold) for nlp in pipelines]
        yield [f"{name} UPOS", *(f"{accuracy(docs, gold, UPOS):.2f}" for docs in outputs)]
        yield [f"{name} FEATS", *(f"{feats_accuracy(docs, gold):.2f}" for docs in outputs)]
        yield [f"{name} calibration error", f"{calibration_error(outputs[0], gold):.2f}", ""]
    cases = list(map(json.loads, read_lines(HARD_CASES)))[: setup.arguments.sample]
    figures = (f"{marked_word_accuracy(nlp, cases):.1f}" for nlp in pipelines)
    yield [f"XPOS of the marked word in {len(cases)} hard sentences", *figures]


def raw_text_change(nlp, gold):
    """Only a word that the tokenizer cuts as the treebank does has a tag to compare."""
    joined, tags = paragraphs(gold), []
    for words, raw in zip(joined, nlp.pipe(doc.text for doc in joined), strict=True):
        tag_at = {(token.idx, len(token)): token.tag for token in raw}
        tags += [[tag_at.get((word.idx, len(word)), 0)] for word in words]
    found = np.array(tags, np.uint64)
    expected = values(gold, XPOS) * (found != 0)
    change = agreement(found, expected) - agreement(values(annotate(nlp, gold), XPOS), expected)
    return f"{change:+.2f}", f"{np.mean(found != 0):.1%}"


def input_rows(setup):
    nlp = setup.bundled
    for name, gold in setup.scored(*ENGLISH):
        usual = accuracy(annotate(nlp, gold), gold, XPOS)
        outputs = (
            annotate(nlp, gold, str.upper),
            annotate(nlp, gold, str.lower),
            annotate(nlp, paragraphs(gold)),
        )
        changes = (f"{accuracy(docs, gold, XPOS) - usual:+.2f}" for docs in outputs)
        yield [name, *changes, *raw_text_change(nlp, gold)]


ACCURACY = Table(["Per cent", "Bundled:", "en_core_web_sm:"], accuracy_rows)
OTHER_INPUTS = Table(
    ["Treebank", "Upper case:", "Lower case:", "No boundaries:", "Raw text:", "Words cut alike:"],
    input_rows,
)
