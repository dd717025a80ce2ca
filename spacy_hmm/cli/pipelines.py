"""The pipeline that a command runs."""

from dataclasses import dataclass
from typing import Any

import spacy
from spacy.language import Language

from ..errors import SpacyHmmError
from ..pipeline.explanation import CHECKER, TAGGER, component_names
from ..text import MAX_LINE_LENGTH


@dataclass(frozen=True)
class Recipe:
    """How to load a pipeline: small enough to send to a worker process."""

    model: str | None
    needs: str | None  # the factory that the command cannot do without
    method: str | None = None
    threshold: float | None = None

    def load(self) -> Language:
        nlp = spacy.blank("en") if self.model is None else _load(self.model)
        if self.model is None:
            nlp.add_pipe(TAGGER)
            if self.needs != TAGGER:
                nlp.add_pipe(CHECKER)
        wanted = [self.needs] if self.needs else [TAGGER, CHECKER]
        if not any(component_names(nlp, factory) for factory in wanted):
            raise SpacyHmmError(
                f"The pipeline {self.model} has no {' or '.join(wanted)}; its components are: "
                f"{', '.join(nlp.pipe_names) or 'none'}. Add one with nlp.add_pipe and save the "
                "pipeline, or leave --model out to use the bundled English tables."
            )
        for name in component_names(nlp, CHECKER):
            checker: Any = nlp.get_pipe(name)
            if self.needs == TAGGER:
                nlp.disable_pipe(name)
            if self.method is not None:
                checker.method = self.method
            if self.threshold is not None:
                checker.threshold = self.threshold
        # spaCy's own limit guards the memory of its neural components.
        if len(nlp.pipe_names) == len(component_names(nlp, TAGGER) + component_names(nlp, CHECKER)):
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
