import json
import random

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from spacy_hmm import InputError, NgramModel, SpacyHmmError

pytestmark = pytest.mark.filterwarnings("ignore:.*too little new text")

SUNDAY = "Dog eats stone every Sunday"
DOMAIN = "The kettle interviewed the candidate."


def pipeline(lang="en", *, tagger=False, **config):
    nlp = spacy.blank(lang)
    if tagger:
        nlp.add_pipe("hmm_tagger")
    return nlp, nlp.add_pipe("semantic_checker", config=config)


def trained(corpus, lang="en", **config):
    nlp, checker = pipeline(lang, **config)
    checker.initialize(nlp=nlp, corpus=corpus, base=None)
    return nlp, checker


def portuguese(count):
    choose = random.Random(count).choice
    return [
        f"{choose(['O gato', 'A menina', 'Um homem'])} {choose(['come', 'compra', 'quer'])} "
        f"{choose(['o pão', 'uma maçã', 'o peixe'])} {choose(['de manhã', 'na feira', 'em casa'])}."
        for _ in range(count)
    ]


def test_the_zero_product_rule_accepts_only_what_it_has_seen():
    nlp, _ = trained([SUNDAY], method="exact")
    assert nlp(SUNDAY)._.plausibility == nlp("dog, EATS stone!")._.plausibility == 1
    doc = nlp(f"{SUNDAY}. Stone eats dog every Sunday. Dog eats bread")
    assert [sentence["plausibility"] for sentence in doc._.sentence_scores] == [1, 0, 0]
    assert [span.text for span in doc.spans["implausible"]] == [
        "Stone eats dog every Sunday",
        "bread",
    ]


def test_the_zero_product_rule_lists_its_trigrams():
    nlp, checker = trained([SUNDAY], method="exact")
    [sentence] = checker.explain(nlp("Dog eats bread."))
    assert sentence.count_cutoff == 1
    assert sentence.trigrams == (
        (("*", "*", "dog"), 0.2),
        (("*", "dog", "eats"), 0.2),
        (("dog", "eats", "bread"), 0),
    )


def test_the_zero_product_rule_does_not_underflow():
    text = " ".join(f"w{number}" for number in range(2000))
    assert trained([text], method="exact")[0](text)._.plausibility == 1


def test_two_words_are_corpus_enough():
    nlp, _ = trained(["cats nap"], method="ngram")
    assert 1 < nlp("cats nap")._.perplexity < nlp("dogs bark loudly")._.perplexity < 1e9


def test_every_form_of_corpus_gives_the_same_tables(tmp_path):
    lines, nlp = portuguese(30), spacy.blank("pt")
    (tmp_path / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    corpora = [
        lines,
        iter(lines),
        tmp_path,
        str(tmp_path / "text.txt"),
        list(nlp.pipe(lines)),
        spacy.registry.readers.get("spacy_hmm.Text.v1")(tmp_path / "text.txt"),
    ]
    scores = [trained(each, "pt", method="ngram")[0](lines[0])._.perplexity for each in corpora]
    assert len(set(scores)) == 1


def test_another_language_gets_the_ngram_method_and_is_told_so(tmp_path):
    with pytest.warns(UserWarning, match='gets the method "ngram"'):
        nlp, _ = trained(portuguese(600), "pt")
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("semantic_checker").method == "ngram"
    assert loaded("A menina compra o peixe na feira.")._.is_plausible
    assert not loaded("Feira o menina na compra A peixe.")._.is_plausible


def test_tables_without_roles_refuse_the_full_method():
    nlp, checker = trained(["cats nap"], method="ngram", tagger=True)
    checker.method = "full"
    with pytest.raises(SpacyHmmError, match="only n-grams"):
        nlp("cats nap")


def test_english_text_adds_to_the_bundled_tables():
    nlp, checker = pipeline(tagger=True)
    before = nlp(DOMAIN)._.plausibility
    checker.initialize(nlp=nlp, corpus=[DOMAIN] * 50)
    assert before < 0.5 < nlp(DOMAIN)._.plausibility
    assert nlp("The farmer sold a horse.")._.is_plausible
    assert not nlp("The spoon ate the farmer.")._.is_plausible


def test_the_zero_product_rule_runs_on_the_bundled_tables_and_what_is_added():
    nlp, checker = pipeline(method="exact")
    assert [nlp(text)._.plausibility for text in ("I want to go.", SUNDAY)] == [1, 0]
    checker.initialize(nlp=nlp, corpus=[SUNDAY])
    assert [nlp(text)._.plausibility for text in ("I want to go.", SUNDAY)] == [1, 1]


def test_a_saved_pipeline_can_be_the_base(tmp_path):
    trained([SUNDAY], method="exact")[0].to_disk(tmp_path)
    nlp, checker = pipeline(method="exact")
    checker.initialize(nlp=nlp, corpus=["Cats nap"], base=tmp_path)
    assert [nlp(text)._.plausibility for text in (SUNDAY, "Cats nap", "I am")] == [1, 1, 0]


def test_initialising_the_pipeline_keeps_the_tables():
    nlp, checker = trained([SUNDAY], method="exact")
    tables = checker.tables
    nlp.initialize()
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("Other text"), {})])
    assert checker.tables is tables


