"""The plausibility model: whether sentences make sense. Arrays in, arrays out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import storage
from ..ngram.model import NgramModel
from ..ngram.vocabulary import UNKNOWN
from ..storage import Stored, pack_strings, require
from .arguments.finder import ARC, PENN_TAGS, Records, RoleFinder
from .evidence import SENTENCE, Tokens, score_sentences
from .faults import FAULT, blame
from .preferences.lexicon import ENTRY
from .preferences.model import Inputs, Preferences
from .scorer import SentenceScorer, default_scorer, read_scorer
from .spelling import SpellingModel, usual_trigrams

KIND = "checker"

_NO_ARCS, _NO_FAULTS = np.empty(0, ARC), np.empty(0, FAULT)
_NO_INPUTS = Inputs(np.empty((0, 0), np.float32), np.empty((0, 0), np.int32))


class PennText(NamedTuple):
    words: list[str]  # [row] normalised; row 0 is ""
    sequence: NDArray[np.int32]  # [position] the word's row, or BOUNDARY
    tags: NDArray[np.uint8] | None  # [position] indices into PENN_TAGS


class WordFeatures(NamedTuple):
    """What the tables say of each word [row]. For untagged text, the last three are zeros."""

    ids: NDArray[np.int32]  # in the n-gram model
    spellings: NDArray[np.uint8]
    common: NDArray[np.uint8]  # its number among the commonest words, or 0
    entries: Records  # in the lexicon
    word_classes: NDArray[np.uint8]  # for the role finder


class Analysis(NamedTuple):
    """All that was found in a batch."""

    sentences: Records  # of SENTENCE
    tokens: Tokens
    arcs: Records  # of ARC
    arc_inputs: Inputs
    scorer: SentenceScorer

    def faults(self, threshold: float) -> Records:
        """[fault] of FAULT, in order: at least one for each sentence below the threshold."""
        if min(self.sentences["plausibility"].tolist(), default=1) >= threshold:
            return _NO_FAULTS  # For a short Doc, calling the kernel costs more than running it.
        faults = np.empty(len(self.tokens.sequence), FAULT)
        count = blame(self.sentences, self.tokens, self.arcs, self.scorer, float(threshold), faults)
        return faults[:count]


class PlausibilityModel:
    """The checker's tables. Those that hold only n-grams cannot take tags."""

    def __init__(self, stored: Stored) -> None:
        require(stored.kind == KIND, f"they are {stored.kind} tables, not a checker's")
        self.stored = stored
        self.ngrams = NgramModel(stored.part("ngrams"))
        self._spelling = SpellingModel(stored.strings("letter_runs"))
        self.untagged_scorer = read_scorer(stored.part("untagged_scales"), tags=1)
        self.knows_roles = "preferences" in stored.parts
        if self.knows_roles:
            self.roles = RoleFinder(stored.part("roles"))
            self.preferences = Preferences(stored.part("preferences"))
            self.tagged_scorer = read_scorer(stored.part("tagged_scales"), tags=len(PENN_TAGS))

    @staticmethod
    def from_ngrams(ngrams: NgramModel) -> "PlausibilityModel":
        """A model of word order and spelling, in any language, with the default calibration."""
        arrays = {"letter_runs": pack_strings(usual_trigrams(ngrams))}
        parts = {"ngrams": ngrams.stored, "untagged_scales": default_scorer(ngrams.order).stored}
        return PlausibilityModel(Stored(KIND, {}, arrays, parts))

    def with_parts(self, **parts: Stored) -> "PlausibilityModel":
        return PlausibilityModel(replace(self.stored, parts={**self.stored.parts, **parts}))

    def with_scorer(self, scorer: SentenceScorer) -> "PlausibilityModel":
        name = "tagged_scales" if len(scorer.tag_weights) > 1 else "untagged_scales"
        return self.with_parts(**{name: scorer.stored})

    def featurize(self, words: Sequence[str], *, tagged: bool = True) -> WordFeatures:
        """The features of normalised words. Fewer are needed if no tags will be given."""
        ids = self.ngrams.word_ids(words)
        is_known = ids != UNKNOWN
        if tagged:
            entries, is_listed = self.preferences.lexicon.featurize(words)
            is_known, word_classes = is_known | is_listed, self.roles.featurize(words)
        else:
            entries, word_classes = np.zeros(len(words), ENTRY), np.zeros(len(words), np.uint8)
        common = entries["common_word"].astype(np.uint8)
        spellings = self._spelling.classify(words, is_known)
        return WordFeatures(ids, spellings, common, entries, word_classes)

    def predict(
        self, sequence: NDArray[np.int32], words: WordFeatures, tags: NDArray[np.uint8] | None
    ) -> Analysis:
        """Score each sentence. Tags are indices into PENN_TAGS; without them, n-grams decide."""
        scores = self.ngrams.trie.score(words.ids.take(sequence))
        ratios, bins = scores.log10 - scores.unigram_log10, np.zeros(len(sequence), np.uint8)
        if tags is None:
            scorer, tags, arcs, inputs = self.untagged_scorer, bins.copy(), _NO_ARCS, _NO_INPUTS
        else:
            scorer, arcs = self.tagged_scorer, self.roles.find(sequence, tags, words.word_classes)
            self.preferences.lexicon.resolve(arcs, sequence, words.entries, tags)
            inputs = self.preferences.score(arcs, tags, ratios)
        tokens = Tokens(sequence, tags, scores.log10, ratios, bins, words.spellings, words.common)
        sentences = np.empty(len(sequence), SENTENCE)
        count = score_sentences(tokens, arcs, scorer, sentences)
        return Analysis(sentences[:count], tokens, arcs, inputs, scorer)

    def analyse(self, text: PennText) -> Analysis:
        """`predict`, for text whose words have no features yet."""
        words = self.featurize(text.words, tagged=text.tags is not None)
        return self.predict(text.sequence, words, text.tags)


@cache
def load_bundled() -> PlausibilityModel:
    """The English tables that come with the package."""
    return PlausibilityModel(storage.load_bundled(KIND))
