"""The `initialize` of the components that learn from Examples."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar

from spacy.language import Language
from spacy.training import Example

from ..errors import SpacyHmmError
from .component import Component, ModelType

# How many examples `spacy train` hands to `initialize` when it streams the corpus.
_STREAMED_SAMPLE = 100


def _training_examples(
    get_examples: Callable[[], Iterable[Example]],
    nlp: Language | None,
    corpus: Callable[[Language], Iterable[Example]] | None,
) -> list[Example]:
    """Those of the component's own `corpus`, or else the pipeline's."""
    if corpus is not None:
        if nlp is None:
            raise SpacyHmmError("A corpus reader needs the pipeline. Pass nlp as well as corpus.")
        return list(corpus(nlp))
    if not callable(get_examples):
        raise SpacyHmmError(
            f"get_examples is a {type(get_examples).__name__}. Pass a function that returns "
            "the examples, as in initialize(lambda: examples)."
        )
    return list(get_examples())


def _refuse_streamed_sample(name: str, nlp: Language | None, examples: list[Example]) -> None:
    """The pipeline's examples may be only the first few."""
    is_streamed = nlp is not None and nlp.config["training"].get("max_epochs") == -1
    if is_streamed and len(examples) == _STREAMED_SAMPLE:
        raise SpacyHmmError(
            f"With max_epochs = -1, spaCy shows {name} only the first {_STREAMED_SAMPLE} "
            "examples. Set max_epochs = 0 under [training], or give it a corpus of its own "
            f"under [initialize.components.{name}.corpus]."
        )


class Learner(Component[ModelType]):
    """Learns from annotated Examples. Subclasses give the two methods that raise."""

    annotation: ClassVar[str]  # what it learns from, as an error names it

    def _read_examples(self, examples: list[Example]) -> Any:
        """What `_learn` takes, or None if the examples lack the annotation."""
        raise NotImplementedError

    def _learn(self, data: Any, base: ModelType | None) -> ModelType:
        raise NotImplementedError

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpus: Callable[[Language], Iterable[Example]] | None = None,
        base: str | Path | None = None,
    ) -> None:
        """Train on `corpus`, or else on the examples. Without the annotation, the tables stay.

        base: "bundled" or saved tables, to fine-tune.
        """
        start = None if base is None else self.load_tables(base)
        examples = _training_examples(get_examples, nlp, corpus)
        data = self._read_examples(examples)
        if data is not None:
            if corpus is None:
                _refuse_streamed_sample(self.name, nlp, examples)
            self.tables = self._with_credits(self._learn(data, start), start)
        elif corpus is not None:
            raise SpacyHmmError(
                f"The corpus of {self.name} has no {self.annotation}. Give it annotated text."
            )
        elif start is not None:
            self.tables = start
