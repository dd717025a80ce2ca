import hashlib
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import spacy
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.cli.train import train
from weasel.cli.run import project_run
from weasel.util import split_command

from spacy_hmm.tokenizer.quick import QuickTokenizer

ROOT = Path(__file__).parents[2]
PIPELINE = ROOT / "configs/pipeline.cfg"
PENN = "The/DT cat/NN drinks/VBZ milk/NN ./.\nA/DT child/NN reads/VBZ books/NNS ./.\n"
PORTUGUESE = "Gatos/NOUN bebem/VERB leite/NOUN ./PUNCT\nMeninas/NOUN leem/VERB ./PUNCT\n"
WITH_LEMMAS = "word tag lemma\n" + "".join(
    f"{word} {tag} {lemma}\n" + "\n" * (word == ".")
    for (word, tag), lemma in zip(
        (item.split("/") for item in PORTUGUESE.split()),
        ["gato", "beber", "leite", ".", "menina", "ler", "."],
        strict=True,
    )
)


@pytest.fixture
def prepare(run):
    def prepare(text, *arguments):
        Path("data.txt").write_text(text)
        return run("prepare", "data.txt", "-o", "corpus", "--config", PIPELINE, *arguments)

    return prepare


def method():
    return spacy.util.load_config("corpus/config.cfg")["components"]["semantic_checker"]["method"]


@pytest.fixture
def no_archive(monkeypatch):
    """Building the archive is setuptools' work, and may need the network."""
    monkeypatch.setattr(
        subprocess, "run", lambda command, **_: subprocess.CompletedProcess(command, 0)
    )


@pytest.mark.usefixtures("no_archive")
@pytest.mark.parametrize("is_windows", [False, True], ids=["POSIX", "Windows"])
def test_the_whole_workflow_trains_evaluates_and_packages(run, monkeypatch, is_windows):
    monkeypatch.setattr("weasel.util.commands.is_windows", is_windows)
    Path("packages/pt_hmm-0.1.0").mkdir(parents=True)
    Path("packages/pt_hmm-0.1.0/README.md").write_text("The scores of an earlier build")
    shutil.copy(ROOT / "project.yml", ".")
    shutil.copytree(ROOT / "configs", "configs")
    Path("my trees").mkdir()
    Path("my trees/train.txt").write_text(WITH_LEMMAS * 10)
    Path("my trees/test.txt").write_text(WITH_LEMMAS)

    def run_in_this_process(commands, **settings):
        """Each step would otherwise spend seconds on importing spaCy."""
        for _, _, module, *arguments in map(split_command, commands):
            if module == "spacy_hmm":
                assert run(*arguments).code == 0
            else:
                spacy.cli.app(arguments, standalone_mode=False)

    monkeypatch.setattr(sys.modules[project_run.__module__], "run_commands", run_in_this_process)
    project_run(Path.cwd(), "all", overrides={"vars.treebank": "my trees", "vars.lang": "pt"})
    assert json.loads(Path("metrics/test.json").read_text())["pos_acc"] == 1
    nlp = spacy.load("packages/pt_hmm-0.1.0/pt_hmm/pt_hmm-0.1.0")
    assert isinstance(nlp.tokenizer, QuickTokenizer)
    assert len(list(nlp("Meninas leem. Gatos bebem.").sents)) == 2
    doc = nlp("Meninas bebem leite.")
    assert [token.lemma_ for token in doc] == ["menina", "beber", "leite", "."]
    assert [token.pos_ for token in doc] == ["NOUN", "VERB", "NOUN", "PUNCT"]
    assert 0 <= doc._.plausibility <= 1
    readme = Path("packages/pt_hmm-0.1.0/README.md").read_text()
    perplexity = json.loads(Path("metrics/test.json").read_text())["perplexity"]
    assert "`POS_ACC` | 100.00" in readme
    assert f"Perplexity of the dev set: {perplexity:.1f}" in readme
    assert not re.search(r"\| 0\.00|PERPLEXITY|CC BY-SA", readme)


@pytest.mark.usefixtures("no_archive")
@pytest.mark.parametrize(("given", "shown"), [("", "CC BY-SA 4.0"), ("GPL-3.0", "GPL-3.0")])
def test_a_package_of_the_bundled_tables_names_their_licence(run, given, shown):
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_senter")
    nlp.meta["license"] = given
    nlp.to_disk("saved")
    assert run("package", "saved", "--output", ".", "--name", "own", "--version", "1.0").code == 0
    assert json.loads(Path("en_own-1.0/meta.json").read_text())["license"] == shown
    readme = Path("en_own-1.0/README.md").read_text()
    assert f"**License** | `{shown}`" in readme
    assert re.search(r"\*\*Sources.*CC BY-SA 4.0.*hmm_senter/LICENSE-TABLES.md", readme)


@pytest.mark.usefixtures("no_archive")
def test_a_package_keeps_the_settings_that_were_set_on_the_checker(run):
    nlp = spacy.blank("en")
    checker = nlp.add_pipe("semantic_checker", config={"threshold": 0.7})
    checker.threshold, checker.method = 0.2, "ngram"
    nlp.to_disk("saved")
    assert run("package", "saved", "--output", ".", "--name", "own", "--version", "1.0").code == 0
    checker = spacy.load("en_own-1.0/en_own/en_own-1.0").get_pipe("semantic_checker")
    assert (checker.threshold, checker.method) == (0.2, "ngram")


@pytest.mark.parametrize("config", [PIPELINE, ROOT / "configs/tagger.cfg", "corpus/config.cfg"])
def test_spacy_debugs_our_configs(prepare, config):
    prepare(PENN * 600)
    paths = {"paths.train": "corpus/train.spacy", "paths.dev": "corpus/dev.spacy"}
    debug_config(Path(config), overrides=paths)
    debug_data(Path(config), config_overrides=paths)


