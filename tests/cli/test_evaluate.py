import json
from pathlib import Path

import pytest
import spacy

from spacy_hmm.corpora.readers import treebank_reader

GOOD, BAD = "Alice eats an apple.", "Apple eats Alice."


@pytest.fixture
def model(tmp_path):
    (tmp_path / "train.txt").write_text("the/D dog/N runs/V\n")
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_tagger", config={"estimator": {"@hmm_estimators": "spacy_hmm.Counted.v1"}})
    nlp.initialize(lambda: treebank_reader(tmp_path / "train.txt")(nlp))
    nlp.to_disk(tmp_path / "model")
    return tmp_path / "model"


def test_the_tagger_is_scored_on_known_and_unknown_words(run, model):
    Path("test.txt").write_text("the/D zorp/N runs/N\nthe/_ dog/N runs/V\n")
    assert json.loads(run("evaluate", "test.txt", "--model", model, "--json").out) == {
        "TAG": {
            "all": {"words": 5, "accuracy": 0.8},
            "known": {"words": 4, "accuracy": 0.75},
            "unknown": {"words": 1, "accuracy": 1.0},
            "confusions": [{"gold": "N", "predicted": "V", "count": 1}],
        }
    }
    assert "80.00% of 5" in run("evaluate", "test.txt", "--model", model).out


def test_lemmas_and_the_boundaries_inside_paragraphs_are_scored(run):
    def sentence(pairs):
        rows = enumerate((pair.split("/") for pair in pairs.split()), 1)
        return "".join(f"{i}\t{word}\t{lemma}" + "\t_" * 7 + "\n" for i, (word, lemma) in rows)

    mice, owls = sentence("Mice/mouse ran/run ./."), sentence("Owls/owl slept/WRONG")
    hidden = sentence("at/at night/night ./.")
    Path("a.conllu").write_text("\n".join([mice, owls, hidden, "# newpar\n" + mice]))
    figures = json.loads(run("evaluate", "a.conllu", "--json").out)
    assert figures["LEMMA"]["all"] == {"words": 11, "accuracy": 10 / 11}
    assert figures["SENTS"] == pytest.approx(
        {"boundaries": 2, "precision": 1, "recall": 0.5, "f_score": 2 / 3}
    )
    assert "100.00%    50.00%  66.67%" in run("evaluate", "a.conllu").out


def test_converted_gold_tags_do_not_leak_into_the_prediction(run, model):
    Path("test.txt").write_text("the/V dog/D runs/N\n")
    assert run("convert", "test.txt", "-o", "test.spacy") == (
        0,
        "",
        "Wrote 3 words to test.spacy\n",
    )
    assert " 0.00% of 3" in run("evaluate", "test.spacy", "--model", model).out


def test_a_failed_conversion_leaves_the_earlier_output(run):
    Path("bad.txt").write_text("a/D b/N\nc/D d e/V\n")
    Path("out.spacy").write_text("earlier")
    assert run("convert", "bad.txt", "-o", "out.spacy").code == 2
    assert Path("out.spacy").read_text() == "earlier"


def test_the_checker_gets_its_confusion_counts(run):
    rows = [(GOOD, "yes")] * 3 + [(BAD, "yes")] + [(BAD, "no")] * 2
    Path("a.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in rows))
    figures = json.loads(run("evaluate", "a.csv", "--json").out)
    assert list(figures["confusion"].values()) == [3, 1, 2, 0]
    assert (figures["precision"], figures["recall"], figures["auc"]) == (1.0, 0.75, 0.875)


@pytest.mark.parametrize(("rate", "false_alarms"), [(0.0, 0), (0.5, 1)])
def test_the_suggested_threshold_keeps_to_the_wanted_rate(run, rate, false_alarms):
    Path("a.tsv").write_text(f"text\tlabel\n{GOOD}\t1\n{BAD}\t1\n")
    advice = run("evaluate", "a.tsv", "--false-alarm-rate", rate).out
    threshold = advice.partition("--threshold ")[2].split()[0]
    figures = json.loads(run("evaluate", "a.tsv", "--threshold", threshold, "--json").out)
    assert figures["confusion"]["false_negatives"] == false_alarms


def test_a_tied_pair_counts_as_half(run):
    pairs = [{"good": GOOD, "bad": BAD}, {"good": GOOD, "bad": GOOD}]
    Path("pairs.txt").write_text("\n".join(map(json.dumps, pairs)))
    assert "75.00% of 2" in run("evaluate", "pairs.txt").out


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", f"sep=;\ntext;label\n{GOOD};1\n", "1 sentences"),
        ("a.csv", f"sentence,ok\n{GOOD},1\n", "must be a header that names 'text' and 'label'"),
        ("a.jsonl", f'{{"bad": "{BAD}"}}', "there is no field 'good'"),
        ("a.tsv", "The\tDT\tDET\ncat\tNN\tNOUN\n", "100.00% of 2"),
        ("a.csv", "word,tag\nThe,DT\ncat,NN\n", "100.00% of 2"),
    ],
)
def test_a_file_goes_to_the_component_that_it_is_meant_for(run, name, text, expected):
    Path(name).write_text(text)
    result = run("evaluate", name)
    assert expected in result.out + result.err
