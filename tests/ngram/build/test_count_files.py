import gzip
import math
import random
from collections import Counter

import pytest
from numpy.testing import assert_allclose

from spacy_hmm import InputError, NgramModel, SpacyHmmError
from spacy_hmm.ngram.build.completing import complete
from spacy_hmm.ngram.build.count_files import CountLines, parse_counts
from spacy_hmm.ngram.build.counting import Tally
from spacy_hmm.ngram.build.tables import Settings, estimate


def counted(sentences, orders=(1, 2, 3), cutoff=1, marks=(["<S>"], ["</S>"])):
    counts = Counter(
        " ".join(padded[start : start + n])
        for padded in ([*marks[0], *sentence, *marks[1]] for sentence in sentences)
        for n in orders
        for start in range(len(padded) - n + 1)
    )
    return {ngram: count for ngram, count in counts.items() if count >= cutoff}


def web1t(counts):
    return "".join(f"{ngram}\t{count}\n" for ngram, count in counts.items())


def in_google_style(counts):
    """Each n-gram with its count in two years, and again with tags."""
    for ngram, count in counts.items():
        ngram = ngram.replace("<S>", "_START_").replace("</S>", "_END_")
        for copy in ngram, ngram + "_NOUN", " ".join([*ngram.split()[:-1], "_VERB_"]):
            yield copy, [(1999, count // 2), (2000, count - count // 2)]


def google_v2(counts):
    lines = in_google_style(counts)
    return "".join(f"{text}\t{year}\t{n}\t1\n" for text, years in lines for year, n in years)


def google_v3(counts):
    lines = in_google_style(counts)
    return "".join(text + "".join(f"\t{y},{n},1" for y, n in years) + "\n" for text, years in lines)


@pytest.fixture
def from_lines(build, tmp_path):
    def from_lines(lines, *options):
        (tmp_path / "counts.tsv").write_text(lines, encoding="utf-8")
        return build(tmp_path / "out", tmp_path / "counts.tsv", *options)

    return from_lines


@pytest.mark.parametrize("layout", [web1t, google_v2, google_v3])
@pytest.mark.parametrize("orders", [(1, 2, 3), (1, 2, 3, 4, 5)])
def test_complete_counts_give_the_tables_of_their_text(
    layout, orders, from_lines, sentences, model
):
    built = from_lines(layout(counted(sentences, orders)))
    assert built.stored.fingerprint == model.stored.fingerprint


@pytest.mark.parametrize("orders", [(1,), (1, 2, 3), (3,), (1, 3), (5,)])
def test_cut_off_or_partial_counts_are_proper(orders, from_lines, sentences, assert_proper):
    model = from_lines(web1t(counted(sentences * 2, orders, cutoff=3)))
    assert model.order == min(3, max(orders))
    assert_proper(model, sentences[:6])


def test_what_a_cutoff_hides_goes_to_the_back_off(from_lines):
    model = from_lines("a\t1000\nb\t100\nc\t900\na b\t100\n")
    after_a = 10 ** model.word_scores(["a", "c"])[1]
    after_c = 10 ** model.word_scores(["c", "c"])[1]
    assert_allclose(after_a, 0.9 * after_c, rtol=0.01)


def test_the_exact_rule_folds_case_and_bridges_punctuation(from_lines):
    text = [["Dog", ",", "eats", "stone"]] * 40 + [["dog", "eats", "stone", "."]] * 60
    rule = from_lines(web1t(counted(text, (1, 2, 3, 4)))).exact
    assert [each.frequency for each in rule.explain(["dog", "eats", "stone"])] == [1 / 3] * 3
    assert not rule.accepts(["eats", "stone"])
    assert rule.count_cutoff == 40


def test_without_start_marks_any_word_may_open_a_sentence(from_lines):
    rule = from_lines(web1t(counted([["dog", "eats", "stone"]], marks=([], [])))).exact
    assert rule.accepts(["dog", "eats", "stone"])
    assert not rule.accepts(["stone", "eats", "dog"])


def test_the_exact_rule_needs_trigrams(from_lines):
    with pytest.raises(SpacyHmmError, match="no trigrams"):
        from_lines("dog eats\t4\n").exact.accepts(["dog"])


def test_huge_counts_stay_whole(from_lines):
    rule = from_lines("<S> a b\t95119665584\n").exact
    assert rule.look_up(rule.featurize(["", "a", "b"])).counts.tolist() == [95119665584] * 2


def test_a_web1t_folder_is_read_without_its_companions(build, tmp_path, sentences, model, capsys):
    folder = tmp_path / "web1t"
    folder.mkdir()
    for name, order in ("vocab", 1), ("vocab_cs", 1), ("2gm-0000", 2), ("3gm-0000", 3):
        lines = web1t(counted(sentences, [order]))
        (folder / f"{name}.gz").write_bytes(gzip.compress(lines.encode()))
    (folder / "LICENSE.txt").write_text("Some terms.\n")
    (folder / "2gm.idx").write_text("2gm-0000.gz\tw0 w0\n")
    assert build(tmp_path / "out", folder).stored.fingerprint == model.stored.fingerprint
    assert "vocab_cs.gz" in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        "c",
        "c 7",
        "\t7",
        " \t7",
        "c\t-7",
        "c\t7.5",
        "c\t1,234",
        "c\t1,234,567",
        "c\t1999\t7",
        "c\t1999\t7\t1\t1",
        "c\t1999,7,1\t2000,7",
        "c\t1999,7\t1",
        "c\t" + "9" * 30,
        "a b c d e f\t7",
    ],
)
def test_a_malformed_line_is_refused_with_its_number(line, from_lines):
    with pytest.raises(InputError, match=r"counts\.tsv, line 4: "):
        from_lines(f"a\t1\n\nb\t2\n{line}\n")