@pytest.mark.parametrize(
    ("text", "left_out"),
    [(PORTUGUESE, ["hmm_lemmatizer"]), (WITH_LEMMAS.replace("\n\n", "\n"), ["hmm_senter"])],
    ids=["no lemmas", "no boundaries"],
)
def test_a_component_without_its_annotation_is_left_out(prepare, text, left_out):
    assert f"so {left_out[0]} is left out" in prepare(text, "--lang", "pt").err
    everything = spacy.util.load_config(PIPELINE)["nlp"]["pipeline"]
    expected = [name for name in everything if name not in left_out]
    assert spacy.util.load_config("corpus/config.cfg")["nlp"]["pipeline"] == expected
    settings = {f"paths.{name}": "data.txt" for name in ("train", "dev")} | {
        "paths.corpus": "corpus/text.txt",
        "nlp.lang": "pt",
        "components.semantic_checker.method": "ngram",
    }
    train(PIPELINE, "alone", overrides=settings)
    assert spacy.load("alone/model-best").pipe_names == expected


def test_a_tokenizers_own_tags_and_lemmas_are_replaced(prepare, monkeypatch):
    def annotated(nlp, text):
        doc = nlp.tokenizer(text)
        for token in doc:
            token.tag_ = token.lemma_ = "tokenizer's"
        return doc

    monkeypatch.setattr(spacy.Language, "make_doc", annotated)
    prepare(WITH_LEMMAS, "--lang", "pt")
    train("corpus/config.cfg", "training")
    token = spacy.load("training/model-best")("Meninas leem.")[0]
    assert (token.tag_, token.lemma_) == ("NOUN", "menina")


def test_each_component_goes_on_from_a_base_that_has_it(prepare):
    def bases(base):
        assert prepare(WITH_LEMMAS, "--base", base).code == 0
        settings = spacy.util.load_config("corpus/config.cfg", interpolate=True)["initialize"]
        return [each.get("base") for each in settings["components"].values()][:3]

    assert bases("bundled") == ["bundled"] * 3
    Path("old/hmm_tagger").mkdir(parents=True)
    Path("old/config.cfg").touch()
    assert bases("old") == ["bundled", "old", None]


def test_the_template_may_lack_the_checker(prepare):
    assert prepare(PENN, "--config", ROOT / "configs/tagger.cfg").code == 0
    assert spacy.util.load_config("corpus/config.cfg")["nlp"]["pipeline"] == ["hmm_tagger"]


def test_the_configs_follow_the_language_to_its_tokenizer():
    config = spacy.util.load_config(PIPELINE, overrides={"nlp.lang": "zh"})
    assert len(spacy.util.load_model_from_config(config).make_doc("猫睡觉")) == 3


def test_prepare_writes_over_none_of_its_inputs(prepare, run):
    prepare(PENN)
    Path("corpus/text.txt").write_text("My own text.\n")
    assert prepare(PENN, "--corpus", "corpus/text.txt").code == 0
    assert Path("corpus/text.txt").read_text() == "My own text.\n"
    assert "is also the output" in prepare(PENN, "--corpus", "corpus").err
    again = run("prepare", "corpus", "-o", "corpus", "--config", PIPELINE)
    assert "train.spacy: this input is also the output" in again.err


@pytest.mark.parametrize(
    ("text", "lang", "expected", "message"),
    [
        (PENN, "en", "full", "too little data"),
        (PENN * 50, "en", "full", "a tenth of the data is held out"),
        (PENN.replace("NN", "N"), "en", "ngram", "needs Penn Treebank tags"),
        (PORTUGUESE, "pt", "ngram", "knows only English"),
        (PORTUGUESE, "qaa", "ngram", "multilingual tokenizer"),
    ],
    ids=["tiny", "unsplit", "other tags", "other language", "unknown language"],
)
def test_each_choice_is_announced(prepare, text, lang, expected, message):
    assert message in prepare(text, "--lang", lang).err
    assert method() == expected


@pytest.mark.parametrize("option", ["--corpus", "--labelled", "--base"])
def test_a_wrong_path_is_refused_before_any_training(prepare, option):
    assert "absent: no such file" in prepare(PENN, option, "absent").err


def test_a_forgotten_language_is_refused(prepare):
    result = prepare(PORTUGUESE * 300)
    assert result.code == 2
    assert "does not look like English" in result.err


def test_assets_must_be_there_and_match_their_checksums(run):
    checksum = hashlib.md5(PENN.encode()).hexdigest()
    Path("project.yml").write_text(f"assets: [{{dest: assets/train.txt, checksum: '{checksum}'}}]")
    command = "prepare", "assets", "-o", "corpus", "--config", PIPELINE, "--project", "project.yml"
    assert "spacy project assets" in run(*command).err
    Path("assets").mkdir()
    Path("assets/train.txt").write_bytes(PENN.encode() * 2)
    assert f"expects {checksum}" in run(*command).err
    Path("assets/train.txt").write_bytes(PENN.encode())
    assert run(*command).code == 0


def test_the_streamed_config_learns_from_more_than_its_first_100_examples(tmp_path):
    data = tmp_path / "data.txt"
    data.write_text("one/EARLY\n" * 1010 + "two/LATE\n")
    paths = {"paths.train": str(data), "paths.dev": str(data)}
    train(ROOT / "configs/tagger.cfg", tmp_path, overrides=paths)
    assert "LATE" in spacy.load(tmp_path / "model-best").get_pipe("hmm_tagger").labels
