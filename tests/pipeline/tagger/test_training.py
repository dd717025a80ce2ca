import random

import pytest
import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from spacy_hmm import SpacyHmmError, TablesError
from spacy_hmm.hmm.counted.estimator import Counted

COUNTED = {"@hmm_estimators": "spacy_hmm.Counted.v1"}
DISCRIMINATIVE = {"@hmm_estimators": "spacy_hmm.Discriminative.v1"}


def tags(doc):
    return " ".join(token.tag_ for token in doc)


def labels(doc):
    return [(token.tag_, token.pos_, str(token.morph)) for token in doc]


def tables(nlp):
    return nlp.get_pipe("hmm_tagger").to_bytes()


def untrained(lang="xx", **config):
    nlp = spacy.blank(lang)
    return nlp, nlp.add_pipe("hmm_tagger", config=config)


def test_tag_pos_and_morph_are_learned_together(train_tagger, farm, estimator):
    nlp = train_tagger(farm, estimator)
    assert labels(nlp("the ducks duck .")) == [
        ("DT", "DET", "Definite=Def"),
        ("NNS", "NOUN", "Number=Plur"),
        ("VBP", "VERB", "Number=Plur"),
        (".", "PUNCT", ""),
    ]
    assert tags(nlp("the duck ducks .")) == "DT NN VBZ ."
    assert nlp.get_pipe("hmm_tagger").labels == (".", "DT", "NN", "NNS", "VBP", "VBZ")


def test_an_unknown_word_spoils_nothing_after_it(train_tagger, estimator):
    assert tags(train_tagger(["the/D dog/N runs/V"], estimator)("the zorp runs")) == "D N V"


def test_one_word_is_corpus_enough(train_tagger, estimator):
    assert tags(train_tagger(["hello/UH"], estimator)("hello there")) == "UH UH"


@pytest.mark.parametrize(
    ("word", "expected"),
    [("a/N", ["TAG"]), ("a//NOUN", ["POS"]), ("a///Case=Nom", ["MORPH"]), ("a/_/X/_", ["POS"])],
)
def test_only_what_the_examples_carry_is_written(train_tagger, estimator, word, expected):
    nlp = train_tagger([word], estimator)
    doc = nlp("a")
    assert [name for name in ["TAG", "POS", "MORPH"] if doc.has_annotation(name)] == expected
    assert [*doc[0]._.tag_probs.values()] == [1]


def test_words_without_annotation_teach_no_empty_tag(train_tagger, estimator):
    lines = ["the/D dog runs/V", "the dog/N runs/_", "the/D dog/- runs", "the/D cat/N runs/V"] * 3
    nlp = train_tagger(lines, estimator)
    assert tags(nlp("the dog runs")) == "D N V"
    assert nlp.get_pipe("hmm_tagger").labels == ("D", "N", "V")


def test_a_hyphen_may_be_the_tag_of_a_hyphen(train_tagger, estimator):
    assert tags(train_tagger(["a/X -/- b/X"] * 3, estimator)("a - b")) == "X - X"


def test_corpora_with_different_fields_complete_each_other(train_tagger, estimator):
    nlp = train_tagger(["the/D dog/N runs/V", "the//DET dog//NOUN runs//VERB"] * 3, estimator)
    assert labels(nlp("the dog runs")) == [("D", "DET", ""), ("N", "NOUN", ""), ("V", "VERB", "")]


def test_the_pipelines_own_tokens_are_learned_too(estimator):
    nlp, _ = untrained(estimator=estimator)
    gold = [
        Doc(nlp.vocab, ["see", "New York", "now"], tags=["V", "NAME", "ADV"]),
        Doc(nlp.vocab, ["see", "cat", "s", "now"], [1, 0, 1, 0], tags=["V", "N", "N", "ADV"]),
        Doc(nlp.vocab, ["see", "it", "now"], tags=["V", "PRON", "ADV"]),
    ]
    nlp.initialize(lambda: [Example(nlp.make_doc(doc.text), doc) for doc in gold * 5])
    assert tags(nlp("see New York now")) == "V NAME NAME ADV"
    assert tags(nlp("see cats now")) == "V N ADV"
    assert tags(nlp(Doc(nlp.vocab, ["see", "New York", "now"]))) == "V NAME ADV"


