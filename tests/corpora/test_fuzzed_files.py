"""Damaged files are read or refused with an InputError. FUZZ_ROUNDS sets how many are tried."""

import gzip
import os
import random

import pytest
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_hmm import InputError
from spacy_hmm.corpora.judgements import read_judgements
from spacy_hmm.corpora.passages import read_texts
from spacy_hmm.corpora.treebanks import read_treebank

ROUNDS = int(os.getenv("FUZZ_ROUNDS", "150"))
TRICKY = [*'\t\n\r ",;/|=_-.#019{[\\\0²', "\ufeff", "\\ud800", "1-2", "9" * 5000, "null"]
CONLLU = b"""# text = Sai do mar.
1\tSai\tsair\tVERB\tV\tMood=Imp\t0\troot\t_\t_
2-3\tdo\t_\t_\t_\t_\t_\t_\t_\t_
2\tde\tde\tADP\tP\t_\t4\tcase\t_\t_
3\to\to\tDET\tD\tGender=Masc|Number=Sing\t4\tdet\t_\t_
4\tmar\tmar\tNOUN\tN\t_\t1\tobl\t_\tSpaceAfter=No
4.1\tmar\t_\t_\t_\t_\t_\t_\t_\t_
5\t.\t.\tPUNCT\t.\t_\t1\tpunct\t_\t_

"""
DOCBIN = DocBin(docs=[Doc(Vocab(), ["a", "b"], tags=["D", "N"], morphs=["A=b", ""])]).to_bytes()


def treebank(path):
    docs = list(read_treebank(path, Vocab(), sentences_per_doc=2))
    return [(t.text, t.tag_, t.pos_, str(t.morph), t.head.i) for doc in docs for t in doc]


def passages(path):
    return [text.encode() for text in read_texts([path])]


SAMPLES = {
    "a.conllu": (treebank, CONLLU * 2),
    "slashes.txt": (treebank, b"the/D 1/2/CD owl/N\nit/P hoots/V ./.\n"),
    "columns.txt": (treebank, b"the\tD\nowl\tN\n\nit\tP\nhoots\tV\n"),
    "columns.csv": (treebank, b'word,tag,upos,feats\nowl,N,NOUN,A=b\n",",P,PUNCT,_\n'),
    "a.spacy": (treebank, DOCBIN),
    "labelled.csv": (read_judgements, b'text,label\n"Owls, hoot.",1\nSoup hoots.,no\n'),
    "pairs.tsv": (read_judgements, b'good\tbad\nOwls hoot.\t"Soup hoots."\n'),
    "labelled.jsonl": (read_judgements, b'{"text": "Owls hoot.", "label": true}\n' * 2),
    "passages.jsonl": (passages, b'{"text": "Owls hoot.", "id": 1}\n' * 2),
    "passages.txt.gz": (passages, gzip.compress(b"Owls hoot.\n" * 9, mtime=0)),
}


def damage(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(data) + 1)
        new = rng.choice(
            [b"", rng.randbytes(1), data[start // 2 :][:20], rng.choice(TRICKY).encode()]
        )
        data = data[:start] + new + data[start + rng.choice([0, 1, 1, 1, 5, len(data)]) :]
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, name):
    read, sample = SAMPLES[name]
    path, rng, refused = tmp_path / name, random.Random(name), 0
    for _ in range(ROUNDS):
        path.write_bytes(damage(sample, rng))
        try:
            list(read(path))
        except InputError as error:
            assert name in str(error)
            refused += 1
    print(f"{name}: {refused} of {ROUNDS} refused")
    assert refused > 0
