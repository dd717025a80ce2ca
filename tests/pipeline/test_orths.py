import random

import pytest
from spacy.strings import hash_string

from spacy_hmm.pipeline.orths import hash_strings


@pytest.mark.parametrize("alphabet", ["abcdefg", "aé中😀 ", "a\0"])
def test_the_keys_are_those_of_spacy(alphabet):
    chance = random.Random(0)
    words = ["".join(chance.choices(alphabet, k=length % 30)) for length in range(200)]
    assert hash_strings(words).tolist() == list(map(hash_string, words))
