import re
from dataclasses import replace
from pathlib import Path

import pytest
import spacy
from spacy import displacy

from spacy_hmm import HiddenMarkovModel, SpacyHmmError, explain
from spacy_hmm.pipeline.explanation import draw_report, report_sentences
from spacy_hmm.pipes import CHECKER, TAGGER

TEXT = "  It rains  <script>. Apple eats Alice."


def pipeline(*factories):
    nlp = spacy.blank("en")
    for factory in factories:
        nlp.add_pipe(factory, config={"method": "ngram"} if factories == (CHECKER,) else {})
    return nlp


@pytest.mark.parametrize("factories", [(TAGGER,), (CHECKER,), (TAGGER, CHECKER)])
def test_a_report_holds_what_its_components_give(factories):
    nlp = pipeline(*factories)
    doc = nlp(TEXT)
    first, second = report_sentences(nlp, doc)
    assert [word.text for word in first.words[:2]] == ["It", "rains"]
    assert second.text == "Apple eats Alice."
    assert (second.evidence is not None) == (CHECKER in factories)
    assert len(first.routes) == (3 if TAGGER in factories else 0)
    for route in first.routes[:1]:
        assert list(route.states) == [word.tag for word in first.words]
    assert "&lt;script&gt;" in explain(nlp, doc)._repr_html_()


def test_a_pipeline_without_our_components_is_refused():
    with pytest.raises(SpacyHmmError, match="neither hmm_tagger nor semantic_checker"):
        explain(pipeline(), "Hello.")


def test_the_page_marks_the_fault_and_keeps_markup_as_text(run):
    assert run("explain", TEXT, "--html", "page.html").code == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert "<mark>Apple</mark>" in page
    assert "<svg" in page
    assert "<script" not in page


@pytest.mark.parametrize("method", ["full", "exact"])
def test_markup_in_any_field_stays_text(method):
    def marked_up(record):
        texts = {key: "<script>" for key, value in vars(record).items() if isinstance(value, str)}
        return replace(record, **texts)

    nlp = pipeline(TAGGER, CHECKER)
    nlp.get_pipe(CHECKER).method = method
    (report,) = report_sentences(nlp, nlp("Apple eats Alice."))
    evidence = replace(
        report.evidence,
        roles=[*map(marked_up, report.evidence.roles)],
        faults=[*map(marked_up, report.evidence.faults)],
        trigrams=[each._replace(words=["<script>"]) for each in report.evidence.trigrams],
    )
    words = [word._replace(text="<script>", tag="<script>") for word in report.words]
    page = draw_report([report._replace(text="<script>", words=words, evidence=evidence)]).page
    assert "&lt;script&gt;" in page
    assert not re.search(r"<script|\b(src|href)=|url\(|@import", page)


def test_the_terminal_shows_the_roles_or_the_trigrams(run):
    rows = [line.split()[:3] for line in run("explain", "Apple eats Alice.").out.splitlines()]
    assert ["Apple", "subject", "eats"] in rows
    assert "* * apple" in run("explain", "--method", "exact", "Apple eats Alice.").out


def test_too_much_text_is_refused(run):
    Path("a.txt").write_text("Cats nap.\n" * 30_000)
    assert "at most 50,000 characters" in run("explain", "--file", "a.txt").err


def test_the_faults_render_in_displacy():
    doc = pipeline(TAGGER, CHECKER)("Apple eats Alice.")
    html = displacy.render(doc, style="span", options={"spans_key": "implausible"}, jupyter=False)
    assert "unlikely subject" in html


def test_a_model_draws_its_states_and_its_trellis():
    hmm = HiddenMarkovModel(
        start={0: 0.5, 1: 0.5},
        transitions={0: {0: 0.5, 1: 0.25}, 1: {1: 0.5}},
        emissions={0: {"a": 1.0}, 1: {"a": 1.0}},
        end={0: 0.25, 1: 0.5},
    )
    assert hmm._repr_html_().count("<circle") == 2
    # The paths 1 1, 0 0 and 0 1 have the probabilities 1/8, 1/16 and 1/16.
    trellis = hmm.draw_trellis("aa").html
    assert ">50%</td>" in trellis
    assert trellis.count(">25%</td>") == 2