def test_labels_and_words_may_be_spacys_own_symbols(train_tagger, estimator):
    nlp = train_tagger(["agent/POS/X number/X/NUM root/ORTH/NOUN"] * 3, estimator)
    assert tags(nlp("agent number root")) == "POS X ORTH"


def test_examples_may_each_have_their_own_vocab():
    nlp, _ = untrained(estimator=COUNTED)
    words = {"one": "A", "two": "B"}
    nlp.initialize(
        lambda: [Example.from_dict(Doc(Vocab(), [w]), {"tags": [t]}) for w, t in words.items()]
    )
    assert [*map(tags, nlp.pipe(words))] == ["A", "B"]


def test_over_a_thousand_labels_are_told_apart(train_tagger, estimator):
    order = random.Random(0).sample(range(1200), 1200)
    words = [f"{chr(0x4E00 + i)}/T{i}" for i in order]
    lines = [" ".join(words[i : i + 10]) for i in range(0, 1200, 10)]
    nlp = train_tagger(lines * 2, estimator)
    doc = nlp(" ".join(chr(0x4E00 + i) for i in order))
    assert sum(token.tag_ == f"T{i}" for token, i in zip(doc, order, strict=True)) > 0.95 * len(doc)


def test_too_many_labels_are_refused_and_the_tagger_stays(train_tagger, tagged_examples, estimator):
    nlp = train_tagger(["a/X"], estimator)
    examples = tagged_examples(nlp, [" ".join(f"a/T{i}" for i in range(5001))])
    with pytest.raises(SpacyHmmError, match=r"5,001 .* the limit is 5,000"):
        nlp.initialize(lambda: examples)
    assert tags(nlp("a")) == "X"


def test_the_seed_decides_the_tables(train_tagger, farm):
    first, again, other = (train_tagger(farm, DISCRIMINATIVE | {"seed": s}) for s in (1, 1, 2))
    assert tables(first) == tables(again) != tables(other)


def test_training_again_replaces_what_was_learned(train_tagger, tagged_examples, estimator):
    nlp = train_tagger(["a/X"], estimator)
    assert tags(nlp("a")) == "X"
    nlp.initialize(lambda: tagged_examples(nlp, ["a/Y"]))
    assert tags(nlp("a")) == "Y"


def test_examples_without_tags_leave_the_tables_alone(train_tagger, tagged_examples, farm):
    for nlp in train_tagger(farm), untrained("en")[0]:
        before = tables(nlp)
        nlp.initialize()
        nlp.initialize(lambda nlp=nlp: tagged_examples(nlp, ["the dog"]))
        assert tables(nlp) == before


def test_training_a_neural_component_beside_it_does_no_harm(train_tagger, farm):
    nlp = train_tagger(farm)
    before = tables(nlp)
    nlp.add_pipe("textcat")
    examples = [Example.from_dict(nlp.make_doc("the dog"), {"cats": {"a": 1, "b": 0}})]
    nlp.update(examples, sgd=nlp.initialize(lambda: examples), annotates=["hmm_tagger"])
    assert tables(nlp) == before


@pytest.mark.parametrize(("lang", "config"), [("pt", {}), ("en", {"estimator": COUNTED})])
def test_untrained_it_neither_tags_nor_saves_and_says_how_to_train(lang, config, tmp_path):
    nlp, tagger = untrained(lang, **config)
    nlp.initialize()
    assert tagger.labels == ()
    for use in lambda: nlp("a"), lambda: [*nlp.pipe(["a"])], lambda: nlp.to_disk(tmp_path):
        with pytest.raises(SpacyHmmError, match=r"not trained.*nlp\.initialize"):
            use()


