"""The functions that the configs in configs/ name. pyproject.toml's entry points register them."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from spacy.language import DEFAULT_CONFIG, Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ..pipes import LEMMATIZER, SENTER, component_names
from ..tokenizer.quick import QuickTokenizer, is_rule_based

_PERPLEXITY_NOTE = re.compile(r"\s*Perplexity of the dev set: [0-9.]+")


def language_tokenizer() -> Callable[[Language], Any]:
    """The tokenizer of whatever `--nlp.lang` says: the quick one, where that is rule-based."""

    def create(nlp: Language) -> Any:
        setting = DEFAULT_CONFIG.merge(nlp.default_config)["nlp"]["tokenizer"]
        tokenizer = registry.resolve({"make": setting})["make"](nlp)
        return QuickTokenizer.like(tokenizer, nlp.vocab) if is_rule_based(tokenizer) else tokenizer

    return create


def only_trainable(corpus: Callable[[Language], Iterable[Example]]) -> Callable[[Language], None]:
    """A `before_init` callback, which removes the components that `corpus` cannot train."""

    def remove_untrainable(nlp: Language) -> None:
        for factory, lack in untrainable(example.reference for example in corpus(nlp)).items():
            for name in component_names(nlp, factory):
                print(f"The training data has no {lack}, so {name} is left out.")
                nlp.remove_pipe(name)

    return remove_untrainable


def untrainable(docs: Iterable[Doc]) -> dict[str, str]:
    """The factories whose annotation these Docs lack, each with the name of what is lacking."""
    lacking, sentences = {SENTER: "sentence boundaries", LEMMATIZER: "lemmas"}, 0
    for doc in docs:
        if len(doc) > 1 and doc.has_annotation("SENT_START"):
            sentences += len(list(doc.sents))
        if sentences > 1:
            lacking.pop(SENTER, None)
        # A treebank without lemmas has "_" for each, which is the right one for the token "_".
        if any(token.lemma_ not in ("", "_") for token in doc):
            lacking.pop(LEMMATIZER, None)
        if not lacking:
            break
    return lacking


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
