"""What the components that learn from Examples do alike in `initialize`."""

from collections.abc import Callable, Iterable

from spacy.language import Language
from spacy.training import Example

from ..errors import SpacyHmmError

# How many examples `spacy train` hands to `initialize` when it streams the corpus.
_STREAMED_SAMPLE = 100


def training_examples(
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


def refuse_streamed_sample(name: str, nlp: Language | None, examples: list[Example]) -> None:
    """Call this before learning from the pipeline's examples, which may be only the first few."""
    is_streamed = nlp is not None and nlp.config["training"].get("max_epochs") == -1
    if is_streamed and len(examples) == _STREAMED_SAMPLE:
        raise SpacyHmmError(
            f"With max_epochs = -1, spaCy shows {name} only the first {_STREAMED_SAMPLE} "
            "examples. Set max_epochs = 0 under [training], or give it a corpus of its own "
            f"under [initialize.components.{name}.corpus]."
        )
