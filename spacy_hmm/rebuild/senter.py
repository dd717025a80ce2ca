"""The bundled sentence splitter. See docs/rebuilding.md."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import spacy
from numpy.typing import NDArray
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..corpora.treebanks import read_treebank
from ..pipeline.senter import running_text, training_text
from ..sentences.gaps import (
    ABBREVIATED,
    CONTINUED,
    ENCLOSED,
    EXCLAIMED,
    FULL_STOP,
    UNMARKED,
    Text,
    open_gaps,
)
from ..sentences.model import Splitter
from ..sentences.training import Samples, fit_weights, samples_of
from ..sentences.traits import (
    BEFORE_LOWER,
    BEFORE_NUMBER,
    BEFORE_OPENER,
    CAPITALISED,
    CAPITALS,
    COLON,
    COMMA,
    INITIAL,
    LABEL,
    LOWER,
    NUMBER,
    OPENER,
    PERIOD,
    QUOTE,
    STOP,
    WORD,
    spelling_traits,
)
from ..sentences.usage import learn_usage
from ..text import read_lines
from ..tokenizer.quick import use_quick_tokenizer
from .inputs import Inputs

# Millions of words to take from each file, evenly spread. All are edited prose, where a sentence
# ends with a stop and the next starts with a capital.
_CORPUS = {"enwiki-01": 10.0, "simplewiki": 2.0, "recipes": 0.1}
_FICTION = {"fiction-01": 1.5, "fiction-02": 1.5, "storybooks": 0.2}
_DOCUMENTS = {
    **dict.fromkeys(("oanc-biomed", "oanc-slate", "court-opinions"), 2.0),
    **dict.fromkeys(("congress-press", "senate-press", "opensource-com", "oanc-government"), 0.7),
    **dict.fromkeys(("oanc-travel", "whitehouse-briefings", "medquad", "python-peps"), 0.5),
    **dict.fromkeys(("openstax-biology", "openstax-business", "openstax-physics"), 0.5),
    **dict.fromkeys(("openstax-society", "sourcegraph-handbook", "recipes-baking"), 0.5),
}
_LEAST_COUNT = 5
_LONGEST_HEADING = 15  # tokens
_LONGEST_ABBREVIATION = 7  # characters
_STRONG_OPENER = OPENER + 3
# The shares of the prose's gaps to learn from. More would drown the treebank's informal text.
_COMMON_SHARE, _RARE_SHARE = 0.05, 0.12
_CAPITALS_SHARE = 0.001
_SURE = 2.5  # nats of prior


def _lines(path: Path, millions: float) -> list[str]:
    lines = [line for line in read_lines(path) if line.strip()]
    step = max(sum(line.count(" ") + 1 for line in lines) / (millions * 1e6), 1)
    return [lines[int(i)] for i in np.arange(0, len(lines), step)]


def _plain_docs(inputs: Inputs, nlp: Language) -> Iterator[Doc]:
    sizes = {inputs.corpus(name): size for name, size in (_CORPUS | _FICTION).items()}
    sizes |= {inputs.documents(name): size for name, size in _DOCUMENTS.items()}
    for path, size in sizes.items():
        yield from map(nlp.make_doc, _lines(path, size))


def _treebank_samples(examples: Iterable[Example], splitter: Splitter) -> Samples:
    text, is_start = running_text(examples)
    splitter.with_usage(text.traits)
    return samples_of(text, is_start)


def _starts(text: Text, splitter: Splitter) -> NDArray[np.bool_]:
    starts = np.zeros(len(text.rows), np.int8)
    splitter.split(text, starts)
    return starts > 0


def _sure_samples(text: Text, splitter: Splitter, random: np.random.Generator) -> Samples:
    """Gaps that edited prose settles by itself. They show names, titles and abbreviations."""
    gaps, roles = open_gaps(text), text.traits["role"][text.rows]
    ending, follower = gaps["ending"], gaps["follower"]
    left, right = (text.traits[text.rows[gaps[side]]] for side in ("left", "right"))
    has_period = (ending == ABBREVIATED) | (ending == FULL_STOP)
    is_abbreviation = (left["abbreviates"] >= 3) | (left["ends"] > OPENER) | (left["ends"] == 0)
    is_abbreviation &= left["length"] <= _LONGEST_ABBREVIATION
    is_abbreviation &= has_period & (left["case"] != LABEL) & (left["case"] != NUMBER)
    runs_on = is_abbreviation & np.isin(follower, (BEFORE_LOWER, BEFORE_NUMBER))
    runs_on |= (ending >= EXCLAIMED) & (follower == BEFORE_LOWER)
    is_opened = (ending == ABBREVIATED) & (right["opens"] >= _STRONG_OPENER)

    is_rare = (ending > CONTINUED) & ((ending != FULL_STOP) | is_abbreviation)
    is_rare |= (ending == UNMARKED) & (roles[gaps["left"] + 1] == COLON)
    ends = text.doc_starts[1:]
    is_heading = (np.diff(text.doc_starts) <= _LONGEST_HEADING) & (roles[ends - 1] == WORD)
    is_rare |= is_heading[np.searchsorted(ends, gaps["left"], "right")]
    shares = np.where(is_rare, _RARE_SHARE, _COMMON_SHARE)
    shares[is_opened | runs_on & (ending == FULL_STOP)] = 0.3
    shares[runs_on & (ending == FULL_STOP) & (follower == BEFORE_LOWER)] = 1
    is_question = roles[gaps["left"] + 1] == STOP
    shares[(ending == ENCLOSED) & is_question] = 0  # These are left to `_quoted_questions`.
    chosen = random.random(len(gaps)) < shares

    starts = _starts(text, splitter)
    starts[gaps["cut"][runs_on]] = False
    samples = samples_of(text, starts, gaps[chosen])
    is_sure = (np.abs(samples.priors) >= _SURE) | (runs_on | is_opened)[chosen]
    return Samples(*(column[is_sure] for column in samples))


def _quoted_questions(text: Text, splitter: Splitter, random: np.random.Generator) -> Samples:
    """Turn '"Go," Ann said' and '"Go." Ann left' into questions, which hide the difference."""
    roles = text.traits["role"][text.rows]
    ends_speech = np.isin(roles, (COMMA, PERIOD)) & (np.roll(roles, -1) == QUOTE) & ~text.spaces
    ends_speech &= random.random(len(roles)) < 0.5
    marks = len(text.traits) + random.integers(2, size=len(roles), dtype=np.int32)
    traits = np.concatenate([text.traits, spelling_traits(["?", "!"])])
    changed = text._replace(traits=traits, rows=np.where(ends_speech, marks, text.rows))
    gaps = open_gaps(changed)
    return samples_of(changed, _starts(text, splitter), gaps[ends_speech[gaps["left"] + 1]])


def _recased(text: Text, tokens: NDArray[np.integer], case: int, splitter: Splitter) -> Text:
    words = text.traits[text.rows[tokens]]
    words["shape"] -= words["case"]
    words["case"] = np.where((words["length"] == 1) & (case != LOWER), INITIAL, case)
    words["shape"] += words["case"]
    rows = text.rows.copy()
    rows[tokens] = len(text.traits) + np.arange(len(tokens))
    traits = np.concatenate([text.traits, splitter.with_usage(words)])
    return text._replace(traits=traits, rows=rows)


def _lower_case_starts(text: Text, splitter: Splitter, random: np.random.Generator) -> Samples:
    """Start some sentences in lower case, so that only an abbreviation excuses a period there."""
    gaps = open_gaps(text)
    is_plain = text.traits["abbreviates"][text.rows[gaps["left"]]] == 0
    is_plain &= (gaps["ending"] == FULL_STOP) & (gaps["follower"] == BEFORE_OPENER)
    firsts = gaps["right"][is_plain & (random.random(len(gaps)) < 0.002)]
    changed = _recased(text, firsts, LOWER, splitter)
    gaps = open_gaps(changed)
    return samples_of(changed, _starts(text, splitter), gaps[np.isin(gaps["right"], firsts)])


def _capitals(
    text: Text, case: int, shortest: int, splitter: Splitter, random: np.random.Generator
) -> Samples:
    """Put some paragraphs in Title Case or in capitals, but for words below `shortest` letters."""
    lengths = np.diff(text.doc_starts)
    is_chosen = np.repeat(random.random(len(lengths)) < _CAPITALS_SHARE, lengths)
    changes = np.isin(text.traits["case"], (LOWER, CAPITALISED))
    changes &= text.traits["length"] >= shortest
    changed = _recased(text, np.flatnonzero(is_chosen & changes[text.rows]), case, splitter)
    gaps = open_gaps(changed)
    return samples_of(changed, _starts(text, splitter), gaps[is_chosen[gaps["left"]]])


def build_senter(inputs: Inputs) -> Splitter:
    nlp, random = spacy.blank("en"), np.random.default_rng(0)
    use_quick_tokenizer(nlp)
    plain = training_text(_plain_docs(inputs, nlp))
    rules = Splitter.from_arrays(*learn_usage(plain, _LEAST_COUNT), Splitter.untrained().weights)
    rules.with_usage(plain.traits)
    gold = list(read_treebank(inputs.treebank("train"), nlp.vocab, sentences_per_doc=10))
    parts = [
        _treebank_samples((Example(doc, doc) for doc in gold), rules),
        _treebank_samples((Example(nlp.make_doc(doc.text), doc) for doc in gold), rules),
        _sure_samples(plain, rules, random),
        _quoted_questions(plain, rules, random),
        _lower_case_starts(plain, rules, random),
        _capitals(plain, CAPITALISED, 1, rules, random),
        _capitals(plain, CAPITALISED, 4, rules, random),
        _capitals(plain, CAPITALS, 1, rules, random),
    ]
    return fit_weights(Samples(*map(np.concatenate, zip(*parts, strict=True))), rules)
