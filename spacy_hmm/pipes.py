"""Finding our components in a pipeline, and loading a pipeline for one of them."""

from typing import Any

import spacy
from spacy.language import Language

from .errors import SpacyHmmError
from .text import MAX_LINE_LENGTH

TAGGER, CHECKER = "hmm_tagger", "semantic_checker"


def component_names(nlp: Language, *factories: str) -> list[str]:
    """The active components that these factories made, under whatever names."""
    return [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).factory in factories]


def last_component(nlp: Language, factory: str) -> Any:
    """The one whose annotations stand, or None."""
    names = component_names(nlp, factory)
    return nlp.get_pipe(names[-1]) if names else None


def load_pipeline(
    model: str | None, *factories: str, method: str | None = None, threshold: float | None = None
) -> Language:
    """A saved or installed pipeline that has one of `factories`, or else the bundled one.

    Its checker runs only if it is among them, and takes `method` and `threshold` if given.
    """
    if model is None:
        nlp = spacy.blank("en")
        nlp.add_pipe(TAGGER)
        nlp.add_pipe(CHECKER)
    else:
        nlp = _load(model)
    if not component_names(nlp, *factories):
        raise SpacyHmmError(
            f"The pipeline {model} has no {' or '.join(factories)}; its components are: "
            f"{', '.join(nlp.pipe_names) or 'none'}. Add one with nlp.add_pipe and save the "
            "pipeline, or leave --model out to use the bundled English tables."
        )
    for name in component_names(nlp, CHECKER):
        checker: Any = nlp.get_pipe(name)
        if CHECKER not in factories:
            nlp.disable_pipe(name)
        if method is not None:
            checker.method = method
        if threshold is not None:
            checker.threshold = threshold
    # spaCy's own limit guards the memory of its neural components.
    if nlp.pipe_names == component_names(nlp, TAGGER, CHECKER):
        nlp.max_length = MAX_LINE_LENGTH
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
