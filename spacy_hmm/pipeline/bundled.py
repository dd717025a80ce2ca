"""The English pipeline that `spacy.load("spacy_hmm")` gives. See docs/pipeline.md."""

from collections.abc import Iterable, Mapping
from importlib.metadata import version
from typing import Any

from spacy import util
from spacy.language import Language
from spacy.vocab import Vocab

from ..tokenizer import REGISTERED_NAME

_COMPONENTS = ("hmm_senter", "hmm_tagger", "hmm_lemmatizer", "semantic_checker")


def load(
    *,
    vocab: Vocab | bool = True,
    disable: str | Iterable[str] = (),
    enable: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    config: Mapping[str, Any] | None = None,
) -> Language:
    """Sentences, tags, lemmas and plausibility for English. The arguments are `spacy.load`'s."""
    defaults = util.get_lang_class("en").default_config.merge(
        {
            "nlp": {
                "lang": "en",
                "pipeline": list(_COMPONENTS),
                "tokenizer": {"@tokenizers": REGISTERED_NAME},
            },
            "components": {name: {"factory": name} for name in _COMPONENTS},
        }
    )
    overrides = util.dict_to_dot(dict(config or {}), for_overrides=True)
    release = version("spacy-hmm")
    meta = {
        "name": "hmm",
        "version": release,
        "description": "Sentences, tags, morphology, lemmas and plausibility for English.",
        "license": "CC BY-SA 4.0",
        "requirements": [f"spacy-hmm>={release}"],
    }
    return util.load_model_from_config(
        util.load_config_from_str(defaults.to_str(interpolate=False), overrides),
        meta=meta,
        vocab=vocab,
        disable=disable,
        enable=enable,
        exclude=exclude,
    )
