"""Taggers that a user would train: on other languages, on all annotation, and by fine-tuning."""

import tempfile

from ..harness.gold import UPOS, XPOS, accuracy, annotate, feats_accuracy, values
from ..harness.report import Table, rounded
from ..harness.timing import best_speeds, on_docs
from .models import Recipe

OTHER_LANGUAGES = "ru_taiga", "ko_gsd", "ug_udt", "vi_vtb", "id_csui", "pt_bosque"
FEW = 200  # sentences
NEW_GENRE = "reviews"


def language_rows(setup):
    from .peers import CRFsuite  # Not at the top: --floors runs without the peers.

    for name, gold in setup.scored(*OTHER_LANGUAGES):
        ours = setup.trained(Recipe(name, UPOS))
        peer, seconds = setup.train_peer(CRFsuite, name, UPOS)
        scores = accuracy(annotate(ours.nlp, gold), gold, UPOS), peer.accuracy(gold, UPOS)
        yield [name, *(f"{score:.2f}" for score in scores), *map(rounded, (ours.seconds, seconds))]


def annotation_rows(setup):
    for name, gold in setup.scored("en_ewt", *OTHER_LANGUAGES):
        trained = setup.trained(Recipe(name))
        docs = annotate(trained.nlp, gold)
        has_feats = any(token.morph for doc in gold for token in doc)
        speed = best_speeds([on_docs(trained.reloaded, gold)], setup.repeats).item()
        yield [
            name,
            f"{len(trained.nlp.get_pipe('hmm_tagger').tables.labels) - 1:,}",
            f"{accuracy(docs, gold, XPOS):.2f}" if (values(gold, XPOS) > 0).mean() > 0.5 else "",
            f"{accuracy(docs, gold, UPOS):.2f}",
            f"{feats_accuracy(docs, gold):.2f}" if has_feats else "",
            *map(rounded, (trained.seconds, speed / 1000)),
        ]


def fine_tuned(nlp, base, sentences, gold):
    """The cells from "Sentences" on. `base` names the tables of `nlp`."""
    trained = Recipe().train(sentences, base)
    before, after = (accuracy(annotate(each, gold), gold, XPOS) for each in (nlp, trained.nlp))
    return f"{len(sentences):,}", rounded(trained.seconds), f"{before:.2f}", f"{after:.2f}"


def of_genre(sentences, wanted=True):
    return [doc for doc in sentences if doc.user_data["id"].startswith(NEW_GENRE) == wanted]


def fine_tuning_rows(setup):
    for name, gold in setup.scored("en_pud"):
        count = min(FEW, len(gold) // 2)
        cells = fine_tuned(setup.bundled, "bundled", gold[:count], gold[count:])
        yield ["bundled", f"the start of {name}", "its other sentences", *cells]
    train = setup.sentences("en_ewt", "train")
    for name, gold in setup.scored("en_ewt"):
        if setup.arguments.split == "test":
            cells = fine_tuned(setup.bundled, "bundled", setup.sentences(name, "dev"), gold)
            yield ["bundled", f"{name} dev", f"{name} test", *cells]
        nlp = Recipe().train(of_genre(train, wanted=False)).nlp
        with tempfile.TemporaryDirectory() as folder:
            nlp.to_disk(folder)
            cells = fine_tuned(nlp, folder, of_genre(train)[:FEW], of_genre(gold))
        yield [f"{name} without its {NEW_GENRE}", NEW_GENRE, f"held-out {NEW_GENRE}", *cells]


LANGUAGES = Table(
    ["Treebank", "UPOS, %:", "CRFsuite's:", "Training, s:", "CRFsuite's:"], language_rows
)
ALL_ANNOTATION = Table(
    ["Treebank", "Labels:", "XPOS, %:", "UPOS, %:", "FEATS, %:", "Training, s:", "k tokens/s:"],
    annotation_rows,
)
FINE_TUNING = Table(
    ["Base", "Fine-tuned on", "Scored on", "Sentences:", "Seconds:", "XPOS before:", "After:"],
    fine_tuning_rows,
)