@pytest.mark.parametrize(
    "estimator",
    [COUNTED | {"ngram": 4}, DISCRIMINATIVE | {"epochs": -1}, DISCRIMINATIVE | {"seed": -1}],
)
def test_a_setting_out_of_range_is_refused_with_the_range(estimator):
    with pytest.raises(SpacyHmmError, match=r" is -?\d\. Give "):
        untrained(estimator=estimator)


def test_a_streamed_sample_is_refused_and_a_corpus_reader_serves(tagged_examples, tmp_path):
    nlp, _ = untrained(estimator=COUNTED)
    examples = tagged_examples(nlp, ["a/X"] * 100 + ["b/Y"])
    nlp.config["training"]["max_epochs"] = -1
    with pytest.raises(SpacyHmmError, match="only the first 100"):
        nlp.initialize(lambda: examples[:100])
    DocBin(docs=[example.reference for example in examples]).to_disk(tmp_path / "all.spacy")
    reader = {"@readers": "spacy.Corpus.v1", "path": str(tmp_path / "all.spacy")}
    corpus = reader | {"gold_preproc": False}
    nlp.config["initialize"]["components"]["hmm_tagger"] = {"corpus": corpus}
    nlp.initialize(lambda: examples[:100])
    assert tags(nlp("b")) == "Y"


def test_a_corpus_without_tags_is_refused(tagged_examples):
    nlp, tagger = untrained()
    with pytest.raises(SpacyHmmError, match="has no TAG, POS or MORPH"):
        tagger.initialize(list, nlp=nlp, corpus=lambda nlp: tagged_examples(nlp, ["a b"]))


def test_another_package_can_register_an_estimator(train_tagger, farm, tmp_path):
    @spacy.registry.hmm_estimators.register("elsewhere.Commonest.v1")
    def make_commonest(smoothing: bool):
        return lambda text, base: Counted(1, smoothing)(text)

    nlp = train_tagger(farm, {"@hmm_estimators": "elsewhere.Commonest.v1", "smoothing": True})
    nlp.to_disk(tmp_path)
    assert tags(spacy.load(tmp_path)("the dogs ducks")) == "DT NNS VBZ"


def test_adapting_the_bundled_tagger_learns_the_new_and_keeps_the_old(train_tagger):
    lines = [f"Patient/NN denies/VBZ {word}/NN ./." for word in ["sob", "pain", "dizzy"]]
    lines += [f"Give/VB {n}/CD tabs/NNS bid/RB ./." for n in range(2, 9)]
    bundled, adapted = untrained("en")[0], train_tagger(lines * 3, lang="en", base="bundled")
    assert bundled("Give 9 tabs bid.")[3].tag_ != "RB"
    assert labels(adapted("Give 9 tabs bid."))[3] == ("RB", "ADV", "")
    text = "They were walking slowly towards the oldest bridge in London, because it had rained."
    assert labels(adapted(text)) == labels(bundled(text))


@pytest.mark.parametrize("folder", ["", "farm_tagger"])
def test_a_saved_tagger_can_be_the_base_and_gain_a_label(train_tagger, farm, tmp_path, folder):
    old = train_tagger(farm)
    old.rename_pipe("hmm_tagger", "farm_tagger")
    old.to_disk(tmp_path)
    lines = ["the/DT/DET dog/NN/NOUN runs/VBZ/VERB fast/RB/ADV ././PUNCT"] * 20
    nlp = train_tagger(lines, base=tmp_path / folder)
    assert tags(nlp("the cat sleeps fast .")) == "DT NN VBZ RB ."
    assert labels(nlp("the cats sleep .")) == labels(old("the cats sleep ."))


def test_a_base_without_examples_is_used_as_it_is(train_tagger):
    assert tables(train_tagger([], base="bundled")) == tables(untrained("en")[0])


