import gzip
import math
import random
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

from spacy_hmm import InputError, NgramModel, SpacyHmmError
from spacy_hmm.ngram.arpa import parser as arpa_parser

ARPA = """\\data\\
ngram 1=5
ngram 2=4
ngram 3=2

\\1-grams:
-99\t<s>\t-0.5
-0.7\t</s>
-2\t<unk>
-0.4\ta\t-0.25
-6e-1\tcat\t-.125

\\2-grams:
-0.3\t<s> a\t-0.1
-0.2\ta cat\t0.05
-0.15\tcat </s>\t-7
-0.9\tcat a

\\3-grams:
-0.01\t<s> a cat
-0.02\t<s> a a

\\end\\
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "lm.arpa"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return NgramModel.from_arpa(path)

    return read


def test_scores_follow_the_back_off_rule(read):
    model = read(ARPA)
    assert_allclose(model.word_scores(["a", "cat"]), [-0.3, -0.01, 0.05 - 0.15], atol=1e-6)
    # "<s> a a" is listed, although "a a" is not.
    assert_allclose(model.word_scores(["a", "a"]), [-0.3, -0.02, -0.25 - 0.7], atol=1e-6)
    assert model.score(["dog"]) == pytest.approx(-0.5 - 2 - 0.7)
    assert model.score([]) == pytest.approx(-0.5 - 0.7)


def test_nothing_carries_over_a_boundary(read):
    crossing = "-0.9\tcat a\n-0.001\t</s> <s>\t-3\n-0.001\t<s> <s>\t-3\n"
    model = read(ARPA.replace("2=4", "2=6").replace("-0.9\tcat a\n", crossing))
    scores = model.score_sequence(model.word_ids(["", "cat", "", "a"]))
    assert_allclose(scores.log10, [0, -1.1, -0.15, -0.3], atol=1e-6)


def test_without_unk_the_score_is_kenlms_and_the_checkers_stays_sane(read, tmp_path):
    read(ARPA.replace("1=5", "1=4").replace("-2\t<unk>\n", "")).to_arpa(tmp_path / "again.arpa")
    model = NgramModel.from_arpa(tmp_path / "again.arpa")
    assert model.score(["dog"]) == pytest.approx(-0.5 - 100 - 0.7)
    assert model.score_sequence(model.word_ids(["", "dog"])).log10[1] == pytest.approx(-0.5 - 0.7)


@pytest.mark.parametrize("order", [1, 3, 5])
@pytest.mark.parametrize("name", ["lm.arpa", "lm.arpa.gz"])
def test_a_written_model_scores_the_same(order, name, sentences, held_out, tmp_path, monkeypatch):
    monkeypatch.setattr(arpa_parser, "_BLOCK_SIZE", 1)
    model = NgramModel.from_sentences(sentences, order=order, min_counts=[1, 1, 1, 2, 2][:order])
    model.to_arpa(tmp_path / name)
    imported = NgramModel.from_arpa(tmp_path / name)
    assert imported.sizes == model.sizes
    for sentence in held_out + sentences[:20]:
        assert_allclose(imported.word_scores(sentence), model.word_scores(sentence), atol=1e-5)


@pytest.mark.parametrize("name", ["cmu.lm", "model.txt", "model", "model.jsonl"])
@pytest.mark.parametrize("lines", [35, 5000])
def test_any_name_and_a_long_preamble_give_the_same_model(name, lines, read, build, tmp_path):
    legend = "Beginning of data mark: \\data\\\nngram 1=nr\n\\1-grams:\nend of data mark: \\end\\\n"
    (tmp_path / name).write_text("## A line about the toolkit.\n" * lines + legend + ARPA)
    built = build(tmp_path / "out", tmp_path / name)
    assert built.stored.fingerprint == read(ARPA).stored.fingerprint


def test_words_that_look_like_marks_or_syntax_score_the_same_after_export(tmp_path):
    odd = ["<UNK>", "<unk>", "<Unk>", "<S>", "</S>", "\\data\\", "\\end\\", "-1.5", "#", "\ufeff"]
    odd += ["a\u00a0b", "\x0c", "\x85", "\u2028"]
    chance = random.Random(0)
    sentences = [chance.choices(odd, k=4) for _ in range(60)]
    model = NgramModel.from_sentences(sentences)
    model.to_arpa(tmp_path / "lm.arpa")
    imported = NgramModel.from_arpa(tmp_path / "lm.arpa")
    for sentence in [*sentences, ["<UNK>", "unseen", "<s>", "</s>"]]:
        assert_allclose(imported.word_scores(sentence), model.word_scores(sentence), atol=1e-5)


def test_a_compression_whose_module_is_missing_is_named(model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "lz4", None)
    with pytest.raises(SpacyHmmError, match=r"smart_open\[lz4\]"):
        model.to_arpa(tmp_path / "lm.arpa.lz4")
    assert not list(tmp_path.iterdir())


def test_writing_clears_what_a_killed_export_left(model, tmp_path):
    (tmp_path / ".saving-dead").mkdir()
    model.to_arpa(tmp_path / "lm.arpa")
    assert [path.name for path in tmp_path.iterdir()] == ["lm.arpa"]


def test_empty_orders_are_written_and_read(tmp_path):
    model = NgramModel.from_sentences([["nap"]], order=5)
    model.to_arpa(tmp_path / "lm.arpa.gz")
    assert b"ngram 5=0" in gzip.decompress((tmp_path / "lm.arpa.gz").read_bytes())
    imported = NgramModel.from_arpa(tmp_path / "lm.arpa.gz")
    assert imported.score(["nap", "nap"]) == pytest.approx(model.score(["nap", "nap"]), abs=1e-5)


def test_kenlm_scores_our_file_as_we_do(model, held_out, tmp_path):
    kenlm = pytest.importorskip("kenlm")
    model.to_arpa(tmp_path / "lm.arpa")
    theirs = kenlm.Model(str(tmp_path / "lm.arpa"))
    for sentence in held_out:
        expected = [score for score, _, _ in theirs.full_scores(" ".join(sentence))]
        assert_allclose(model.word_scores(sentence), expected, atol=1e-5)


def test_a_word_with_a_space_is_not_written(tmp_path):
    with pytest.raises(SpacyHmmError, match="'Hà Nội' holds white space"):
        NgramModel.from_sentences([["ở", "Hà Nội"]]).to_arpa(tmp_path / "lm.arpa")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "content",
    [
        ARPA.replace("\n", "\r\n"),
        ARPA.replace("\n", " \n\n"),
        ARPA.replace("\t", "  ").replace("=", " = "),
        ARPA.rstrip(),
        ARPA.replace("-99", "-inf").replace("<unk>", "<UNK>"),
        "# made by some tool\n\n" + ARPA,
        ARPA.encode("utf-8-sig"),
        ARPA.encode("utf-16"),
    ],
    ids=["crlf", "blank", "spaces", "no-last-newline", "other-tools", "comment", "bom", "utf-16"],
)
def test_other_ways_of_saving_give_the_same_model(content, read):
    assert read(content).stored.fingerprint == read(ARPA).stored.fingerprint


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("\\data\\", "hello", 1, "no ARPA file"),
        ("\\data\\", "iARPA\n\n\\data\\", 1, "compile-lm --text yes"),
        ("\\data\\", "\nqARPA 3 256 256 256\n\\data\\", 2, "compile-lm --text yes"),
        ("\\data\\\nngram 1=5", "a\nb\n\\data\\\nngram 2=5", 4, "ngram 1=COUNT"),
        ("ngram 2=4", "ngram 2=many", 3, "ngram 2=COUNT"),
        ("ngram 2=4", "ngram 2=5", 19, "announces 5 2-grams"),
        ("ngram 3=2\n", "ngram 3=2\nngram 4=0\nngram 5=0\nngram 6=0\n", 7, "limit is order 5"),
        ("-0.7\t</s>", "-0.7\tend", 7, "lack </s>"),
        ("-0.4\ta", "-0,4\ta", 10, "not a number"),
        ("-0.4\ta", "nan\ta", 10, "not a number"),
        ("-0.4\ta", "0.4\ta", 10, "above 0"),
        ("-0.4\ta", "-0.4\tcat", 11, "on line 10 already"),
        ("\\2-grams:", "\\3-grams:", 13, "expected .2-grams:"),
        ("a cat\t0.05", "a cat\t1e99", 15, "back-off is not a number"),
        ("-0.9\tcat a", "-0.9\tcat", 17, "2 words"),
        ("-0.9\tcat a", "-0.9\tcat dog", 17, "'dog' is not among"),
        ("-0.9\tcat a", "-0.9\ta cat", 17, "on line 15 already"),
        ("<s> a a", "a a a", 21, "not among the 2-grams"),
        ("<s> a a", "<s> a a\t-1", 21, "cannot have a back-off"),
        ("\n\\end\\\n", "", 21, "cut off"),
        ("\\end\\\n", "\\end\\\nmore\n", 24, "after the"),
    ],
)
def test_a_malformed_line_is_refused_with_its_number(old, new, line, cause, read):
    with pytest.raises(InputError, match=f"lm.arpa, line {line}: .*{cause}"):
        read(ARPA.replace(old, new))


@pytest.mark.parametrize("seed", range(3))
def test_damaged_files_are_refused_or_give_finite_scores(seed, read, mutate, fuzz_rounds):
    chance, refused = random.Random(seed), 0
    for _ in range(fuzz_rounds):
        try:
            model = read(mutate(ARPA.encode(), chance))
        except InputError:
            refused += 1
        else:
            assert math.isfinite(model.score(["a", "cat", "dog", "a"]))
            assert np.isfinite(model.trie.entries["value"]).all()
    assert 0 < refused < fuzz_rounds
