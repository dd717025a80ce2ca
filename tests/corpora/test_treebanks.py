import pytest
import spacy
from spacy.vocab import Vocab

from spacy_hmm import InputError
from spacy_hmm.corpora.splits import find_splits
from spacy_hmm.corpora.treebanks import read_treebank, write_docs


def conllu(text):
    """Tabs between columns, and "_" for those left out."""
    rows = [line.split() for line in text.strip().split("\n")]
    return "".join("\t".join((row + ["_"] * 9)[:10] if row else []) + "\n" for row in rows)


ENGLISH = conllu("""
    1 Owls owl NOUN NNS Number=Plur 4 nsubj
    2-3 DON'T
    2 do do AUX VBP _ 4 aux
    3 n't not PART RB _ 4 advmod
    4 swim swim VERB VB VerbForm=Inf 0 root _ SpaceAfter=No
    4.1 swim swim VERB VB
    5 . . PUNCT . _ 4 punct

    1 Ducks _ NOUN
    2 do
""")
PORTUGUESE = conllu("""
    1 Gosto gostar VERB _ Person=1 0 root
    2-3 do
    2 de de ADP _ _ 4 case
    3 o o DET _ Gender=Masc 4 det
    4 mar mar NOUN _ Gender=Masc 1 obl
""")


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.conllu", **settings):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return list(read_treebank(tmp_path / name, Vocab(), **settings))

    return read


def tagged(docs):
    return [[(token.text, token.tag_) for token in doc] for doc in docs]


def test_conllu_gives_every_annotation(read):
    doc = read(ENGLISH)[0]
    assert doc.text == "Owls DON'T swim. "
    assert [(t.text, t.lemma_, t.pos_, t.tag_, str(t.morph), t.head.i, t.dep_) for t in doc] == [
        ("Owls", "owl", "NOUN", "NNS", "Number=Plur", 3, "nsubj"),
        ("DO", "do", "AUX", "VBP", "", 3, "aux"),
        ("N'T", "not", "PART", "RB", "", 3, "advmod"),
        ("swim", "swim", "VERB", "VB", "VerbForm=Inf", 3, "ROOT"),
        (".", ".", "PUNCT", ".", "", 3, "punct"),
    ]


def test_missing_xpos_stays_missing(read):
    assert [(t.pos_, t.tag_, t.lemma_) for t in read(ENGLISH)[1]] == [("NOUN", "", ""), ("",) * 3]


def test_sentences_without_heads_keep_their_boundaries(read):
    (doc,) = read(ENGLISH, sentences_per_doc=5)
    assert [len(sentence) for sentence in doc.sents] == [5, 2]


def test_docs_may_end_with_the_paragraphs(read):
    one = conllu("1 a")
    text = f"# newdoc id = 1\n# newpar\n{one}\n{one}\n{one}\n#newpar id = 2\n{one}\n# newdoc\n{one}"
    assert list(map(len, read(text, sentences_per_doc=2, paragraphs=True))) == [2, 1, 1, 1]
    assert list(map(len, read(text, sentences_per_doc=4))) == [4, 1]


def test_a_column_gives_lemmas(read):
    assert read("word,lemma,tag\nran,run,VBD\n", "a.csv")[0][0].lemma_ == "run"


def test_no_features_is_an_annotation_only_in_a_file_that_has_features(read):
    assert [token.has_morph() for token in read(ENGLISH)[1]] == [True, False]
    assert not read(conllu("1 Ducks _ NOUN"))[0].has_annotation("MORPH")


def test_a_fused_token_keeps_its_text_and_the_features_of_all_its_words(read):
    (doc,) = read(PORTUGUESE)
    assert doc.text == "Gosto do mar "
    assert (doc[1].pos_, str(doc[1].morph)) == ("ADP", "Gender=Masc")
    assert [token.head.text for token in doc] == ["Gosto", "mar", "Gosto"]


def test_syntactic_words_split_a_fused_token(read):
    (doc,) = read(PORTUGUESE, syntactic_words=True)
    assert [(t.text, t.pos_) for t in doc][1:3] == [("de", "ADP"), ("o", "DET")]


