"""The quick tokenizer against spaCy's own, which is the oracle."""

import pickle
import random
import re

import pytest
import spacy
from spacy import util
from spacy.tokenizer import Tokenizer

from spacy_hmm import SpacyHmmError, use_quick_tokenizer
from spacy_hmm.tokenizer.quick import QuickTokenizer

PIECES = [
    *["the", "Dog", "US", "C", "A", "km", "mph", "s", "S", "e", "com", "www", "http://", "Twelfth"],
    *["n't", "'s", "’s", "don't", "gonna", "Mr.", "e.g.", "a.m.", ":)", "(:", "<3", "and/or"],
    *["0", "12", "1,5", "3rd", "°", "²", "é", "ß", "İ", "Ж", "ж", "中", "\u0301", "😀", "x" * 101],
    *".,;:!?()[]\"'“”$€%&*=+-–—…/@#_~<>",
    *["..", "...", ".......", "--", "\n", "\n\n", "\t", "\xa0", "  ", *[" "] * 14],
]
ATTRIBUTES = ["ORTH", "NORM", "SPACY", "IDX", "SENT_START"]
TEXT = "Mr. Lee won't pay US$5 (e.g., for well-known 10km runs)...\nI'm off :)"


def random_texts(seed, count=400):
    chooser = random.Random(seed)
    return ["".join(chooser.choices(PIECES, k=chooser.randrange(25))) for _ in range(count)]


def quick(lang="en", **options):
    nlp = spacy.blank(lang)
    use_quick_tokenizer(nlp, **options)
    return nlp


@pytest.fixture(scope="module")
def bare():
    """Both tokenizers, without the special cases that make each change of a rule slow."""
    ours, theirs = quick("xx"), spacy.blank("xx")
    ours.tokenizer.rules = theirs.tokenizer.rules = {}
    return ours, theirs


def assert_same_tokens(ours, theirs, texts):
    for text in texts:
        found, expected = (nlp.make_doc(text).to_array(ATTRIBUTES) for nlp in (ours, theirs))
        assert found.tolist() == expected.tolist(), text


def words(doc):
    return [token.text for token in doc]


@pytest.mark.parametrize("lang", ["en", "de"])
def test_tokens_and_word_attributes_are_spacys_whether_or_not_cached(lang):
    ours, theirs = quick(lang), spacy.blank(lang)
    assert isinstance(ours.tokenizer, QuickTokenizer)
    assert_same_tokens(ours, theirs, random_texts(0) + random_texts(1, 100) * 4)
    names = [*ours.vocab.lex_attr_getters]
    for text in random_texts(0, 150):
        assert ours(text).to_array(names).tolist() == theirs(text).to_array(names).tolist(), text


@pytest.mark.parametrize(
    "rule",
    [
        *["s", "(?<=[a-z])S", r"(?<![0-9])km", r"[^a-z]+", r"\w\.", r"(e|-)+", "-*", r"\bthe"],
        *["(?i:K)m", "(?=Dog)", r"(?<=e)(?=D)", "mph|-", r"(?:-\.)+", r"[.]{2,9}", r"\d{7}"],
    ],
)
def test_a_users_affix_rules_are_followed(bare, rule):
    ours, theirs = bare
    for nlp in ours, theirs:
        nlp.tokenizer.suffix_search = util.compile_suffix_regex([r"\.\.+", ",", rule]).search
        nlp.tokenizer.infix_finditer = util.compile_infix_regex(["/", rule]).finditer
    assert_same_tokens(ours, theirs, random_texts(2, 200))


@pytest.mark.parametrize(
    "search",
    [
        None,
        re.compile("DOG$", re.IGNORECASE).search,
        re.compile(r"\.").match,
        lambda text: re.search("km$", text),
    ],
)
def test_a_rule_may_be_any_function_or_none(bare, search):
    ours, theirs = bare
    for nlp in ours, theirs:
        nlp.tokenizer.suffix_search = search
        nlp.tokenizer.prefix_search = nlp.tokenizer.infix_finditer = None
    assert_same_tokens(ours, theirs, random_texts(3, 200))


