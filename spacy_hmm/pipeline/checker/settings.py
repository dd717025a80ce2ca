"""Saving the settings that were changed on the component, which spaCy's config knows nothing of."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.util import load_config

from ...plausibility.model import PlausibilityModel

_NAMES = "method", "threshold"


def saved_settings(model: PlausibilityModel) -> dict[str, Any]:
    return {name: value for name, value in model.stored.meta.items() if name in _NAMES}


def with_settings(model: PlausibilityModel, settings: dict[str, Any]) -> PlausibilityModel:
    """The same tables, with just these settings."""
    if settings == saved_settings(model):
        return model
    others = {name: value for name, value in model.stored.meta.items() if name not in _NAMES}
    return PlausibilityModel(replace(model.stored, meta=others | settings))


def write_to_config(folder: Path, settings: dict[str, Any]) -> None:
    """Correct the config of the pipeline that a component's folder lies in, if there is one.

    `nlp.to_disk` has just written it. On loading, it is all that an override can be told from.
    """
    path = folder.parent / "config.cfg"
    if settings and path.is_file() and (folder.parent / "meta.json").is_file():
        config = load_config(path, interpolate=False)
        section = config.get("components", {}).get(folder.name, {})
        if section.get("factory") == "semantic_checker":
            section.update(settings)
            config.to_disk(path)
