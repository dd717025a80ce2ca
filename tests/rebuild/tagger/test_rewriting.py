from random import Random

from spacy_hmm.hmm.labels import Label
from spacy_hmm.rebuild.tagger.rewriting import Rewriter
from spacy_hmm.rebuild.tagger.sentences import Word

LABELS = {
    "DT": Label("DT", "DET", "_"),
    "NN": Label("NN", "NOUN", "Number=Sing"),
    "MD": Label("MD", "AUX", "VerbForm=Fin"),
    "VB": Label("VB", "VERB", "VerbForm=Inf"),
    "VBD": Label("VBD", "VERB", "Mood=Ind|Number=Sing|Person=3|Tense=Past|VerbForm=Fin"),
    ".": Label(".", "PUNCT", "_"),
}
TEXT = [
    "The/DT cook/NN carried/VBD a/DT tray/NN ./.",
    "A/DT van/NN may/MD carry/VB a/DT load/NN ./.",
]


class Sure(dict):
    def __missing__(self, label):
        return Word("", label, 0)


def test_a_statement_becomes_a_question_a_command_and_a_headline():
    pairs = [[item.split("/") for item in line.split()] for line in TEXT * 50]
    sentences = [[Word(text, LABELS[tag], 0) for text, tag in line] for line in pairs]
    rewritten = {
        " ".join(f"{word.text}/{word.label.tag}" for word in sentence)
        for sentence in Rewriter(sentences, Sure(), Random(0))
    }
    assert rewritten >= {
        "Does/VBZ the/DT cook/NN carry/VB a/DT tray/NN ?/.",
        "Carry/VB load/NN ./.",
        "Cook/NN Carries/VBZ Tray/NN",
    }
