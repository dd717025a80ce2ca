import json
import sys
from pathlib import Path

import pytest
import spacy

GOOD, BAD = "Alice eats an apple.", "Apple eats Alice."


def test_the_words_at_fault_are_marked_and_explained(run):
    result = run("check", GOOD, BAD)
    good, bad, *reasons = result.out.splitlines()
    assert result.code == 0
    assert good.split(None, 1)[1] == f"plausible    {GOOD}"
    assert bad.split(None, 1)[1].startswith("implausible  [Apple] ")
    assert '"Apple" is an unlikely subject of "eats"' in map(str.strip, reasons)


def test_json_lines_give_the_pipelines_results(run):
    nlp = spacy.load("spacy_hmm")
    texts = [GOOD, f"{GOOD} {BAD}", "?!"]
    lines = run("check", "--format", "jsonl", *texts).out.splitlines()
    for doc, record in zip(nlp.pipe(texts), map(json.loads, lines), strict=True):
        assert list(record) == ["text", "plausibility", "is_plausible", "spans"]
        assert record["plausibility"] == pytest.approx(doc._.plausibility)
        assert record["is_plausible"] == doc._.is_plausible
        assert [(s["start"], s["end"], s["text"], s["label"]) for s in record["spans"]] == [
            (s.start_char, s.end_char, s.text, s.label_) for s in doc.spans["implausible"]
        ]


def test_keep_splits_a_file_into_its_unchanged_lines(run):
    good, bad = f'{{"id":1,  "text":"{GOOD}"}}\n', f'{{"text": "{BAD}"}}\n'
    Path("a.jsonl").write_text(good + bad + good)
    assert run("check", "--file", "a.jsonl", "--keep", "plausible") == (0, good * 2, "")
    assert run("check", "--file", "a.jsonl", "--keep", "implausible") == (0, bad, "")


def test_json_lines_are_recognised_without_their_suffix(run):
    Path("export").write_text(f'\n{{"id": 1, "text": "{GOOD}"}}\n')
    assert run("check", "--file", "export").out.endswith(f"plausible    {GOOD}\n")


def test_exit_code_tells_whether_anything_was_flagged(run):
    assert run("check", "--exit-code", GOOD).code == 0
    assert run("check", "--exit-code", GOOD, BAD).code == 1
    assert run("check", "--exit-code", "--threshold", "0", BAD).code == 0


def test_colour_needs_a_terminal_and_no_no_color(run, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b" not in run("check", BAD).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[1;4;31mApple\x1b[0m" in run("check", BAD).out
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run("check", BAD).out


@pytest.mark.parametrize(
    "command",
    [
        "check",
        "check --format jsonl",
        "check --threshold 0 --keep plausible",
        "explain",
        *(f"tag --format {format}" for format in ("table", "slash", "jsonl", "conllu")),
    ],
)
def test_control_characters_do_not_reach_a_terminal(run, monkeypatch, command):
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = run(*command.split(), "Tea \x1b]0;title\x07 eats \x9b2J \u202eAda.").out
    assert "\\u001b" in out
    assert not set(out) & set("\x1b\x07\x9b\u202e")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--file absent.txt", "spacy-hmm: absent.txt: no such file"),
        ("--file old.txt", "spacy-hmm: old.txt, line 2: the bytes are not utf-8"),
        ("--file old.txt --field text --encoding cp1252", "line 1: this is not JSON"),
        ("--model absent word", "The pipeline absent cannot be loaded"),
        ("--threshold 2 word", "--threshold"),
        ("caf\udce9", "not valid text"),
    ],
)
def test_errors_give_a_message_and_exit_with_2(run, arguments, message):
    Path("old.txt").write_bytes(b"fine\ncaf\xe9\n")
    result = run("check", *arguments.split())
    assert (result.code, result.out) == (2, "")
    assert message in result.err
