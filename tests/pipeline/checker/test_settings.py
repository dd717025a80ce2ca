"""Settings that are changed on the component, as it is saved and loaded."""

import pickle

import pytest
import spacy

pytestmark = pytest.mark.filterwarnings("ignore:.*W113")


def pipeline(**config):
    nlp = spacy.blank("xx")
    checker = nlp.add_pipe("semantic_checker", config=config)
    return nlp, checker


def settings(nlp, name="semantic_checker"):
    return nlp.get_pipe(name).method, nlp.get_pipe(name).threshold


@pytest.fixture(params=[{}, {"threshold": 0.5}], ids=["default", "configured"])
def changed(request):
    nlp, checker = pipeline(method="exact", **request.param)
    checker.initialize(nlp=nlp, corpus=["cats nap"])
    checker.method, checker.threshold = "ngram", 0.1
    return nlp


def test_they_survive_saving_and_saving_again(changed, tmp_path):
    changed.to_disk(tmp_path / "first")
    spacy.load(tmp_path / "first").to_disk(tmp_path / "second")
    assert settings(spacy.load(tmp_path / "second")) == ("ngram", 0.1)


@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_an_override_at_loading_wins_and_is_saved_in_turn(changed, tmp_path, threshold):
    changed.to_disk(tmp_path)
    loaded = spacy.load(tmp_path, config={"components.semantic_checker.threshold": threshold})
    assert settings(loaded) == ("ngram", threshold)
    loaded.to_disk(tmp_path / "again")
    assert settings(spacy.load(tmp_path / "again")) == ("ngram", threshold)


def test_they_survive_bytes_and_pickling(changed):
    rebuilt = type(changed).from_config(changed.config).from_bytes(changed.to_bytes())
    assert settings(rebuilt) == settings(pickle.loads(pickle.dumps(changed))) == ("ngram", 0.1)


def test_they_reach_a_pipeline_or_a_component_that_loads_in_place(changed, tmp_path):
    changed.to_disk(tmp_path / "pipeline")
    changed.get_pipe("semantic_checker").to_disk(tmp_path / "component")
    nlp, checker = pipeline()
    checker.from_disk(tmp_path / "component")
    assert settings(nlp) == settings(pipeline()[0].from_disk(tmp_path / "pipeline"))
    assert settings(nlp) == ("ngram", 0.1)


def test_they_survive_in_a_pipeline_that_sourced_the_checker_under_another_name(changed, tmp_path):
    nlp = spacy.blank("xx")
    nlp.add_pipe("semantic_checker", name="sense", source=changed).threshold = 0.3
    nlp.to_disk(tmp_path)
    assert settings(spacy.load(tmp_path), "sense") == ("ngram", 0.3)


def test_tables_that_serve_as_a_base_leave_their_settings_behind(changed, tmp_path):
    changed.to_disk(tmp_path / "base")
    nlp, checker = pipeline(method="exact")
    checker.initialize(nlp=nlp, corpus=["dogs nap"], base=tmp_path / "base")
    nlp.to_disk(tmp_path / "new")
    assert settings(spacy.load(tmp_path / "new")) == ("exact", 0.5)