def test_a_misspelt_base_or_a_list_of_examples_gets_its_remedy(train_tagger, farm):
    with pytest.raises(TablesError, match='Give "bundled"'):
        train_tagger(farm, base="bundeld")
    with pytest.raises(SpacyHmmError, match="lambda: examples"):
        untrained("en")[0].get_pipe("hmm_tagger").initialize([])


def test_a_base_that_is_missing_or_counted_is_refused(train_tagger, farm, tmp_path):
    with pytest.raises(TablesError, match="no tables at"):
        train_tagger(farm, base=tmp_path)
    train_tagger(farm, COUNTED).to_disk(tmp_path)
    with pytest.raises(SpacyHmmError, match="trained with Counted"):
        train_tagger(farm, base=tmp_path)


def test_the_scorer_reports_each_attribute(train_tagger, tagged_examples, farm):
    nlp = train_tagger(farm, COUNTED)
    scores = nlp.evaluate(tagged_examples(nlp, [farm[0].replace("/DT/", "/XX/")]))
    assert (scores["tag_acc"], scores["pos_acc"], scores["morph_acc"]) == (0.75, 1, 1)


def test_universal_tags_alone_are_the_parts_of_speech_too(train_tagger, estimator):
    nlp = train_tagger(["dogs/NOUN bark/VERB", "cats/NOUN purr/VERB"] * 3, estimator)
    assert [(token.tag_, token.pos_) for token in nlp("cats bark")] == [
        ("NOUN", "NOUN"),
        ("VERB", "VERB"),
    ]


@pytest.fixture(scope="module")
def pharmacy(train_tagger):
    lines = [
        f"Give/VB {drug}/DRUG {n}/CD tabs/NNS bid/RB ./."
        for drug in ["aspirin", "heparin"]
        for n in range(2, 12)
    ]
    return train_tagger(lines, lang="en", base="bundled")


def test_fine_tuning_learns_a_new_tag_and_a_new_use_of_a_word(pharmacy):
    doc = pharmacy("Take heparin 2 times bid.")
    assert [token.tag_ for token in doc] == ["VB", "DRUG", "CD", "NNS", "RB", "."]
    assert (doc[1].pos_, str(doc[3].morph)) == ("NOUN", "Number=Plur")


def test_fine_tuning_on_a_few_examples_leaves_other_words_alone(pharmacy):
    text = "Did they send it? The old man put his two bags on a cart, and we paid him."
    bundled = spacy.blank("en")
    bundled.add_pipe("hmm_tagger")
    assert [token.tag_ for token in pharmacy(text)] == [token.tag_ for token in bundled(text)]


def test_a_fine_tuned_tagger_can_be_saved_and_fine_tuned_again(pharmacy, train_tagger, tmp_path):
    pharmacy.to_disk(tmp_path)
    again = train_tagger(
        [f"Give/VB {n}/CD tabs/NNS stat/RB ./." for n in range(2, 20)], lang="en", base=tmp_path
    )
    assert [token.tag_ for token in again("Give aspirin 3 tabs stat")] == [
        "VB",
        "DRUG",
        "CD",
        "NNS",
        "RB",
    ]


def test_fine_tuning_takes_over_the_examples_conventions_for_morph(train_tagger, tmp_path):
    lines = [
        f"{who}/PRP {verb}/VBD/VERB/Tense=Past ./."
        for who in ["He", "They"]
        for verb in ["left", "slept", "won"]
    ]
    train_tagger(lines, lang="en", base="bundled").to_disk(tmp_path)
    again = train_tagger(["Dogs/NNS bark/VBP"], lang="en", base=tmp_path)
    for nlp in spacy.load(tmp_path), again:
        doc = nlp("The ship sank, and the sailors swam home.")
        assert [str(token.morph) for token in doc if token.tag_ == "VBD"] == ["Tense=Past"] * 2
