import pytest


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("check --keep", "'--keep': 'good.txt' is not plausible or implausible. To filter a file"),
        ("check --format", "'--format': 'good.txt' is not text or jsonl."),
        ("explain --method", "'--method': 'good.txt' is not full, ngram or exact."),
        ("tag --format", "'--format': 'good.txt' is not table, slash, jsonl or conllu."),
        ("evaluate a --component", "'--component': 'good.txt' is not tagger or checker."),
        ("build-ngrams a -o b --format", "'--format': 'good.txt' is not text, counts or arpa."),
    ],
)
def test_a_wrong_choice_is_answered_with_the_right_ones(run, command, message):
    result = run(*command.split(), "good.txt")
    assert result.code == 2
    assert message in result.err


def test_help_lists_the_choices(run):
    assert "--keep [plausible|implausible]" in run("check", "--help").out
