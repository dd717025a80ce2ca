"""docs/api.md agrees with the code. A signature is an indented block; its table follows it."""

import inspect
import json
import pkgutil
import re
from pathlib import Path

import pytest
from spacy.lang.en import English
from spacy.util import registry

import spacy_hmm
from spacy_hmm.corpora.judgements import Labelled, Pair
from spacy_hmm.drawing.picture import Picture
from spacy_hmm.hmm.general import model as general
from spacy_hmm.hmm.general.sampling import Sample
from spacy_hmm.hmm.inference import TagSequence
from spacy_hmm.ngram.build.job import Build
from spacy_hmm.ngram.exact import ExactRule, Trigram
from spacy_hmm.pipeline import factories
from spacy_hmm.pipeline.checker import evidence
from spacy_hmm.pipeline.checker.component import SemanticChecker
from spacy_hmm.pipeline.component import Component
from spacy_hmm.pipeline.lemmatizer import HmmLemmatizer
from spacy_hmm.pipeline.senter import HmmSenter
from spacy_hmm.pipeline.tagger.component import HmmTagger

PAGE = (Path(__file__).parents[2] / "docs/api.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^#+ (.*)\n((?:(?!#).*\n)*)", PAGE, re.MULTILINE))
SIGNATURE = re.compile(r"^    ([\w.]+)\((.*(?:\n        .*)*)\)$", re.MULTILINE)

COMPONENTS = [HmmSenter, HmmTagger, HmmLemmatizer, SemanticChecker]
MODELS = [spacy_hmm.HiddenMarkovModel, spacy_hmm.NgramModel]
RESULTS = [TagSequence, general.Path, Sample, Trigram, Labelled, Pair, evidence.Fault]
RESULTS += [evidence.SentenceEvidence, evidence.WordEvidence, evidence.RoleEvidence]
CLASSES = {
    cls.__name__: cls for cls in [*COMPONENTS, *MODELS, Component, ExactRule, Build, Picture]
}
FACTORIES = [name[5:] for name in vars(factories) if English.has_factory(name[5:])]


def registered():
    return {
        name: function
        for kind in registry.get_registry_names()
        for name, function in getattr(registry, kind).get_all().items()
        if name.startswith("spacy_hmm.")
    }


def resolve(name):
    if re.search(r"\.v\d+$", name):
        return registered()[name]
    owner, _, member = name.partition(".")
    return getattr(CLASSES[owner], member) if owner in CLASSES else pkgutil.resolve_name(name)


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [(p.name, p.kind, p.default) for p in found if p.name != "self"]


def rows(section, first_heading):
    table = re.search(rf"^\| {first_heading} \|.*\n.*\n((?:\|.*\n)+)", section, re.MULTILINE)
    return [re.split(r"(?<!\\)\|", row)[1:-1] for row in table[1].splitlines()] if table else []


@pytest.mark.parametrize("title", [title for title in SECTIONS if "\n    " in SECTIONS[title]])
def test_signatures_match_the_code_and_their_table(title):
    names = set()
    for name, arguments in SIGNATURE.findall(SECTIONS[title]):
        function = resolve(name)
        shown = eval(f"lambda {' '.join(arguments.split())}: 0", vars(inspect.getmodule(function)))
        assert parameters(shown) == parameters(function), name
        names |= set(inspect.signature(shown).parameters)
    described = [row[0] for row in rows(SECTIONS[title], "Name")]
    assert set(re.findall(r"`(\w+)`", "".join(described))) == names


def test_every_indented_line_is_part_of_a_signature():
    assert "\n    " not in SIGNATURE.sub("", PAGE)


def test_every_public_and_registered_name_is_there():
    names = [*(f"spacy_hmm.{name}" for name in spacy_hmm.__all__), *registered()]
    assert [name for name in names if not re.search(rf"{re.escape(name)}\b", PAGE)] == []


@pytest.mark.parametrize("cls", [*COMPONENTS, *MODELS], ids=lambda cls: cls.__name__)
def test_every_public_method_is_there(cls):
    own = [name for name in vars(cls) if name[0] != "_" and inspect.isroutine(getattr(cls, name))]
    shared = vars(Component) if cls in COMPONENTS else ()
    new = {f"{cls.__name__}.{name}" for name in own if name not in shared}
    assert new <= {name for name, _ in SIGNATURE.findall(PAGE)}


@pytest.mark.parametrize("factory", FACTORIES)
def test_a_factory_has_its_settings_defaults_and_extensions(factory):
    meta = English.get_factory_meta(factory)
    shown = {row[0].strip("` "): row[2].strip("` ") for row in rows(SECTIONS[factory], "Setting")}
    assert shown == {
        name: next(iter(value.values())) if isinstance(value, dict) else json.dumps(value)
        for name, value in meta.default_config.items()
    }
    extensions = {row[0].strip("` ") for row in rows(SECTIONS["Extensions"], "Extension")}
    assert {name for name in meta.assigns if "._." in name} <= extensions


def test_the_attributes_shown_exist():
    ngrams = spacy_hmm.NgramModel.from_sentences([["cats", "nap", "often"]])
    owners = CLASSES | {"NgramModel": ngrams}
    for owner, attribute in re.findall(r"`([A-Z]\w+)\.(\w+)`", PAGE):
        fields = getattr(owners[owner], "__dataclass_fields__", ())
        assert hasattr(owners[owner], attribute) or attribute in fields


def test_results_have_the_fields_shown():
    shown = {
        name.strip("` "): re.findall(r"`(\w+):", fields)
        for name, fields in rows(SECTIONS["Results"], "Class")
    }
    assert shown == {cls.__name__: list(inspect.signature(cls).parameters) for cls in RESULTS}
