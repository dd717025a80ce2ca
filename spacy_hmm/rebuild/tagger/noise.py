"""Sentences as people also type them: in one letter case, with emoji, or other apostrophes."""

from random import Random

from .sentences import Sentence, Word

_LOWER_SHARE, _UPPER_SHARE, _EMOJI_SHARE = 0.08, 0.06, 0.005
_NO_STOP_SHARE, _NO_APOSTROPHE_SHARE, _ACUTE_SHARE = 0.05, 0.08, 0.04
# Of the sentences without a final stop, as the splitter runs those into the next.
_JOINED_SHARE = 0.15
_EMOJI = [chr(code) for code in [*range(0x1F300, 0x1F650), *range(0x2600, 0x27C0), 0xFE0F, 0x200D]]
_CLITICS = {"n't", "'s", "'m", "'re", "'ve", "'ll", "'d"}


def _with_clitics(sentence: Sentence, apostrophe: str, *, joined: bool) -> Sentence:
    """spaCy's tokenizer leaves some spellings on their host, which then keeps its own label."""
    typed: Sentence = []
    for word in sentence:
        if word.text.lower() in _CLITICS and typed:
            word = word.spelled(word.text.replace("'", apostrophe))
            if joined and (apostrophe or typed[-1].label.pos in ("PRON", "AUX", "VERB")):
                host = typed.pop()
                word = host.spelled(host.text + word.text)
        typed.append(word)
    return typed


def _with_emoji(sentence: Sentence, emoticon: Word, chance: Random) -> Sentence:
    place = chance.choice([0, len(sentence), len(sentence), chance.randrange(len(sentence))])
    emoji = map(emoticon.spelled, chance.choices(_EMOJI, k=chance.randint(1, 2)))
    return [*sentence[:place], *emoji, *sentence[place:]]


def _retyped(sentence: Sentence, emoticon: Word, chance: Random) -> Sentence:
    if len(sentence) > 1 and sentence[-1].label.tag == "." and chance.random() < _NO_STOP_SHARE:
        sentence = sentence[:-1]
    if (draw := chance.random()) < _NO_APOSTROPHE_SHARE + _ACUTE_SHARE:
        apostrophe = "" if draw < _NO_APOSTROPHE_SHARE else chance.choice("´´`")
        sentence = _with_clitics(sentence, apostrophe, joined=chance.random() < 0.4)
    if (draw := chance.random()) < _LOWER_SHARE:
        sentence = [word.spelled(word.text.lower()) for word in sentence]
    elif draw < _LOWER_SHARE + _UPPER_SHARE:
        sentence = _with_clitics(sentence, "'", joined=chance.random() < 0.5)
        sentence = [word.spelled(word.text.upper()) for word in sentence]
    return _with_emoji(sentence, emoticon, chance) if chance.random() < _EMOJI_SHARE else sentence


def with_noise(sentences: list[Sentence], emoticon: Word, chance: Random) -> list[Sentence]:
    """Shuffled and retyped. Emoji take the label of `emoticon`."""
    typed: list[Sentence] = []
    for sentence in chance.sample(sentences, len(sentences)):
        sentence = _retyped(sentence, emoticon, chance)
        if typed and typed[-1][-1].label.tag != "." and chance.random() < _JOINED_SHARE:
            sentence = typed.pop() + sentence
        typed.append(sentence)
    return typed
