import pytest
import spacy

from spacy_hmm.pipes import CHECKER, LEMMATIZER, SENTER, TAGGER, load_pipeline
from spacy_hmm.tokenizer.quick import QuickTokenizer


@pytest.mark.parametrize(
    ("factories", "settings", "running"),
    [
        ([TAGGER], {}, [SENTER, TAGGER]),
        ([TAGGER], {"lemmas": True}, [SENTER, TAGGER, LEMMATIZER]),
        ([CHECKER], {}, [SENTER, TAGGER, CHECKER]),
        ([CHECKER], {"method": "ngram"}, [SENTER, CHECKER]),
        ([TAGGER, CHECKER], {"method": "ngram"}, [SENTER, TAGGER, CHECKER]),
    ],
)
def test_only_the_needed_components_run(factories, settings, running):
    assert load_pipeline(None, *factories, **settings).pipe_names == running


def test_a_saved_pipeline_gets_the_quick_tokenizer_and_keeps_what_others_may_read(tmp_path):
    nlp = spacy.blank("en")
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    for factory in TAGGER, LEMMATIZER, "merge_entities":
        nlp.add_pipe(factory)
    nlp.to_disk(tmp_path)
    loaded = load_pipeline(str(tmp_path), TAGGER)
    assert loaded.pipe_names == nlp.pipe_names
    assert isinstance(loaded.tokenizer, QuickTokenizer)
    assert len(loaded.make_doc("gimme")) == 2