@pytest.mark.parametrize("line_end", ["\r\n", "\n\n", " \n"])
def test_conllu_survives_editors_and_other_names(read, line_end):
    assert tagged(read(ENGLISH.replace("\n", line_end), "a.txt")) == tagged(read(ENGLISH))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 Owls owl NOUN", "line 1: CoNLL-U has 10 columns"),
        (conllu("1 a\n3 b"), "line 2: the ID is '3' where 2 is due"),
        (conllu("1 a _ NN"), "line 1: 'NN' is no universal POS tag"),
        (conllu("1 a _ X _ Plural"), "line 1: the features 'Plural'"),
        (conllu("1 a _ X _ _ 7 dep"), "line 1: the HEAD is 7"),
        (conllu("1 a _ X _ _ x dep"), "line 1: the HEAD 'x'"),
        (conllu("1-3 ab\n1 a\n2 b"), "line 1: the multiword token 1-3"),
        ("# only a comment\n", "holds no sentences"),
    ],
)
def test_bad_conllu_is_refused_with_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "1/2/CD ,/, //SYM\n\n#/NN\n",
        "1\\/2/CD\t,/,  //SYM\n#/NN",
        "1/2\tCD\n,\t,\n/\tSYM\n\n#\tNN\n",
        "# a comment\n1/2 CD\n, ,\n/ SYM\n\n\n# NN\n",
        "-DOCSTART- -X- O\n\n1/2 CD O\n, , O\n/ SYM O\n\n# NN O\n",
        'word,tag\n1/2,CD\n",",","\n/,SYM\n,\n#,NN\n',
        '"1/2"\t"CD"\n","\t","\n"/"\t"SYM"\n\n"#"\t"NN"\n',
        "sep=;\nword;tag\n1/2;CD\n,;,\n/;SYM\n;\n#;NN\n",
        "word, tag\n1/2, CD\n,, ,\n/, SYM\n\n#, NN\n",
        "1/2, CD\n,, ,\n/, SYM\n\n#, NN\n",
        "1/2,CD\n,,,\n/,SYM\n\n#,NN\n",
        "1/2 | CD\n, | ,\n/ | SYM\n\n# | NN\n",
        "Word | Tag\n1/2 | CD\n, | ,\n/ | SYM\n\n# | NN\n",
        "1/2 ; CD\n, ; ,\n/ ; SYM\n\n# ; NN\n",
        'Sentence ID,word,tag\ns 1,1/2,CD\ns 1,",",","\ns 1,/,SYM\ns 2,#,NN\n',
        "Sent-No.;Word;Part of speech\n1;1/2;CD\n;,;,\n;/;SYM\n2;#;NN\n",
        "id,Word,POS tag\n1,1/2,CD\n2,,,,\n3,/,SYM\n,,\n1,#,NN\n",
        "sent_id word tag\n1 1/2 CD\n\n1 , ,\n1 / SYM\nsent_id word tag\n1 # NN\n",
        "1/2;CD\n,;,\n/;SYM\n;\n#;NN\n",
        "sentence_id\tPOS\tToken\n1\tCD\t1/2\n1\t,\t,\n1\tSYM\t/\n2\tNN\t#\n",
        "| word | tag |\n|:---|---:|\n| 1/2 | CD |\n| , | , |\n| / | SYM |\n\n| # | NN |\n",
        "word tag\n---- ---\n1/2  CD\n,    ,\n/    SYM\n\n#    NN\n",
        "doc_id;sent_id;word;tag\na;1;1/2;CD\na;1;,;,\na;1;/;SYM\nb;1;#;NN\n",
        "File;Sentence;Word;Tag\na;1;1/2;CD\n;1;,;,\n;;/;SYM\nb;1;#;NN\n",
    ],
)
def test_slashes_and_columns_give_the_same_sentences(read, text):
    expected = [[("1/2", "CD"), (",", ","), ("/", "SYM")], [("#", "NN")]]
    assert tagged(read(text, "a.txt")) == expected


def test_a_column_word_may_hold_spaces(read):
    assert tagged(read("Hà Nội\tNp\nđẹp\tA\n", "a.tsv")) == [[("Hà Nội", "Np"), ("đẹp", "A")]]


def test_universal_tags_are_also_pos(read):
    assert [t.pos_ for t in read("owls/NOUN hoot/VERB", "a.txt")[0]] == ["NOUN", "VERB"]
    assert [t.pos_ for t in read("owls/NNS +/SYM", "a.txt")[0]] == ["", ""]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a/D b/N\nc/D d e/V", "line 2: 'd' is not written word/TAG"),
        ("a\tD\nb\n", "line 2: the lines above have 2 columns"),
        ("1\ta\tD\n2\tb\tN\n", "line 1: the first column seems to count"),
        ("Word,Category\nThe,DT\nowl,NN\n", "'Word' and 'Category', seems to be a header"),
        ("Wort\tWortart\nDie\tART\n", "seems to be a header"),
        ("palavra,tag\no,art\n", "seems to be a header"),
        ("utt,word,tag\nu1,a,D\nu1,owl,N\nu2,Go,V\n\n", "If the column 'utt' numbers the"),
        ("i,word,tag\n1,a,D\n2,owl,N\n1,Go,V\n", "nothing ends a sentence"),
        ("word,xpos,label\nAda,NNP,B-PER\n", "'xpos' and 'label' mean the same"),
        ("The -> DT\nowl -> NN\n", "'->' seems to separate the columns"),
        ("The: DT\nowl: NN\n", "':' seems to separate the columns"),
        ("Owls_NNS hoot_VBP\nMice_NNS hide_VBP\n", "'Owls_NNS' seems to be a word and its tag"),
        ("An|DT owl|NN hoots|VBZ\nGo|VB on|RP\n", r"'An\|DT' seems to be a word and its tag"),
        ("Word\tPenn Tag\nThe\tDT\nowl\tNN\n", "'Word' and 'Penn Tag', seems to be a header"),
        ("Owls\n", "line 1: this is neither"),
        ("My title,\nword,tag\na,D\n", "line 1: this is neither"),
        pytest.param(
            "".join(f"word{i}s\tword{i}\n" for i in range(99)), "words or lemmas", id="lemmas"
        ),
    ],
)
def test_bad_tagged_text_is_refused_with_line_and_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text, "a.txt")