def customise(nlp):
    nlp.tokenizer.add_special_case("the Dog", [{"ORTH": "the Dog", "NORM": "pet"}])
    nlp.tokenizer.add_special_case("mph", [{"ORTH": "m"}, {"ORTH": "ph", "NORM": "hourly"}])
    nlp.tokenizer.token_match = re.compile(r"#\w+$").match
    nlp.tokenizer.suffix_search = util.compile_suffix_regex([*nlp.Defaults.suffixes, "e"]).search
    return nlp


@pytest.fixture(scope="module")
def customised():
    return customise(spacy.blank("en"))


def test_customising_holds_whether_it_comes_before_or_after(customised):
    before, after = customise(spacy.blank("en")), quick()
    use_quick_tokenizer(before)
    list(after.pipe(random_texts(4, 100) * 4))
    for nlp in before, customise(after):
        assert_same_tokens(nlp, customised, [*random_texts(4, 100), "the Dog did 5 mph"])


def test_saving_and_pickling_keep_the_tokenizer_and_its_rules(customised, tmp_path):
    nlp = customise(quick(longest_chunk=5000))
    nlp.to_disk(tmp_path)
    for copy in spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp)):
        assert isinstance(copy.tokenizer, QuickTokenizer)
        assert copy.tokenizer.longest_chunk == 5000
        assert_same_tokens(copy, customised, [*random_texts(5, 100), "the Dog did 5 mph"])


def test_workers_give_the_same_tokens():
    found = list(map(words, quick().pipe([TEXT] * 4, n_process=2, batch_size=1)))
    assert found == [words(spacy.blank("en")(TEXT))] * 4


def test_nothing_met_in_a_memory_zone_outlasts_it():
    ours, theirs = quick(), spacy.blank("en")
    strings = len(ours.vocab.strings)
    for _ in range(3):
        with ours.memory_zone():
            assert_same_tokens(ours, theirs, random_texts(6, 50) * 3)
    assert len(ours.vocab.strings) == strings
    assert_same_tokens(ours, theirs, random_texts(6, 50) * 3)


def searches_made(tokenizer, texts):
    searched, search = [], tokenizer.prefix_search
    tokenizer.prefix_search = lambda text: searched.append(text) or search(text)
    searched.clear()
    for text in texts:
        tokenizer(text)
    return len(searched)


def test_words_after_a_special_case_are_cached_too():
    assert searches_made(quick().tokenizer, ["don't " + "zebra " * 1000]) < 10


def test_the_cache_is_bounded():
    tokenizer = quick().tokenizer
    tokenizer.max_cache_size = 50
    texts = [f"word{number}" for number in range(1000)]
    assert searches_made(tokenizer, texts * 5) >= 950 * 5
    assert len(tokenizer._misses) <= 50


@pytest.mark.parametrize("mark", ["=", "a.:", "😀*"])
def test_no_rule_sees_more_than_the_longest_chunk(mark):
    nlp, lengths = quick(longest_chunk=100), []
    search = nlp.tokenizer.prefix_search
    nlp.tokenizer.prefix_search = lambda text: lengths.append(len(text)) or search(text)
    text = f"I'm  {mark * 1000} done. "
    doc = nlp(text)
    assert max(lengths) == 100
    assert doc.text == text
    assert [token.norm_ for token in (*doc[:3], *doc[-2:])] == ["i", "am", " ", "done", "."]
    assert [token.i for token in doc if token.is_sent_start] == [0]


def test_chunks_up_to_the_longest_get_spacys_tokens():
    texts = [" ".join(["(" + "=" * 97 + "a)"] * 3), TEXT * 9]
    assert_same_tokens(quick(longest_chunk=100), spacy.blank("en"), texts)


def test_a_longest_chunk_below_one_is_refused():
    with pytest.raises(SpacyHmmError, match="1 or more"):
        quick(longest_chunk=0)


def test_other_tokenizers_and_pipelines_that_only_add_components_are_left_alone():
    nlp = spacy.blank("zh")
    tokenizer = nlp.tokenizer
    use_quick_tokenizer(nlp)
    assert nlp.tokenizer is tokenizer
    assert "spacy_hmm" not in nlp.config.to_str()
    nlp = spacy.blank("en")
    nlp.add_pipe("hmm_lemmatizer")
    assert type(nlp.tokenizer) is Tokenizer