@pytest.mark.parametrize("line", ["a b,12", "a b;1999;12;3", '"a b"\t"12"', "a b\t1.2E+11"])
def test_counts_from_a_spreadsheet_are_not_taken_for_text(line, from_lines):
    with pytest.raises(InputError, match="line 1: expected an n-gram, a tab"):
        from_lines(line)
    assert from_lines(line, "--format", "text", "--pretokenized").exact.word_count > 1


def test_total_is_a_word_like_any_other(from_lines):
    assert "Total" in from_lines("a\t12\nb\t7\nTotal\t19\n").vocabulary.words()


def test_a_blank_file_among_count_files_adds_nothing(build, tmp_path):
    (tmp_path / "a.tsv").write_text("a\t12\n")
    (tmp_path / "b.tsv").write_text("\n \t\n")
    assert build(tmp_path / "out", tmp_path / "a.tsv", tmp_path / "b.tsv").sizes == (3,)


def test_counts_that_cannot_give_the_model_are_refused(from_lines):
    with pytest.raises(SpacyHmmError, match="up to 1-grams only"):
        from_lines("a\t1\n", "--order", 3)
    with pytest.raises(SpacyHmmError, match="_NOUN"):
        from_lines("a_NOUN\t1999\t7\t1\n")


@pytest.mark.parametrize("layout", [web1t, google_v2, google_v3])
def test_damaged_files_are_refused_or_are_proper(layout, mutate, fuzz_rounds, assert_proper):
    clean = layout(counted([["a", "b", "."], ["b", "a"]] * 3)).encode()
    chance, refused = random.Random(0), 0
    for _ in range(fuzz_rounds):
        tally = Tally(rows=1000)
        try:
            text = mutate(clean, chance).decode(errors="replace") + "\n"
            tally.gather([parse_counts(CountLines(text, "counts", 1), lowercase=False)])
        except InputError:
            refused += 1
            continue
        complete(tally, 3)
        model = NgramModel(estimate(tally, Settings()))
        assert_proper(model, [["a", "b"]])
        assert math.isfinite(NgramModel.from_sentences([["c"]], base=model).score(["a", "c"]))
    assert 0 < refused < fuzz_rounds
