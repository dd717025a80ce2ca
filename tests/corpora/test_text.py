import bz2
import gzip
import lzma
import sys

import pytest

from spacy_hmm import InputError, text
from spacy_hmm.corpora.passages import read_texts
from spacy_hmm.corpora.shards import text_shards
from spacy_hmm.text import expand, read_blocks, read_lines

LINES = ["Zoë naps.", "", "猫 sleeps\u2028too"]
CLEAN = "\n".join(LINES) + "\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", CLEAN.encode()),
        ("a.txt", CLEAN.encode("utf-8-sig")),
        ("a.txt", CLEAN.encode("utf-16")),
        ("a.txt", ("\ufeff" + CLEAN).encode("utf-16-be")),
        ("a.txt", CLEAN.replace("\n", "\r\n").encode()),
        ("a.txt", CLEAN.replace("\n", "\r").encode()),
        ("a.txt", CLEAN[:-1].encode()),
        ("a.txt.gz", gzip.compress(CLEAN.encode("utf-16"))),
        ("a.txt.bz2", bz2.compress(CLEAN.encode())),
        ("A.TXT.XZ", lzma.compress(CLEAN.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("size", [1, 7, 1000])
def test_every_way_of_saving_gives_the_same_lines(tmp_path, name, data, size):
    (tmp_path / name).write_bytes(data)
    blocks = list(read_blocks(tmp_path / name, size))
    assert "".join(block for _, block in blocks) == CLEAN
    assert all(block.startswith(LINES[number - 1] + "\n") for number, block in blocks)


def test_another_encoding_is_refused_at_its_line_until_it_is_named(tmp_path):
    path = tmp_path / "old.txt"
    path.write_bytes(b"plain\n" * 30_000 + "café\n".encode("cp1252"))
    with pytest.raises(InputError, match=r"old\.txt, line 30001: .*--encoding"):
        list(read_lines(path))
    assert list(read_lines(path, encoding="cp1252"))[-1] == "café"


@pytest.mark.parametrize("encoding", ["klingon", "hex"])
def test_an_unknown_encoding_is_refused(tmp_path, encoding):
    (tmp_path / "a.txt").write_text("a")
    with pytest.raises(InputError, match="no text encoding"):
        list(read_lines(tmp_path / "a.txt", encoding=encoding))


@pytest.mark.parametrize(
    "data", [gzip.compress(CLEAN.encode())[:-9], CLEAN.encode()], ids=["cut", "plain"]
)
def test_a_damaged_archive_is_refused(tmp_path, data):
    (tmp_path / "a.gz").write_bytes(data)
    with pytest.raises(InputError, match="cut off, damaged or not compressed"):
        list(read_lines(tmp_path / "a.gz"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (
            b"mmap lm http://kheafield.com/code format version 5\n\0\0",
            "KenLM binary; give the ARPA",
        ),
        (b"PAR1\x15\x04\x15\xe0", "a Parquet file"),
        (b"PK\x03\x04\x14\0", "ZIP archive or an Office file"),
        (gzip.compress(b"text"), "compressed by gzip"),
        (lzma.compress(b"text"), "compressed by xz"),
        (b"\x93NUMPY\x01\0\0", "a binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_binary_file_is_named_for_what_it_is(tmp_path, data, cause):
    (tmp_path / "a.bin").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        list(read_lines(tmp_path / "a.bin"))


def test_a_large_file_of_carriage_returns_comes_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_LENGTH", 500)
    (tmp_path / "a.txt").write_bytes(b"Owls hoot.\r" * 99)
    blocks = [block for _, block in read_blocks(tmp_path / "a.txt", 30, keep_returns=True)]
    assert "".join(blocks) == "Owls hoot.\n" * 99
    assert max(map(len, blocks)) <= 60


def test_a_line_may_reach_the_limit_but_not_pass_it(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_LENGTH", 50)
    (tmp_path / "a.txt").write_text("a" * 50 + "\n" + "b" * 51 + "\n")
    lines = read_lines(tmp_path / "a.txt")
    assert next(lines) == "a" * 50
    with pytest.raises(InputError, match="line 2: the line is longer than 50"):
        next(lines)


def test_progress_adds_up_to_the_size_on_disk(tmp_path):
    path = tmp_path / "a.gz"
    path.write_bytes(gzip.compress(CLEAN.encode() * 10_000))
    steps = []
    list(read_blocks(path, progress=steps.append))
    assert sum(steps) == path.stat().st_size


def test_folders_expand_in_order_without_hidden_files(tmp_path):
    for name in ["b.txt", "a/z.txt", ".DS_Store", ".git/config"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert expand([tmp_path]) == [tmp_path / "a/z.txt", tmp_path / "b.txt"]


def test_missing_files_and_empty_folders_are_refused(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        expand([tmp_path / "absent"])
    with pytest.raises(InputError, match="holds no files"):
        expand([tmp_path])


def test_passages_come_from_plain_lines_and_json_fields(tmp_path):
    (tmp_path / "a.txt").write_text('One.\n  \n{"text": "braces"}\n')
    (tmp_path / "b.log").write_text('{"text": "Two\\nlines."}\n\n')
    assert list(read_texts([tmp_path])) == ["One.", '{"text": "braces"}', "Two\nlines."]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"body": "a"}', "no field 'text'; the fields are: 'body'"),
        ('{"text": null}', "must be a string, but is null"),
        ('{"text": "\\ud83d"}', "surrogate"),
        ('{"text": "a"', "not JSON"),
        ('["a"]', "one JSON object"),
        pytest.param("[" * 100_000, "not JSON", id="nested"),
    ],
)
def test_a_bad_json_line_is_refused_with_its_number(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_text('{"text": "fine"}\n' + line)
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        list(read_texts([tmp_path / "a.jsonl"]))


@pytest.mark.parametrize("name", ["a.jsonl", "export"])
def test_shards_hold_the_text_of_json_lines_under_any_name(tmp_path, name):
    (tmp_path / name).write_text("\n" * 70_000 + '{"id": 1, "text": "Owls hoot."}\n')
    assert "".join(text_shards([tmp_path / name], 100, None, None)).split() == ["Owls", "hoot."]


def test_a_missing_decompressor_is_named_as_pip_knows_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "lz4", None)
    (tmp_path / "a.txt.LZ4").write_bytes(b"\x04")
    with pytest.raises(InputError, match=r'pip install "smart_open\[lz4\]"'):
        list(read_lines(tmp_path / "a.txt.LZ4"))
