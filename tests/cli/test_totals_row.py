from pathlib import Path

import pytest

from spacy_hmm import NgramModel
from spacy_hmm.ngram.build import files as ngram_counting

ROWS = "the cat\t12\ncat naps\t7\n"


@pytest.fixture
def build(run):
    def build(lines, *options):
        Path("counts.tsv").write_text(lines)
        return run("build-ngrams", "counts.tsv", "-o", "out", *options)

    return build


@pytest.mark.parametrize(
    ("lines", "number"),
    [
        pytest.param(ROWS + "Total\t19", 3, id="last"),
        pytest.param(ROWS + "\nGRAND TOTAL:\t19\n\t\n\n", 4, id="between empty rows"),
        pytest.param("\nSum\t19\n" + ROWS, 2, id="sorted to the top"),
        pytest.param(ROWS + "Total\t500\n", 3, id="other rows deleted"),
        pytest.param("a\t1999\t12\t3\nb\t2000\t7\t2\nTotal\t3999\t19\t5\n", 3, id="Google Books"),
    ],
)
def test_a_totals_row_is_refused_with_its_line(build, lines, number):
    result = build(lines)
    assert result.code == 2
    assert f"counts.tsv, line {number}: " in result.err
    assert "seems to be a totals row; remove it" in result.err


@pytest.mark.parametrize(
    "lines", ["a\t12\nb\t7\ntotal\t18\n", "a\t12\ntotal\t19\nb\t7\n", "total\t5\n"]
)
def test_the_word_total_is_counted(build, lines):
    assert build(lines).code == 0
    model = NgramModel.from_disk("out")
    assert model.score(["total"]) > model.score(["unseen"])


@pytest.mark.parametrize(("count", "code"), [(19_999, 0), (20_000, 2)])
def test_the_sum_is_that_of_all_the_files_shards(build, monkeypatch, count, code):
    monkeypatch.setattr(ngram_counting, "SHARD_SIZE", 1)
    rows = "".join(f"word{number}\t1\n" for number in range(20_000))
    result = build(f"{rows}Total\t{count}\n", "--workers", 2)
    assert (result.code, "line 20001: " in result.err) == (code, bool(code))
