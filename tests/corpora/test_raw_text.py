import pytest
import spacy

from spacy_hmm.corpora.raw_text import RawTextSplitter
from spacy_hmm.pipeline.batch import read_words

LINES = [
    "“I can’t,” said Dr. Moss (aged 40). Then she left... and didn't return!",
    "",
    'He said "stop." "Why?" See https://example.org/a?b=1, or e-mail me :) ok',
    "  two  spaces,\ta tab and\u00a0a hard space; cafe\u0301 10km number root",
    "Vive en EE. UU. desde 1990. Bien.",
    "...",
]


def as_text(words, sequence):
    return [words[row] for row in sequence]


@pytest.mark.parametrize("lang", ["en", "es", "zh"])
@pytest.mark.parametrize("most_chunks", [1, 1000])
def test_tokens_and_sentences_are_those_of_a_pipeline(lang, most_chunks):
    nlp = spacy.blank(lang)
    split = RawTextSplitter(nlp.tokenizer, most_chunks)
    for lines in LINES[:3], LINES, [" "], LINES[::-1]:
        words, sequence = split("\n".join(lines))
        batch = read_words(list(nlp.pipe(lines)))
        assert as_text(words, sequence) == as_text(batch.features.words, batch.sequence)


@pytest.mark.parametrize("lang", ["en", "es"])
def test_a_chunk_past_the_longest_is_cut_so_that_time_stays_linear(lang):
    words, sequence = RawTextSplitter(spacy.blank(lang).tokenizer)(f"see {'z' * 2500} now")
    assert [len(word) for word in as_text(words, sequence) if word] == [3, 1000, 1000, 500, 3]


@pytest.mark.parametrize("lang", ["en", "es"])
def test_the_pipeline_keeps_none_of_the_words(lang):
    nlp = spacy.blank(lang)
    RawTextSplitter(nlp.tokenizer)("quokkas grin")
    assert "quokkas" not in nlp.vocab.strings
