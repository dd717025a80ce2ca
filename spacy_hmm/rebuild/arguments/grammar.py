"""The English word classes and chunk grammar that a role finder is trained with.

They are compiled to tables and stored beside the weights, which mean nothing without them.
"""

import numpy as np
from numpy.typing import NDArray

from ...plausibility.arguments import chunks as chunk
from ...plausibility.arguments.finder import PENN_TAGS

WORD_CLASSES = {
    "": "",
    "be": "be am is are was were been being 'm 're m r",
    "'s": "'s s",
    "have": "have has had having 've ve 'd",
    "do": "do does did",
    "get": "get gets got gotten getting",
    "not": "not n't nt never cannot hardly",
    "no": "no neither nobody nothing none",
    "article": "a an the",
    "every": "every",
    "each": "each all last next",
    "nominative": "i he she we they",
    "accusative": "me him her us them",
    "reflexive": "myself yourself himself herself itself ourselves yourselves themselves",
    "it": "it",
    "you": "you u",
    "indefinite": "someone somebody something anyone anybody anything everyone everybody "
    "everything",
    "that": "that",
    "what": "what whatever whoever",
    "who": "who whom",
    "how": "how why",
    "but": "but",
    "of": "of",
    "by": "by",
    "to": "to",
    "for": "for",
    "with": "with without",
    "as": "as",
    "like": "like",
    "than": "than",
    "in": "in on at",
    "towards": "into onto from towards toward through across",
    "since": "since after before until till",
    "if": "if because although though unless whether while whereas so cause once",
    "including": "including regarding concerning according following based compared",
    "quantity": "lot lots couple plenty bunch dozens hundreds thousands millions kind kinds sort "
    "sorts",
    "today": "today yesterday tomorrow tonight",
    "time": "time times moment while way home bit",
    "period": "day days week weeks month months year years hour hours minute minutes",
    "date": "morning afternoon evening night weekend summer winter autumn monday tuesday "
    "wednesday thursday friday saturday sunday",
    "linking": "become becomes became becoming seem seems seemed remain remains remained appear "
    "appears appeared",
    "sensing": "look looks looked looking feel feels felt feeling sound sounds sounded taste "
    "tastes tasted smell smells smelled stay stays stayed",
    "saying": "say says said saying think thinks thought believe believes believed hope hopes "
    "hoped guess suppose wish wished mean means meant realize realized reply replied cried "
    "exclaimed wonder wondered",
    "knowing": "know knows knew known hear hears heard see sees saw seen find finds found "
    "understand understood remember remembered suggest suggests suggested",
    "giving": "give gives gave given giving send sends sent sending offer offers offered show "
    "shows showed teach teaches taught lend lent owe owed cost costs charge charged",
    "telling": "tell tells told telling ask asks asked asking allow allows allowed allowing "
    "force forced urge urged persuade persuaded convince convinced encourage encouraged "
    "advise advised invite invited enable enables",
    "making": "make makes made making let lets letting help helps helped keep keeps kept call "
    "calls called named consider considered",
    "wanting": "want wants wanted need needs needed try tries tried trying begin begins began "
    "begun start starts started continue continues continued decide decided refuse refused "
    "fail fails failed manage managed tend tends stop stopped expect expected able",
    "going": "go goes went gone going come comes came coming",
}

# A token's category is the first whose tags and word classes hold it; no classes means any.
_VERBS = "VB VBD VBG VBN VBP VBZ"
_NOUNS = "NN NNS NNP NNPS"
_CATEGORIES = [
    ("boundary", "", ""),
    ("not", "RB", "not"),
    ("adverb", "RB RBR RBS `` '' UH", ""),
    ("no", "DT", "no"),
    ("nobody", "NN", "no"),
    ("article", "DT", "article every"),
    ("article", "PRP$ WP$", ""),
    ("determiner", "DT PDT", ""),
    ("number", "CD $", ""),
    ("adjective", "JJ JJR JJS AFX", ""),
    ("pronoun", _NOUNS, "today indefinite"),
    ("pronoun", "PRP EX", ""),
    ("quantity", "NN NNS", "quantity"),
    ("noun", "NN NNS ADD FW GW", ""),
    ("name", "NNP NNPS", ""),
    ("possessive", "POS", ""),
    ("hyphen", "HYPH", ""),
    ("wh", "WDT WP", ""),
    ("to", "TO", ""),
    ("modal", "MD", ""),
    ("be", _VERBS, "be 's"),
    ("have", _VERBS, "have"),
    ("do", "VBD VBP VBZ VB", "do"),
    ("get", _VERBS, "get"),
    ("base", "VB VBP", ""),
    ("present", "VBZ", ""),
    ("past", "VBD", ""),
    ("gerund", "VBG", ""),
    ("participle", "VBN", ""),
    ("particle", "RP", ""),
    ("of", "IN", "of"),
    ("subordinator", "IN", "if that"),
    ("subordinator", "WRB", ""),
    ("preposition", "IN", ""),
    ("conjunction", "CC", ""),
    ("comma", ",", ""),
    ("stop", ". :", ""),
]
_CATEGORY_NAMES = [*dict.fromkeys(name for name, _, _ in _CATEGORIES), "other"]

_NOMINAL = {"noun": chunk.NOUNS, "name": chunk.NAME, "quantity": chunk.QUANTITY}
_VERBAL = {"be": chunk.BE, "have": chunk.HAVE, "do": chunk.DO, "get": chunk.GET}

