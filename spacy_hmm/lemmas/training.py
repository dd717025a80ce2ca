"""Learns a lemmatizer's tables by counting."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from difflib import SequenceMatcher
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..hmm.labels import Label
from ..storage import Stored, pack_strings
from ..words import lower_case
from .affixes import UNCHANGED, Edit, learn_affix_rules
from .model import KIND, LemmaModel, groups_of, word_class_of
from .spelling import (
    ACRONYM,
    MIXED,
    NOT_LISTED,
    SHAPES,
    SPELLINGS,
    shape_of,
    shared_start,
    without_separators,
)

# Universal Dependencies gives such a word the lemma of the word that was meant.
_RESPELLED = re.compile(r"(^|\|)(Typo=Yes|Abbr=Yes|Style=)")
_IRREGULAR_USES = 0.5  # under 1, which tells them from the treebank's entries
_RARE_USES = 5
_LONGEST_ENDING = 2
_FUNCTION_WORDS = frozenset({"ADP", "AUX", "CCONJ", "PART", "PRON", "SCONJ"})
_SHORTEST_INNER_STEM = 3
_LONGEST_EDITED = 50
_FREQUENCY_POWER = 0.3
# A tag whose words nearly all are their own lemmas gets no rules: they would come from slips.
_LEAST_INFLECTED = 0.03
# Annotators often leave "india" as it is. The dictionary's spelling wins unless it is mostly wrong.
_DICTIONARY_BONUS = 2


class Entry(NamedTuple):
    word: str  # normalised, as is the lemma
    label: Label
    lemma: str


# How often each spelling of a lemma is used, by word class and by the lemma in lower case.
_Dictionary = dict[tuple[str, str], Counter[str]]


def train_lemmas(
    counts: Mapping[Entry, int],
    *,
    irregular: Iterable[Entry] = (),
    known_lemmas: Mapping[tuple[str, str], float] | None = None,
) -> LemmaModel:
    """Learn from how often each entry occurs in a treebank.

    irregular: more entries for the lexicon, which teach no rule.
    known_lemmas: more lemmas for the dictionary, by word class and spelling, with their uses.
    """
    counts = _without_patchy_tags(counts)
    regular = {entry: n for entry, n in sorted(counts.items()) if not _is_respelled(entry)}
    dictionary = _dictionary_of(regular)
    for (word_class, lemma), uses in (known_lemmas or {}).items():
        dictionary[word_class, lower_case(lemma)][lemma] += uses  # type: ignore[assignment]
    lexicon = dict.fromkeys(irregular, _IRREGULAR_USES) | regular
    lexicon |= _safe_respellings(counts, {lemma for _, lemma in dictionary})

    members: dict[Label, list[Entry]] = {Label(): []}
    for entry in regular:
        for group in groups_of(entry.label):
            members.setdefault(group, []).append(entry)
    edits = {entry: _edits(lower_case(entry.word), lower_case(entry.lemma)) for entry in regular}
    prefixes, suffixes = [], []
    for entries in members.values():
        found = [(lower_case(entry.word), *pair) for entry in entries if (pair := edits[entry])]
        prefixes.append(_if_inflected({(word[::-1], edit) for word, edit, _ in found}))
        suffixes.append(_if_inflected({(word, edit) for word, _, edit in found}))
    arrays: dict[str, NDArray[Any]] = {
        "groups": pack_strings(chain.from_iterable(members)),
        "group_sizes": np.array(list(map(len, members.values())), np.int32),
        "spellings": _learn_spellings(members, dictionary),
        **_lexicon_arrays(lexicon),
        **_dictionary_arrays(dictionary),
    }
    parts = {"suffixes": learn_affix_rules(suffixes), "prefixes": learn_affix_rules(prefixes)}
    return LemmaModel(Stored(KIND, {}, arrays, parts))


def fine_tune_lemmas(base: LemmaModel, counts: Mapping[Entry, int]) -> LemmaModel:
    """Learn from the entries of `base` too, but for the words and tags that `counts` has."""
    stored = base.stored
    rows = stored.array("entry_labels", np.int32).tolist()
    labels = map(base.labels.__getitem__, rows)
    entries = map(Entry, stored.strings("entry_words"), labels, stored.strings("entry_lemmas"))
    uses = np.square(stored.array("entry_weights", np.float32)).round(1).tolist()
    lexicon = dict(zip(entries, uses, strict=True))
    inherited = {entry: round(count) for entry, count in lexicon.items() if count >= 1}

    # What the dictionary has beyond those entries, which would otherwise count twice.
    counted = _dictionary_of([entry for entry in inherited if not _is_respelled(entry)])
    classes = np.repeat(stored.strings("classes"), np.diff(stored.array("class_starts", np.int32)))
    totals = stored.array("lemma_weights", np.float32) ** (1 / _FREQUENCY_POWER)
    known = {}
    for key, total in zip(
        zip(classes.tolist(), stored.strings("lemmas"), strict=True), totals.tolist(), strict=True
    ):
        rest = round(total - counted.get((key[0], lower_case(key[1])), Counter()).total(), 2)
        if rest > 0:
            known[key] = rest

    taken = {(entry.word, entry.label.tag or entry.label.pos) for entry in counts}
    kept = [
        entry
        for entry in lexicon
        if taken.isdisjoint((entry.word, field) for field in (*entry.label[:2], ""))
    ]
    return train_lemmas(
        {**{entry: inherited[entry] for entry in kept if entry in inherited}, **counts},
        irregular=[entry for entry in kept if entry not in inherited],
        known_lemmas=known,
    )


def _without_patchy_tags(counts: Mapping[Entry, int]) -> Mapping[Entry, int]:
    """Some treebanks have tags for a few of their texts only. The part of speech is then surer."""
    if sum(bool(entry.label.pos and not entry.label.tag) for entry in counts) <= len(counts) / 4:
        return counts
    merged: Counter[Entry] = Counter()
    for entry, count in counts.items():
        merged[entry._replace(label=entry.label._replace(tag=""))] += count
    return merged


def _dictionary_of(entries: Collection[Entry]) -> _Dictionary:
    """Only a tag's usual part of speech counts, or names would give "Rocky" as an adjective."""
    pairs = Counter(entry.label[:2] for entry in entries)
    usual = {tag: pos for (tag, pos), _ in reversed(pairs.most_common())}
    dictionary: _Dictionary = defaultdict(Counter)
    for _, label, lemma in entries:
        if not label.tag or label.pos == usual[label.tag]:
            dictionary[word_class_of(label), lower_case(lemma)][lemma] += 1
    return dictionary


