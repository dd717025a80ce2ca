import os

import numpy as np
import pytest

from spacy_hmm import NgramModel


def _zipf_sentences(seed, count, words):
    random = np.random.default_rng(seed)
    weights = 1 / np.arange(1, words + 1) ** 1.2
    tokens = random.choice(words, 9 * count, p=weights / weights.sum()).reshape(count, 9)
    lengths = random.integers(1, 10, count)
    return [[f"w{word}" for word in row[:n]] for row, n in zip(tokens, lengths, strict=True)]


@pytest.fixture(scope="session")
def sentences():
    return _zipf_sentences(0, 800, 600)


@pytest.fixture(scope="session")
def held_out():
    """Some of these words are unknown."""
    return _zipf_sentences(1, 40, 900)


@pytest.fixture(scope="session")
def model(sentences):
    return NgramModel.from_sentences(sentences)


@pytest.fixture
def corpus(tmp_path, sentences):
    path = tmp_path / "corpus.txt"
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))
    return path


@pytest.fixture(scope="session")
def assert_proper():
    """Check that the probabilities of all words, </s> and <unk> sum to 1 after each context."""

    def check(model, sentences):
        size = len(model.vocabulary)
        for sentence in sentences:
            for length in range(len(sentence) + 1):
                context = model.word_ids(["", *sentence[:length]])
                ids = np.column_stack([np.tile(context, (size, 1)), np.arange(size)])
                log10 = model.score_sequence(ids.ravel()).log10.reshape(ids.shape)[:, -1]
                assert (10 ** log10.astype(float)).sum() == pytest.approx(1, abs=1e-5)

    return check


@pytest.fixture(scope="session")
def build():
    """Run `spacy-hmm build-ngrams` in this process, and load what it wrote."""
    from spacy_hmm.cli.app import app

    def run(output, *arguments):
        arguments = ["build-ngrams", "-o", output, *arguments]
        app([str(argument) for argument in arguments], standalone_mode=False)
        return NgramModel.from_disk(output) if output.is_dir() else NgramModel.from_arpa(output)

    return run


@pytest.fixture(scope="session")
def fuzz_rounds():
    return int(os.environ.get("FUZZ_ROUNDS", "100"))


@pytest.fixture(scope="session")
def mutate():
    """Damage a file's bytes in one to three places."""
    pieces = [b"", b"\n", b"\t", b" ", b"\0", b"\xff", b"\\", b",", b"-", b".", b"e", b"9" * 400]
    pieces += [b"0", b"1", b"<s>", b"</s>", b"<unk>", b"inf", b"_NOUN", "é".encode()]

    def damage(data, chance):
        for _ in range(chance.randint(1, 3)):
            at, source = chance.randrange(len(data)), chance.randrange(len(data))
            piece = chance.choice([*pieces, data[source : source + 20]])
            data = data[:at] + piece + data[at + chance.choice([0, 0, 1, 1, 3, 12]) :]
        return data

    return damage