def test_the_config_gives_the_corpus(tmp_path):
    (tmp_path / "text.txt").write_text(SUNDAY)
    nlp, _ = pipeline(method="exact")
    settings = {"corpus": str(tmp_path / "text.txt"), "base": None, "order": 2}
    nlp.config["initialize"]["components"]["semantic_checker"] = settings
    nlp.initialize()
    assert nlp(SUNDAY)._.is_plausible
    assert nlp.get_pipe("semantic_checker").tables.ngrams.order == 2


@Language.component("tag_all_as_noun", assigns=["token.tag"])
def tag_all_as_noun(doc):
    for token in doc:
        token.tag_ = "NOUN"
    return doc


def test_training_after_a_tagger_of_another_tag_set_says_what_to_add():
    nlp, checker = pipeline()
    nlp.add_pipe("tag_all_as_noun", first=True)
    with pytest.raises(SpacyHmmError, match=r"Penn.*'NOUN'.*hmm_tagger"):
        checker.initialize(nlp=nlp, corpus=[DOMAIN], base=None)


def test_training_after_our_tagger_without_penn_tags_says_what_to_add():
    nlp, checker = pipeline(tagger=True)
    gold = Doc(nlp.vocab, ["Cats", "nap"], pos=["NOUN", "VERB"])
    examples = [Example(nlp.make_doc("Cats nap"), gold)]
    nlp.get_pipe("hmm_tagger").initialize(lambda: examples, nlp=nlp)
    with pytest.raises(SpacyHmmError, match=r"Penn.*has none"):
        checker.initialize(nlp=nlp, corpus=[DOMAIN], base=None)


def test_a_neural_tagger_that_has_yet_to_learn_is_passed_over():
    nlp, checker = pipeline()
    tagger = nlp.add_pipe("tagger", first=True)
    for tag in "NN", "VBD":
        tagger.add_label(tag)
    nlp.initialize()
    checker.initialize(nlp=nlp, corpus=[DOMAIN], base=None)
    assert checker.to_bytes() == trained([DOMAIN])[1].to_bytes()


@pytest.mark.parametrize("form", ["model.arpa", "folder"])
def test_a_ready_model_can_be_the_ngram_model(tmp_path, form):
    model = NgramModel.from_sentences([["Cats", "nap"], ["Dogs", "nap"]])
    (model.to_disk if form == "folder" else model.to_arpa)(tmp_path / form)
    nlp, checker = pipeline("xx", method="ngram")
    checker.initialize(nlp=nlp, ngrams=tmp_path / form)
    assert nlp("Cats nap")._.perplexity == pytest.approx(
        10 ** (-model.score(["Cats", "nap"]) / 3), rel=1e-4
    )


def test_the_zero_product_rule_refuses_an_arpa_model(tmp_path):
    NgramModel.from_sentences([["cats", "nap"]]).to_arpa(tmp_path / "model.arpa")
    nlp, checker = pipeline(method="exact")
    with pytest.raises(SpacyHmmError, match="ARPA"):
        checker.initialize(nlp=nlp, ngrams=tmp_path / "model.arpa")


def test_labelled_sentences_refit_the_calibration(tmp_path):
    nlp, checker = pipeline(tagger=True)
    texts = "We went home.", "The farmer sold a horse.", "Horses the sold farmer."
    worst, middle, best = sorted(texts, key=lambda text: nlp(text)._.plausibility)
    assert nlp(middle)._.is_plausible
    rows = [{"text": best, "label": True}, {"text": f"{best} {middle}", "label": False}] * 200
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
    checker.initialize(nlp=nlp, labelled=tmp_path / "labels.jsonl")
    assert [nlp(text)._.is_plausible for text in (worst, middle, best)] == [False, False, True]


def test_labels_of_one_kind_are_refused(tmp_path):
    (tmp_path / "labels.jsonl").write_text(json.dumps({"text": SUNDAY, "label": True}))
    nlp, checker = pipeline(method="ngram")
    with pytest.raises(SpacyHmmError, match="both plausible and implausible"):
        checker.initialize(nlp=nlp, labelled=tmp_path / "labels.jsonl")


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        ({"corpus": "no/such/file.txt"}, InputError, "file.txt"),
        ({"corpus": ["", " "]}, SpacyHmmError, "no words"),
        ({"corpus": [["a", "list"]]}, SpacyHmmError, "holds a list"),
        ({"corpus": 3}, SpacyHmmError, "is a int"),
        ({"corpus": ["Cats nap"], "order": 9}, SpacyHmmError, "order"),
        ({"corpus": ["Cats nap"], "false_alarm_rate": 5}, SpacyHmmError, "between 0 and 1"),
        ({"false_alarm_rate": 0.01}, SpacyHmmError, "needs a `corpus`"),
        ({"corpus": ["Cats nap"], "base": "no/such/folder"}, SpacyHmmError, "no tables"),
        ({"corpus": ["Cats nap"], "labelled": []}, SpacyHmmError, "no sentences"),
        ({"corpus": ["Cats nap"], "labelled": ["Cats nap"]}, SpacyHmmError, "Example"),
    ],
)
def test_failed_training_names_its_cause_and_leaves_the_checker_as_it_was(settings, error, cause):
    nlp, checker = trained([SUNDAY], method="ngram")
    tables = checker.tables
    with pytest.raises(error, match=cause):
        checker.initialize(nlp=nlp, **{"base": None, **settings})
    assert checker.tables is tables