def _if_inflected(pairs: set[tuple[str, Edit]]) -> set[tuple[str, Edit]]:
    changed = sum(edit != UNCHANGED for _, edit in pairs)
    return pairs if changed > _LEAST_INFLECTED * len(pairs) else set()


def _is_respelled(entry: Entry) -> bool:
    """Whether the lemma corrects a typo or spells out an abbreviation."""
    changed = lower_case(entry.word) != lower_case(entry.lemma)
    return changed and bool(_RESPELLED.search(entry.label.morph))


def _safe_respellings(counts: Mapping[Entry, int], lemmas: set[str]) -> dict[Entry, int]:
    """Those that no ordinary word could be taken for: "teh" and "nt", but not "loose" or "b"."""
    # By the word and the lemma that it stands for, or "" where it stands for itself.
    uses: Counter[tuple[str, str]] = Counter()
    for entry, count in counts.items():
        uses[lower_case(entry.word), entry.lemma if _is_respelled(entry) else ""] += count
    safe = {}
    for entry in filter(_is_respelled, counts):
        word = lower_case(entry.word)
        stems = (word[:end] for end in range(max(len(word) - _LONGEST_ENDING, 3), len(word) + 1))
        may_be_ordinary = not lemmas.isdisjoint(stems) or (
            len(word) <= 2 and entry.label.pos not in _FUNCTION_WORDS
        )
        if uses[word, entry.lemma] > max(uses[word, ""], _RARE_USES * may_be_ordinary):
            safe[entry] = counts[entry]
    return safe


