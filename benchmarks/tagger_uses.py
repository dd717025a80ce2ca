"""The tagger beyond clean sentences: other text, its doubts, pruning, adapting and the swap."""

import tempfile

import numpy as np
import spacy
from gold import FEATS, NAMES, UPOS, XPOS, accuracy, agreement, annotate, paragraphs, values
from models import Recipe, bundled_tagger, spacy_tagger
from report import Table, Target, at_most, judged, rounded
from timing import best_speeds, on_docs

from spacy_hmm.pipeline.batch import read_words
from spacy_hmm.words import BOUNDARY

ENGLISH = "en_ewt", "en_pud"
BINS = 15
# Without pruning, a batch holds every label of every token.
EXACT_BATCH = 50
ADAPTING_SENTENCES = 200
NEW_GENRE = "reviews"


def change(measure, baseline, before, after, target=None):
    """A row of two accuracies, judged by the points gained."""
    figures = f"{before:.2f}", f"{after:.2f}", f"{after - before:+.2f}"
    return [measure, baseline, *figures, *judged(after - before, target)]


def xpos(nlp, gold, spell=str):
    return accuracy(annotate(nlp, gold, spell), gold, XPOS)


def case_rows(setup):
    for name, gold in setup.scored("en_ewt"):
        usual = xpos(setup.bundled, gold)
        for spell in str.upper, str.lower:
            measure = f"bundled, {name} XPOS in {spell.__name__} case"
            yield change(
                measure, "as written", usual, xpos(setup.bundled, gold, spell), Target(-2.5)
            )


def paragraph_rows(setup):
    for name, gold in setup.scored(*ENGLISH):
        joined = accuracy(annotate(setup.bundled, paragraphs(gold)), gold, XPOS)
        measure = f"bundled, {name} XPOS in paragraphs without boundaries"
        yield change(measure, "gold sentences", xpos(setup.bundled, gold), joined, Target(-0.2))


def raw_text_rows(setup):
    """Only a word that the tokenizer cuts as the treebank does has a tag to compare."""
    for name, gold in setup.scored(*ENGLISH):
        joined, tags = paragraphs(gold), []
        for words, raw in zip(joined, setup.bundled.pipe(doc.text for doc in joined), strict=True):
            tag_at = {(token.idx, len(token)): token.tag for token in raw}
            tags += [[tag_at.get((word.idx, len(word)), 0)] for word in words]
        found = np.array(tags, np.uint64)
        expected = values(gold, XPOS) * (found != 0)
        usual = agreement(values(annotate(setup.bundled, gold), XPOS), expected)
        alike = f"the {np.mean(found != 0):.1%} of words that are cut alike"
        measure = f"bundled, {name} XPOS on raw paragraphs, for {alike}"
        yield change(measure, "gold tokens and sentences", usual, agreement(found, expected))


def calibration_error(predicted, gold):
    """The mean gap between the top probability and its accuracy, over bins of equal width."""
    tops = [next(iter(token._.tag_probs.items())) for doc in predicted for token in doc]
    tags, sureness = map(np.array, zip(*tops, strict=True))
    right = tags == [token.tag_ for doc in gold for token in doc]
    bins = (sureness * BINS).astype(int).clip(max=BINS - 1)
    return abs(np.bincount(bins, right - sureness)).sum() / len(bins)


def calibration_rows(setup):
    for model, names in ("bundled", ENGLISH), (Recipe("en_ewt"), ["en_ewt"]):
        for name, gold in setup.scored(*names):
            error = calibration_error(annotate(setup.pipeline(model), gold), gold)
            measure = f"{model}, calibration error of the top `tag_probs` on {name}"
            yield [measure, "", "", f"{error:.4f}", "", *judged(error, at_most(0.02))]


def decoded_accuracy(nlp, gold, attributes, exact):
    tables, strings = nlp.get_pipe("hmm_tagger").tables, nlp.vocab.strings
    keys = [[strings[getattr(each, name.lower())] for name in attributes] for each in tables.labels]
    labels = []
    for start in range(0, len(gold), EXACT_BATCH):
        batch = read_words(gold[start : start + EXACT_BATCH])
        rows = tables.featurize(
            batch.features.words[: batch.sequence.max() + 1].tolist(), exact=exact
        )
        labels += [*tables.decode(batch.sequence, rows, exact=exact)[batch.sequence != BOUNDARY]]
    return agreement(np.array(keys, np.uint64)[labels], values(gold, attributes))


