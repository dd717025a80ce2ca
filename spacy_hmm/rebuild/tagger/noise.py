"""Sentences as people also type them: in one letter case, and with emoji."""

import random

from ...hmm.labels import Label

Tagged = list[tuple[str, Label]]

_LOWER_SHARE, _UPPER_SHARE, _EMOJI_SHARE = 0.08, 0.07, 0.005
# The treebank's label for emoticons.
_EMOJI_LABEL = Label("NFP", "SYM")
_EMOJI = [chr(code) for code in [*range(0x1F300, 0x1F650), *range(0x2600, 0x27C0), 0xFE0F, 0x200D]]
# spaCy's tokenizer does not split these off a word in capitals.
_CLITICS = {"N'T", "'M", "'RE", "'VE", "'LL", "'D"}


def _in_capitals(sentence: Tagged, *, joins_clitics: bool) -> Tagged:
    shouted: Tagged = []
    for word, label in sentence:
        if joins_clitics and shouted and word.upper() in _CLITICS:
            shouted[-1] = (shouted[-1][0] + word.upper(), shouted[-1][1])
        else:
            shouted.append((word.upper(), label))
    return shouted


def _with_emoji(sentence: Tagged, chance: random.Random) -> Tagged:
    place = chance.choice([0, len(sentence), len(sentence), chance.randrange(len(sentence))])
    emoji = [(mark, _EMOJI_LABEL) for mark in chance.choices(_EMOJI, k=chance.randint(1, 2))]
    return sentence[:place] + emoji + sentence[place:]


def _retyped(sentence: Tagged, chance: random.Random) -> Tagged:
    draw = chance.random()
    if draw < _LOWER_SHARE:
        sentence = [(word.lower(), label) for word, label in sentence]
    elif draw < _LOWER_SHARE + _UPPER_SHARE:
        sentence = _in_capitals(sentence, joins_clitics=chance.random() < 0.5)
    return _with_emoji(sentence, chance) if chance.random() < _EMOJI_SHARE else sentence


def with_noise(sentences: list[Tagged]) -> list[Tagged]:
    chance = random.Random(0)
    return [_retyped(sentence, chance) for sentence in sentences]
