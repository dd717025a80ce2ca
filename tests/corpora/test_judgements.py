import pytest
import spacy

from spacy_hmm import InputError
from spacy_hmm.corpora.judgements import Labelled, Pair, read_judgements

EXPECTED = [Labelled('"Hush," said Ada.', True), Labelled("Soup sings; loudly.", False)]


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_text(text, encoding="utf-8")
        return list(read_judgements(tmp_path / "a.csv"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        '{"text": "\\"Hush,\\" said Ada.", "label": true}\n\n'
        '{"label": 0, "text": "Soup sings; loudly."}',
        'text,label\n"""Hush,"" said Ada.",TRUE\nSoup sings; loudly.,FALSE\n',
        'sep=;\nLabel;Text;id\nyes;"""Hush,"" said Ada.";1\n;;\nno;"Soup sings; loudly.";2\n',
        'text\tlabel\n"Hush," said Ada.\t1\nSoup sings; loudly.\t0\n',
        '"text"\t"label"\n"""Hush,"" said Ada."\t1.0\n"Soup sings; loudly."\t0.0\n',
    ],
)
def test_every_format_gives_the_same_sentences(read, text):
    assert read(text) == EXPECTED


def test_a_cell_may_be_as_long_as_a_line(read):
    text = "Owls, hoot. " * 20_000 + "Yes."
    assert read(f'text,label\n"{text}",1\n') == [Labelled(text, True)]


def test_quotes_in_tsv_join_lines_only_where_those_are_no_rows(read):
    assert read('text\tlabel\n"Ada\nate."\t1\n') == [Labelled("Ada\nate.", True)]
    assert [text for text, _ in read('text\tlabel\n"Go.\t1\nNow."\t1\n')] == ['"Go.', 'Now."']


def test_pairs_are_read_and_may_span_lines(read):
    assert read('good,bad\n"Ada\nate.",Soup ate.\n') == [Pair("Ada\nate.", "Soup ate.")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ada ate.,1\n", "line 1: the first row must be a header"),
        ("text,label\nAda ate.,maybe\n", "line 2: the label is 'maybe'"),
        ("text,label\nAda ate, then left.,1\n", "line 2: the header has 2 columns"),
        ('text,label\nAda ate.,1\n"Soup ate.,0\nBo ate.,1\n', "line 3: .*quote left open"),
        ("text,label\n,1\n", "line 2: the field 'text' is empty"),
        ('{"text": "Ada ate."}', "line 1: there is no field 'label'"),
        ("text,label\n", "holds no sentences"),
    ],
)
def test_a_bad_row_is_refused_and_not_dropped(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_the_config_reader_labels_and_links_a_pair(tmp_path):
    (tmp_path / "a.tsv").write_text("good\tbad\nAda ate.\tSoup ate.\n")
    reader = spacy.registry.readers.get("spacy_hmm.Judgements.v1")(tmp_path / "a.tsv")
    good, bad = (example.reference for example in reader(spacy.blank("en")))
    assert (good.cats, bad.cats) == ({"plausible": 1.0}, {"plausible": 0.0})
    assert good.user_data["plausibility_pair"] == bad.user_data["plausibility_pair"]
