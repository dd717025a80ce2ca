"""Kinds of sentence that running text has few of, made by rewriting tagged statements.

Each rewrite knows the labels of its result, so it costs the teacher nothing. One that does not
suit a sentence raises LookupError.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, takewhile
from random import Random
from typing import NamedTuple

from ...hmm.labels import Label
from .sentences import Sentence, Word

_PRESENT = "Mood=Ind|Number={}|Person=3|Tense=Pres|VerbForm=Fin"
_SINGULAR = Label("VBZ", "VERB", _PRESENT.format("Sing"))
_PLURAL = Label("VBP", "VERB", _PRESENT.format("Plur"))
_INFINITIVE = Label("VB", "VERB", "VerbForm=Inf")
_IMPERATIVE = Label("VB", "VERB", "Mood=Imp|VerbForm=Fin")
_NOUN, _NUMBER = Label("NN", "NOUN", "Number=Sing"), Label("CD", "NUM", "NumForm=Word|NumType=Card")
_ASKS = Label("WRB", "ADV", "PronType=Int")
_STOP, _BULLET = Label(".", "PUNCT", "_"), Label("NFP", "PUNCT", "_")

_ARTICLES, _AUXILIARIES = {"a", "an", "the"}, {"be", "have", "do"}
_NUMBERS = ["Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Ten", "Twenty", "Fifty"]
_NOMINAL = re.compile(r"NN.*|JJ.*|DT|PRP\$?|CD|POS|HYPH")
_CLAUSE_END = re.compile(r"[.,:]|W.*|MD|VB[DPZ]|-[LR]RB-|``|''")
_LONGEST_SUBJECT, _LONGEST_REST, _SHORT_SENTENCE = 9, 8, 12
# How often a verb gives way to one that is mostly a noun, so that only the context tells.
_DISGUISED_SHARE = 0.25


class _Statement(NamedTuple):
    subject: Sentence
    verb: str  # its base form
    is_plural: bool
    rest: Sentence


def _capitalised(word: Word) -> Word:
    return word.spelled(word.text[0].upper() + word.text[1:])


def _without_articles(words: Sentence) -> Sentence:
    return [word for word in words if word.text.lower() not in _ARTICLES]


def _noun_phrase(words: Sentence) -> Sentence:
    """The nouns, their modifiers and the prepositions with which a sentence starts."""
    return list(takewhile(lambda w: _NOMINAL.fullmatch(w.label.tag) or w.label.pos == "ADP", words))


class Rewriter:
    """`sure` has a word for each label, whose target is that label alone."""

    def __init__(
        self, sentences: list[Sentence], sure: Mapping[Label, Word], chance: Random
    ) -> None:
        self._sentences, self._sure, self._chance = sentences, sure, chance
        self._seen = Counter((word.text, word.label.tag) for words in sentences for word in words)
        self._rare_verbs = self._rare_uses("VB", ["NN", "JJ"])
        self._rare_nouns = self._rare_uses("NN", ["VB", "MD", "JJ"])

    def _rare_uses(self, tag: str, usual: list[str]) -> tuple[list[str], list[float]]:
        """The words that have the tag but mostly another, with cumulative weights."""
        others = {
            text: sum(self._seen[text, other] for other in usual)
            for (text, its_tag), count in self._seen.items()
            if its_tag == tag and count > 2 and text.islower()
        }
        rare = {
            w: n**0.6 for w, n in others.items() if n > self._seen[w, tag] and w not in _AUXILIARIES
        }
        return list(rare), list(accumulate(rare.values()))

    def _draw(self, uses: tuple[list[str], list[float]]) -> str:
        return self._chance.choices(uses[0], cum_weights=uses[1])[0]

    def _happens(self, share: float) -> bool:
        return self._chance.random() < share

    def _word(self, text: str, label: Label) -> Word:
        return self._sure[label].spelled(text)

    def _base_form(self, verb: Word) -> str:
        text = verb.text.lower()
        stems = [text] if verb.label.tag in ("VB", "VBP") else []
        if text.endswith(("s", "ed")):
            doubled = text[-3:-2] == text[-4:-3]
            stems += [text[:-1], text[:-2], text[:-3] + "y", text[:-3] * doubled]
        base = max(stems, key=lambda stem: self._seen[stem, "VB"], default="")
        if not self._seen[base, "VB"] or base in _AUXILIARIES:
            raise LookupError
        return self._draw(self._rare_verbs) if self._happens(_DISGUISED_SHARE) else base

    def _present(self, statement: _Statement) -> Word:
        if statement.is_plural:
            return self._word(statement.verb, _PLURAL)
        stem = re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"([sxzo]|[cs]h)$", r"\1e", statement.verb))
        return self._word(stem + "s", _SINGULAR)

    def _complement(self, words: Sentence, *, may_drop: bool = False) -> Sentence:
        """What follows a verb, as far as the end of its clause or of one of its noun phrases."""
        if may_drop and words[0].label.pos in ("ADP", "ADV") and self._happens(0.4):
            return []
        tags = [*(word.label.tag for word in words), "."]
        end = next(i for i, tag in enumerate(tags) if _CLAUSE_END.fullmatch(tag))
        cuts = [end] if tags[end] in ".," else []
        cuts += [i for i in range(1, end) if tags[i - 1][:2] == "NN" and tags[i] in ("IN", "TO")]
        return words[: self._chance.choice([cut for cut in cuts if cut <= _LONGEST_REST])]

    def _statement(self, words: Sentence) -> _Statement:
        subject = _noun_phrase(words)
        verb = words[len(subject)]
        if not 0 < len(subject) <= _LONGEST_SUBJECT or subject[0].label.pos == "ADP":
            raise LookupError
        rest, morph = words[len(subject) + 1 :], verb.label.morph
        if verb.label.tag == "MD" and rest[0].label == _INFINITIVE:
            # A modal does not show its subject's number, but the first noun does.
            noun = [word for word in subject if word.label.pos in ("NOUN", "PROPN", "ADP")]
            head = list(takewhile(lambda word: word.label.pos != "ADP", noun))[-1]
            verb, rest, morph = rest[0], rest[1:], head.label.morph
        elif verb.label.pos != "VERB" or "Person=3" not in morph:
            raise LookupError
        return _Statement(subject, self._base_form(verb), "Number=Plur" in morph, rest)

    def _title(self, words: Sentence) -> Sentence:
        """With capitals on the first word only, on all, or on all but the small ones."""
        first, *others = _without_articles(words) or words
        if self._happens(0.75):
            small = ("ADP", "CCONJ", "PART") if self._happens(0.6) else ()
            others = [word if word.label.pos in small else _capitalised(word) for word in others]
        return [_capitalised(first), *others]

    def _command(self, words: Sentence) -> Sentence:
        verbs = [i for i, word in enumerate(words) if word.label in (_INFINITIVE, _IMPERATIVE)]
        start = self._chance.choice(verbs)
        verb = self._word(self._base_form(words[start]), _IMPERATIVE)
        rest = self._complement(words[start + 1 :])
        if verb.text != words[start].text.lower() and not rest:
            raise LookupError
        if self._happens(0.6):
            rest = _without_articles(rest)
        if self._happens(0.25):
            return [verb, *rest]
        bullet = [self._word(self._chance.choice("--*•"), _BULLET)] * self._happens(0.15)
        return [*bullet, _capitalised(verb), *rest, *[self._word(".", _STOP)] * self._happens(0.7)]

    def _question(self, words: Sentence) -> Sentence:
        subject, verb, is_plural, rest = self._statement(words)
        if subject[0].label.pos != "PROPN":
            subject[0] = subject[0].spelled(subject[0].text.lower())
        label = (_PLURAL if is_plural else _SINGULAR)._replace(pos="AUX")
        opening = [self._word("do" if is_plural else "does", label)]
        if self._happens(0.3):
            opening = [self._word("did", Label("VBD", "AUX", label.morph.replace("Pres", "Past")))]
        if self._happens(0.35):
            opening.insert(
                0, self._word(self._chance.choice(["why", "how", "when", "where"]), _ASKS)
            )
        opening[0], rest = _capitalised(opening[0]), self._complement(rest, may_drop=True)
        return [*opening, *subject, self._word(verb, _INFINITIVE), *rest, self._word("?", _STOP)]

    def _present_tense(self, words: Sentence) -> Sentence:
        statement = self._statement(words)
        subject, rest = statement.subject, self._complement(statement.rest, may_drop=True)
        if statement.is_plural and self._happens(0.08):
            subject = [self._word(self._chance.choice(_NUMBERS), _NUMBER)]
        return [*subject, self._present(statement), *rest, self._word(".", _STOP)]

    def _headline(self, words: Sentence) -> Sentence:
        statement = self._statement(words)
        if statement.subject[0].label.pos == "PRON":
            raise LookupError
        rest = self._complement(statement.rest)
        return self._title([*statement.subject, self._present(statement), *rest])

    def _heading(self, words: Sentence) -> Sentence:
        """A bare noun phrase, so that not every title is taken to have a verb."""
        starts = [i for i, word in enumerate(words) if word.label.pos == "DET"]
        phrase = _noun_phrase(words[self._chance.choice([0, *starts]) :])
        if not 2 < len(phrase) <= _LONGEST_REST:
            raise LookupError
        if not (phrase[0].label.pos in ("DET", "ADJ", "NOUN") and phrase[-1].label.pos == "NOUN"):
            raise LookupError
        return self._title(phrase)

    def _caption(self, words: Sentence) -> Sentence:
        subject = _noun_phrase(words)
        auxiliary, verb = words[len(subject)], words[len(subject) + 1]
        if (auxiliary.label.pos, verb.label.tag, subject[-1].label.pos) != ("AUX", "VBG", "NOUN"):
            raise LookupError
        rest = self._complement(words[len(subject) + 2 :], may_drop=True)
        return [*subject, verb, *rest, *[self._word(".", _STOP)] * self._happens(0.5)]

    def _rare_noun(self, words: Sentence) -> Sentence:
        """A noun after a determiner gives way to a word that is mostly something else."""
        tags = (
            [word.label.tag for word in words[:_SHORT_SENTENCE]]
            if len(words) <= _SHORT_SENTENCE
            else []
        )
        places = [
            i
            for i in range(1, len(tags))
            if words[i].label == _NOUN and {"DT", "PRP$"} & {*tags[max(i - 2, 0) : i]}
        ]
        place = self._chance.choice(places)
        return [
            *words[:place],
            self._word(self._draw(self._rare_nouns), _NOUN),
            *words[place + 1 :],
        ]

    def _marginal_modal(self, words: Sentence) -> Sentence:
        """Before "not", "need" and "dare" are modals too."""
        places = [i for i, word in enumerate(words[1:-1], 1) if word.label.tag == "MD"]
        place = self._chance.choice(
            [i for i in places if words[i + 1].text in ("not", "never", "only")]
        )
        modal = words[place].spelled(self._chance.choice(["need", "need", "dare"]))
        return [*words[:place], modal, *words[place + 1 :]]

    def __iter__(self) -> Iterator[Sentence]:
        """A new sample each time."""
        shares = {
            self._command: 0.2,
            self._question: 0.4,
            self._present_tense: 0.7,
            self._headline: 0.7,
            self._heading: 0.3,
            self._caption: 0.8,
            self._rare_noun: 0.15,
            self._marginal_modal: 0.08,
        }
        for words in self._sentences:
            for rewrite, share in shares.items():
                if self._happens(share):
                    with suppress(LookupError):
                        yield rewrite(words)