# The chunk that each category starts, when it does not continue the one at hand.
_STARTS = {
    **_NOMINAL,
    **_VERBAL,
    **dict.fromkeys(["base", "present", "past", "gerund", "participle"], chunk.ACTIVE),
    "boundary": chunk.EDGE,
    "no": chunk.ARTICLE,
    "article": chunk.ARTICLE,
    "nobody": chunk.PRONOUN,
    "pronoun": chunk.PRONOUN,
    "determiner": chunk.DETERMINER,
    "number": chunk.NUMBER,
    "adjective": chunk.ADJECTIVES,
    "wh": chunk.WH_WORD,
    "to": chunk.TO,
    "modal": chunk.MODAL,
    "particle": chunk.PARTICLE,
    "of": chunk.OF,
    "subordinator": chunk.SUBORDINATOR,
    "preposition": chunk.PREPOSITION,
    "conjunction": chunk.CONJUNCTION,
    "comma": chunk.COMMA,
    "stop": chunk.STOP,
}

_AFTER_NOUN = {**_NOMINAL, "possessive": chunk.ARTICLE, "hyphen": chunk.HYPHENATED}
_BEFORE_NOUN = {**_AFTER_NOUN, "number": chunk.NUMBER, "adjective": chunk.MODIFIED}
_PARTICIPLES = dict.fromkeys(["gerund", "participle"], chunk.MODIFIED)
_BEFORE_INFINITIVE = {**_VERBAL, "base": chunk.ACTIVE}

# The categories that continue each chunk, and the state that they lead to.
_CONTINUES = {
    chunk.ARTICLE: {**_BEFORE_NOUN, **_PARTICIPLES},
    chunk.DETERMINER: {**_BEFORE_NOUN, "article": chunk.ARTICLE},
    chunk.NUMBER: _BEFORE_NOUN,
    chunk.MODIFIED: {
        **_BEFORE_NOUN,
        **_PARTICIPLES,
        **dict.fromkeys(["comma", "conjunction"], chunk.MODIFIED),
    },
    chunk.ADJECTIVES: {**_BEFORE_NOUN, "adjective": chunk.ADJECTIVES},
    chunk.HYPHENATED: {
        **_BEFORE_NOUN,
        **_PARTICIPLES,
        **dict.fromkeys(["preposition", "of", "particle", "base"], chunk.NOUNS),
    },
    chunk.NOUNS: _AFTER_NOUN,
    chunk.NAME: {**_AFTER_NOUN, "number": chunk.NAME},
    # In "a lot of apples", the apples are what counts.
    chunk.QUANTITY: {**_AFTER_NOUN, "of": chunk.DETERMINER},
    chunk.PRONOUN: {"possessive": chunk.ARTICLE},
    chunk.TO: _BEFORE_INFINITIVE,
    chunk.MODAL: _BEFORE_INFINITIVE,
    chunk.DO: _BEFORE_INFINITIVE,
    chunk.HAVE: {**_VERBAL, "participle": chunk.ACTIVE, "past": chunk.ACTIVE},
    chunk.BE: {
        **_VERBAL,
        "gerund": chunk.ACTIVE,
        "participle": chunk.PASSIVE,
        "past": chunk.PASSIVE,
    },
    chunk.GET: {"participle": chunk.PASSIVE},
}

_MOODS = {**dict.fromkeys(["not", "no", "nobody"], chunk.NEGATES), "modal": chunk.HEDGES}


def lexicon() -> dict[str, int]:
    """The class of each listed word, in lower case. Every other word has class 0."""
    classes: dict[str, int] = {}
    for word_class, words in enumerate(WORD_CLASSES.values()):
        for word in words.split():
            classes.setdefault(word, word_class)
    return classes


def category_table() -> NDArray[np.uint8]:
    """[tag, word class] the token's category."""
    class_names = list(WORD_CLASSES)
    table = np.full((len(PENN_TAGS), len(class_names)), _CATEGORY_NAMES.index("other"), np.uint8)
    for name, tags, classes in reversed(_CATEGORIES):
        columns = [class_names.index(each) for each in classes.split() or class_names]
        for tag in tags.split():
            table[PENN_TAGS.index(tag), columns] = _CATEGORY_NAMES.index(name)
    return table


def _move(state: int, category: str) -> tuple[int, int]:
    action = _MOODS.get(category, 0)
    if category in ("adverb", "not"):
        return state, action
    if category not in _CONTINUES.get(state, {}):
        action |= chunk.STARTS | chunk.HEADS
        action |= chunk.FOLLOWS_WITH_OF * (category == "of")
        action |= chunk.TENSELESS * (category in ("to", "base", "gerund", "participle"))
        return _STARTS.get(category, chunk.MARK), action
    closes = category in ("hyphen", "possessive", "of")
    action |= chunk.CLOSES_MODIFIERS * (closes or state == chunk.HYPHENATED)
    action |= chunk.HEADS * (not closes and category not in ("comma", "conjunction"))
    action |= chunk.COMPOUNDS * (state in _NOMINAL.values() and category in _NOMINAL)
    return _CONTINUES[state][category], action


def move_table() -> NDArray[np.int16]:
    """[state, category, 2] the next state and the action."""
    states = range(chunk.KIND_COUNT)
    return np.array(
        [[_move(state, name) for name in _CATEGORY_NAMES] for state in states], np.int16
    )
