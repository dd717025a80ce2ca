"""Judges whether sentences make sense: arrays in, arrays out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import storage
from ..errors import SpacyHmmError
from ..ngram.model import NgramModel
from ..ngram.vocabulary import UNKNOWN
from ..storage import Stored, pack_strings, require
from ..words import Rows
from . import spelling
from .arguments.finder import FLAGS, Links, Role, RoleFinder
from .evidence import Grounds, LinkEvidence
from .faults import REASONS, blame
from .preferences.lexicon import COMMON_WORD, HABITS
from .preferences.model import RARITY, Findings, Preferences
from .scorer import (
    COMMON,
    LINK_SCALE,
    LINKS,
    ORDER,
    SPELLED,
    SPELLING,
    Scales,
    Weighing,
    untagged_scales,
)

__all__ = ["REASONS", "Judge", "Verdicts", "load_bundled"]

KIND = "checker"

_NO_LINKS = Links(np.empty((0, FLAGS + 1), np.int32), np.empty(0, np.float32))
_NO_FINDINGS = Findings(*_NO_LINKS, *_NO_LINKS, _NO_LINKS.sureness)


class Verdicts(NamedTuple):
    plausibility: NDArray[np.float32]  # [sentence]
    surprisal: NDArray[np.float32]  # [position] in bits; at a BOUNDARY, that of the sentence's end
    faults: NDArray[np.int32]  # [fault, column] in order; `faults.py` names the columns


class Hearing(NamedTuple):
    """All that was found in a batch."""

    scales: Scales
    weighing: Weighing
    tags: NDArray[np.uint8]
    links: Links
    findings: Findings


class Judge:
    """The checker's tables. Its methods take a flat sequence, the rows from `describe`, and tags.

    Tags are indices into PENN_TAGS, one for each position. Without them, only n-grams are used.
    """

    def __init__(self, stored: Stored) -> None:
        require(stored.kind == KIND, f"they are {stored.kind} tables, not a checker's")
        self.stored = stored
        self.ngrams = NgramModel(stored.part("ngrams"))
        self._speller = spelling.Speller(stored.strings("letter_runs"))
        self.untagged_scales = Scales(stored.part("untagged_scales"), tagged=False)
        self.knows_roles = "preferences" in stored.parts
        if self.knows_roles:
            self.roles = RoleFinder(stored.part("roles"))
            self.preferences = Preferences(stored.part("preferences"))
            self.tagged_scales = Scales(stored.part("tagged_scales"), tagged=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Judge, (self.stored,)

    @staticmethod
    def from_ngrams(ngrams: NgramModel) -> "Judge":
        """A judge of word order and spelling, in any language, with the default calibration."""
        arrays = {"letter_runs": pack_strings(spelling.usual_letter_runs(ngrams))}
        parts = {"ngrams": ngrams.stored, "untagged_scales": untagged_scales(ngrams.order).stored}
        return Judge(Stored(KIND, {}, arrays, parts))

    def with_parts(self, **parts: Stored) -> "Judge":
        return Judge(replace(self.stored, parts={**self.stored.parts, **parts}))

    def describe(self, words: Sequence[str], *, tagged: bool = True) -> Rows:
        """What the tables say of each normalised word. Less is needed if no tags will be given."""
        ids = self.ngrams.word_ids(words)
        looks, is_known = np.zeros((len(words), 2), np.uint8), ids != UNKNOWN
        of_roles: Rows = ()
        if tagged and self.knows_roles:
            entries, is_listed = self.preferences.lexicon.describe(words)
            is_known |= is_listed
            looks[:, COMMON] = entries[:, COMMON_WORD]
            of_roles = entries, *self.roles.describe(words)
        looks[:, SPELLED] = self._speller.classify(words, is_known)
        return ids, looks, *of_roles

    def hear(
        self, sequence: NDArray[np.int32], rows: Rows, tags: NDArray[np.uint8] | None
    ) -> Hearing:
        scores = self.ngrams.trie.score(rows[0].take(sequence))
        gains = scores.log10 - scores.unigram_log10
        if tags is None:
            scales, tags = self.untagged_scales, np.zeros(len(sequence), np.uint8)
            links, findings = _NO_LINKS, _NO_FINDINGS
        elif self.knows_roles:
            scales, links = self.tagged_scales, self.roles.find(sequence, tags, rows[3])
            findings = self.preferences.examine(sequence, rows[2], tags, links, gains)
        else:
            raise SpacyHmmError('These tables hold only n-grams. Use method="ngram" with them.')
        weighing = scales.weigh(sequence, rows[1], tags, scores.log10, gains, links.table, findings)
        return Hearing(scales, weighing, tags, links, findings)

    def check(
        self,
        sequence: NDArray[np.int32],
        rows: Rows,
        tags: NDArray[np.uint8] | None,
        threshold: float,
    ) -> Verdicts:
        """Score each sentence, and find at least one fault in each that is below the threshold."""
        scales, weighing, tags, (links, _), findings = self.hear(sequence, rows, tags)
        found = blame(sequence, rows[1], tags, links, findings.odds, weighing, scales, threshold)
        return Verdicts(weighing.plausibility, weighing.surprisal, found)

    def explain(
        self, sequence: NDArray[np.int32], rows: Rows, tags: NDArray[np.uint8] | None
    ) -> list[Grounds]:
        """The evidence on each sentence."""
        hearing = self.hear(sequence, rows, tags)
        weighing = hearing.weighing
        ends = weighing.ends.tolist()
        alone = hearing.scales.plausibility(weighing.odds[:, :LINKS]).tolist()
        sentence_of_link = weighing.ends.searchsorted(hearing.links.dependent)
        firsts = sentence_of_link.searchsorted(np.arange(len(ends) + 1)).tolist()
        return [
            Grounds(
                start + 1,
                end,
                float(weighing.plausibility[sentence]),
                alone[sentence][ORDER],
                alone[sentence][SPELLING],
                tuple(
                    self._explain_link(hearing, sentence, link)
                    for link in range(firsts[sentence], firsts[sentence + 1])
                ),
            )
            for sentence, (start, end) in enumerate(zip([0, *ends], ends, strict=False))
        ]

    def _explain_link(self, hearing: Hearing, sentence: int, link: int) -> LinkEvidence:
        role, head, dependent, marker, _ = hearing.links.table[link].tolist()
        found = Role(role), head, dependent, marker, float(hearing.links.sureness[link])
        findings = hearing.findings
        slot, noun = findings.pairs[link]
        if not slot:
            return LinkEvidence(*found, None, 0, None, ())
        lexicon = self.preferences.lexicon
        odds = findings.odds[link] * hearing.weighing.odds[sentence, LINK_SCALE]
        return LinkEvidence(
            *found,
            float(hearing.scales.plausibility(odds)),
            round(1 / float(findings.clues[link, RARITY])) - 1,
            lexicon.kinds[lexicon.nouns[noun, :HABITS].argmax()],
            self.preferences.expected_kinds(slot),
        )


@cache
def load_bundled() -> Judge:
    """The English tables that come with the package."""
    return Judge(storage.load_bundled(KIND))