def _edits(word: str, lemma: str) -> tuple[Edit, Edit] | None:
    """What changes at the start (reversed) and at the end. None if the two share no stem."""
    if max(len(word), len(lemma)) > _LONGEST_EDITED or without_separators(word) == lemma:
        return UNCHANGED, UNCHANGED
    start, lemma_start, size = 0, 0, shared_start(word, lemma)
    if size < _SHORTEST_INNER_STEM:
        inner = SequenceMatcher(None, word, lemma).find_longest_match()
        if inner.size >= _SHORTEST_INNER_STEM and not (size and inner.a == inner.b):
            start, lemma_start, size = inner
    if not size:
        return None
    front = Edit(start, lemma[:lemma_start][::-1])
    return front, Edit(len(word) - start - size, lemma[lemma_start + size :])


def _learn_spellings(members: Mapping[Label, list[Entry]], dictionary: _Dictionary) -> NDArray[Any]:
    """[group, shape of the word, shape of the listed lemma] the best of SPELLINGS."""
    trials = {}
    for entry in members[Label()]:
        word, label, lemma = entry
        lower = lower_case(lemma)
        # Without this entry, since the choice serves words that the lexicon lacks.
        others = dictionary.get((word_class_of(label), lower), Counter()) - Counter([lemma])
        listed = max(others, key=others.__getitem__, default="")
        found = word if without_separators(word) == lemma != word else lower
        right = [spell(word, found, listed) == lemma for spell in SPELLINGS]
        trials[entry] = shape_of(word), shape_of(listed), right
    hits = np.zeros((len(members), SHAPES, SHAPES, len(SPELLINGS)))
    for group, entries in enumerate(members.values()):
        if entries:
            shapes, listed_shapes, rights = zip(*map(trials.__getitem__, entries), strict=True)
            np.add.at(hits[group], (shapes, listed_shapes), rights)
    hits[..., 0] *= np.where(np.arange(SHAPES) == NOT_LISTED, 1, _DICTIONARY_BONUS)
    # Unlisted words such as "HTTP" and "iPod" are often tagged wrongly, so the tag has no say.
    hits[1:, [ACRONYM, MIXED], NOT_LISTED] = 0
    # Where a group has few words of a shape, all words together decide.
    overall = hits[0] / np.maximum(hits[0].max(axis=-1, keepdims=True), 1)
    return np.array((hits + 2 * overall).argmax(axis=-1), np.uint8)


def _lexicon_arrays(lexicon: Mapping[Entry, float]) -> dict[str, NDArray[Any]]:
    label_counts: Counter[Label] = Counter(entry.label for entry in sorted(lexicon))
    labels = {label: row for row, (label, _) in enumerate(label_counts.most_common())}
    entries = sorted(lexicon, key=lambda entry: (lower_case(entry.word), entry))
    sizes = Counter(lower_case(entry.word) for entry in entries)
    return {
        "labels": pack_strings(chain.from_iterable(labels)),
        "words": pack_strings(sizes),
        "word_starts": np.cumsum([0, *sizes.values()], dtype=np.int32),
        "entry_words": pack_strings(entry.word for entry in entries),
        "entry_labels": np.array([labels[entry.label] for entry in entries], np.int32),
        "entry_lemmas": pack_strings(entry.lemma for entry in entries),
        "entry_weights": np.sqrt([lexicon[entry] for entry in entries], dtype=np.float32),
    }


def _dictionary_arrays(dictionary: _Dictionary) -> dict[str, NDArray[Any]]:
    keys = sorted(dictionary)
    sizes = Counter(word_class for word_class, _ in keys)
    uses = np.array([dictionary[key].total() for key in keys], np.float32)
    return {
        "classes": pack_strings(sizes),
        "class_starts": np.cumsum([0, *sizes.values()], dtype=np.int32),
        "lemmas": pack_strings(dictionary[key].most_common(1)[0][0] for key in keys),
        "lemma_weights": uses**_FREQUENCY_POWER,
    }