@pytest.mark.parametrize(
    "text",
    [
        "DT\tThe\nNN\towl\n.\t.\n",
        "NOUN,owls\n",
        "D the\nN owl\n",
        "DT THE\nNN OWL\n",
        "det the\nnoun owl\n",
        "N\t猫\n",
    ],
)
def test_swapped_columns_are_refused_until_a_header_names_them(read, text):
    with pytest.raises(InputError, match=r"columns seem to be swapped.*header"):
        read(text, "a.txt")
    separator = next(mark for mark in "\t, " if mark in text)
    (doc,) = read(f"tag{separator}word\n{text}", "a.txt")
    assert text.startswith(f"{doc[0].tag_}{separator}{doc[0].text}\n")


@pytest.mark.parametrize(
    "text",
    [
        "I PRP\n",
        "TO TO\nNASA NNP\n",
        "I pron\nnap verb\n",
        "猫 n\n",
        "OK _\n",
        ". x\n",
        "word NN\nis VBZ\n",
        "Hi Intj\nAda Noun\n",
        "word NOUN\nis AUX\n",
        "Hà_Nội N_p\nđẹp A_a\n",
    ],
)
def test_words_that_look_like_tags_are_read(read, text):
    assert [token.text for token in read(text, "a.txt")[0]] == text.split()[::2]


def test_a_header_vouches_for_a_large_tag_set(read):
    (doc,) = read("word tag\n" + "".join(f"word{i} T{i}\n" for i in range(99)), "a.txt")
    assert doc[98].tag_ == "T98"


def test_docs_come_back_from_a_spacy_file(read, tmp_path):
    docs = read(ENGLISH)
    assert write_docs(docs, tmp_path / "new/a.spacy") == 7
    again = read_treebank(tmp_path / "new", Vocab())
    assert [doc.to_json() for doc in again] == [doc.to_json() for doc in docs]


def test_a_damaged_spacy_file_is_refused(read):
    with pytest.raises(InputError, match="not a whole DocBin"):
        read("text", "a.spacy")


@pytest.mark.parametrize(("gold_tokens", "length"), [(False, 3), (True, 1)])
def test_the_config_reader_hides_the_tags_from_the_pipeline(tmp_path, gold_tokens, length):
    (tmp_path / "a.txt").write_text("well-fed/JJ")
    reader = spacy.registry.readers.get("spacy_hmm.Treebank.v1")
    (example,) = reader(tmp_path / "a.txt", gold_tokens=gold_tokens)(spacy.blank("en"))
    assert len(example.predicted) == length
    assert example.reference[0].tag_ == "JJ"
    assert not example.predicted.has_annotation("TAG")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (
            "x-ud-train-a.conllu x-ud-train-b.conllu x-ud-train.txt x-ud-test.conllu README.md",
            ["x-ud-train-a.conllu x-ud-train-b.conllu", "", "x-ud-test.conllu"],
        ),
        ("train.conllu train.conllu.xz dev.spacy", ["train.conllu", "dev.spacy", ""]),
        ("train.tsv valid.tsv latest.tsv", ["train.tsv", "valid.tsv", ""]),
        ("a.txt b.txt LICENSE", ["a.txt b.txt", "", ""]),
    ],
)
def test_splits_go_by_file_names(tmp_path, names, expected):
    for name in names.split():
        (tmp_path / name).touch()
    assert [" ".join(f.name for f in files) for files in find_splits(tmp_path).values()] == expected


def test_a_file_of_no_split_is_announced(tmp_path, capsys):
    for name in "train.tsv", "more.tsv":
        (tmp_path / name).touch()
    find_splits(tmp_path)
    assert capsys.readouterr().out.endswith("in their names: more.tsv\n")


def test_a_test_split_is_never_trained_on(tmp_path):
    (tmp_path / "test.conllu").touch()
    with pytest.raises(InputError, match="nothing to train on"):
        find_splits(tmp_path)
