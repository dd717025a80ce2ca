"""Finding our components in a pipeline, and loading a pipeline for one of them."""

from typing import Any

import spacy
from spacy.language import Language

from .errors import SpacyHmmError
from .text import MAX_LINE_LENGTH
from .tokenizer.quick import LONGEST_CHUNK, use_quick_tokenizer

SENTER, TAGGER = "hmm_senter", "hmm_tagger"
LEMMATIZER, CHECKER = "hmm_lemmatizer", "semantic_checker"


def component_names(nlp: Language, *factories: str) -> list[str]:
    """The active components that these factories made, under whatever names."""
    return [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory in factories]


def last_component(nlp: Language, factory: str) -> Any:
    """The one whose annotations stand, or None."""
    names = component_names(nlp, factory)
    return nlp.get_pipe(names[-1]) if names else None


def load_pipeline(
    model: str | None,
    *factories: str,
    lemmas: bool = False,
    method: str | None = None,
    threshold: float | None = None,
) -> Language:
    """A saved or installed pipeline that has one of `factories`, or else the bundled one.

    It gets the quick tokenizer, and its checker takes `method` and `threshold` if given. Of our
    components, only those run that `factories` and `lemmas` need.
    """
    if model is None:
        nlp = spacy.load("spacy_hmm", exclude=[] if CHECKER in factories else [CHECKER])
    else:
        nlp = _load(model)
    if not component_names(nlp, *factories):
        raise SpacyHmmError(
            f"The pipeline {model} has no {' or '.join(factories)}; its components are: "
            f"{', '.join(nlp.pipe_names) or 'none'}. Add one with nlp.add_pipe and save the "
            "pipeline, or leave --model out to use the bundled English tables."
        )
    use_quick_tokenizer(nlp, longest_chunk=LONGEST_CHUNK)
    checkers: list[Any] = list(map(nlp.get_pipe, component_names(nlp, CHECKER)))
    for checker in checkers:
        if method is not None:
            checker.method = method
        if threshold is not None:
            checker.threshold = threshold
    idle = [] if CHECKER in factories else [CHECKER]
    # Other people's components may read any annotation, and need spaCy's limit on length.
    if nlp.pipe_names == component_names(nlp, SENTER, TAGGER, LEMMATIZER, CHECKER):
        nlp.max_length = MAX_LINE_LENGTH
        if not lemmas:
            idle.append(LEMMATIZER)
        if TAGGER not in factories and all(checker.method != "full" for checker in checkers):
            idle.append(TAGGER)
    for name in component_names(nlp, *idle):
        nlp.disable_pipe(name)
    return nlp


def _load(model: str) -> Language:
    try:
        return spacy.load(model)
    except SpacyHmmError:
        raise
    except (OSError, ValueError, KeyError, ImportError) as error:
        raise SpacyHmmError(
            f"The pipeline {model} cannot be loaded. --model takes the folder of a saved pipeline, "
            f"such as training/model-best, or an installed one's name. spaCy says: {error}"
        ) from None