def pruning_rows(setup):
    for model, treebank, attributes in (
        ("bundled", "en_ewt", XPOS),
        (Recipe("en_ewt"), "en_ewt", XPOS),
        (Recipe("en_ewt", XPOS, "Counted"), "en_ewt", XPOS),
        (Recipe("ru_taiga"), "ru_taiga", FEATS),
    ):
        for name, gold in setup.scored(treebank):
            nlp = setup.pipeline(model)
            exact, pruned = (decoded_accuracy(nlp, gold, attributes, on) for on in (True, False))
            measure = f"{model}, {name} {NAMES[attributes]} with pruning"
            yield change(measure, "exact decoding", exact, pruned, Target(-0.02))


def adapting_rows(setup):
    def of_genre(sentences, wanted=True):
        return [doc for doc in sentences if doc.user_data["id"].startswith(NEW_GENRE) == wanted]

    train = setup.sentences("en_ewt", "train")
    base = Recipe().train(of_genre(train, wanted=False)).nlp
    with tempfile.TemporaryDirectory() as folder:
        base.to_disk(folder)
        adapted = Recipe().train(of_genre(train)[:ADAPTING_SENTENCES], base=folder).nlp
    for name, gold in setup.scored("en_ewt"):
        before, after = (xpos(nlp, of_genre(gold)) for nlp in (base, adapted))
        measure = (
            f"trained on {name} without its {NEW_GENRE}, adapted on {ADAPTING_SENTENCES} "
            "sentences of them: their XPOS"
        )
        yield change(measure, "before adapting", before, after, Target(0.01))
    for name, gold in setup.scored("en_pud"):
        count = min(ADAPTING_SENTENCES, len(gold) // 2)
        adapted = Recipe().train(gold[:count], base="bundled").nlp
        before, after = (xpos(nlp, gold[count:]) for nlp in (setup.bundled, adapted))
        measure = f"bundled, adapted on {count} sentences of {name}: XPOS of the others"
        yield change(measure, "before adapting", before, after)


def swap_rows(setup):
    shipped = spacy.load("en_core_web_sm", disable=["ner"])
    swapped = spacy.load("en_core_web_sm", disable=["ner"], exclude=["tagger"])
    swapped.add_pipe("hmm_tagger", before="attribute_ruler")
    for name, gold in setup.scored(*ENGLISH):
        outputs = annotate(shipped, gold), annotate(swapped, gold)
        for scored, attributes in ("XPOS", XPOS), ("POS", UPOS), ("lemmas", ("LEMMA",)):
            before, after = (accuracy(docs, gold, attributes) for docs in outputs)
            measure = f"en_core_web_sm with our tagger, {name} {scored}"
            yield change(measure, "with its own", before, after)


def pace_rows(setup):
    docs = [doc for _, gold in setup.scored(*ENGLISH) for doc in paragraphs(gold)]
    contenders = [on_docs(load, docs) for load in (spacy_tagger, bundled_tagger)]
    theirs, ours = best_speeds(contenders, setup.repeats)[:, 0] / 1000
    figures = rounded(theirs), rounded(ours), f"×{rounded(ours / theirs)}"
    measure = "bundled, k tokens/s on the treebanks' paragraphs"
    yield [measure, "en_core_web_sm's tagger", *figures, *judged(ours / theirs, Target(100))]


def size_rows(setup):
    size = len(setup.bundled.get_pipe("hmm_tagger").to_bytes()) / 1e6
    yield ["bundled, MB", "", "", f"{size:.1f}", "", *judged(size, at_most(8))]


TABLE = Table(
    ["Measure", "Baseline", "Its figure:", "Result:", "Change:", "Target:", "Met"],
    {
        "case": case_rows,
        "paragraphs": paragraph_rows,
        "raw": raw_text_rows,
        "calibration": calibration_rows,
        "pruning": pruning_rows,
        "adapting": adapting_rows,
        "swap": swap_rows,
        "pace": pace_rows,
        "size": size_rows,
    },
)
