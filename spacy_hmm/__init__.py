"""A hidden Markov tagger and a sentence plausibility checker for spaCy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import InputError, SpacyHmmError, TablesError

if TYPE_CHECKING:
    from .hmm.general.model import HiddenMarkovModel
    from .hmm.general.names import MISSING
    from .ngram.model import NgramModel
    from .pipeline.bundled import load
    from .pipeline.explanation import explain
    from .tokenizer.quick import use_quick_tokenizer

__all__ = [
    "MISSING",
    "HiddenMarkovModel",
    "InputError",
    "NgramModel",
    "SpacyHmmError",
    "TablesError",
    "explain",
    "load",
    "use_quick_tokenizer",
]

# spaCy imports this package for every pipeline, so whatever needs Numba waits until it is used.
_LAZY_MODULES = {
    "MISSING": ".hmm.general.names",
    "HiddenMarkovModel": ".hmm.general.model",
    "NgramModel": ".ngram.model",
    "explain": ".pipeline.explanation",
    "load": ".pipeline.bundled",
    "use_quick_tokenizer": ".tokenizer.quick",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name], __name__), name)
