"""The functions that the configs in configs/ name. pyproject.toml's entry points register them."""

import re
from collections.abc import Callable
from typing import Any

from spacy.language import DEFAULT_CONFIG, Language
from spacy.util import registry

_PERPLEXITY_NOTE = re.compile(r"\s*Perplexity of the dev set: [0-9.]+")


def language_tokenizer() -> Callable[[Language], Any]:
    """A config must name a tokenizer. This one follows `--nlp.lang`, to Chinese for example."""

    def create(nlp: Language) -> Any:
        setting = DEFAULT_CONFIG.merge(nlp.default_config)["nlp"]["tokenizer"]
        return registry.resolve({"make": setting})["make"](nlp)

    return create


def measured_scores() -> Callable[[Language], Language]:
    """A `before_to_disk` callback, which leaves in meta.json only scores that are true as shares.

    `spacy train` records 0 for a score that the dev set gave no ground for, and `spacy package`
    prints every score as a percentage.
    """

    def tidy(nlp: Language) -> Language:
        scores = {name: value for name, value in nlp.meta.get("performance", {}).items() if value}
        if perplexity := scores.pop("perplexity", None):
            notes = _PERPLEXITY_NOTE.sub("", nlp.meta.get("notes", ""))
            nlp.meta["notes"] = f"{notes}\n\nPerplexity of the dev set: {perplexity:.1f}".strip()
        nlp.meta["performance"] = scores
        return nlp

    return tidy
