import re
from html.parser import HTMLParser

import pytest

from spacy_hmm import SpacyHmmError
from spacy_hmm.drawing.lettering import display_width, marked_pieces, percent, printable
from spacy_hmm.drawing.states import MAX_STATES, draw_states
from spacy_hmm.drawing.trellis import Route, draw_trellis

MARKUP = "<script>\"&'{{ 7 }}"


class Page(HTMLParser):
    def __init__(self, picture):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed(picture.page)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def all(self, name):
        return [attributes for tag, attributes in self.elements if tag == name]


def trellis(words, paths=1):
    routes = [Route(["A"] * len(words), 0.7), Route(["B"] * len(words), 0.3)]
    return draw_trellis(words, [{"A": 0.7, "B": 0.3}] * len(words), routes[:paths])


def test_markup_in_any_field_stays_text():
    routes = [Route(["B"], 0.6), Route([MARKUP], 0.4)]
    drawn = draw_trellis([MARKUP], [{MARKUP: 0.9, "B": 0.1}], routes)
    table = {MARKUP: {MARKUP: 1.0}}
    for picture in drawn, draw_states({MARKUP: 1.0}, table, table):
        page = Page(picture)
        assert not page.all("script")
        assert MARKUP in page.texts
        assert not re.search(r"\b(src|href)=|url\(|@import", picture.page)


def test_paths_after_the_best_are_dashed_and_named_by_where_they_differ():
    page = Page(trellis(["one", "two"], paths=2))
    lines = [line for line in page.all("line") if line["x1"] != line["x2"]]
    assert sorted("stroke-dasharray" in line for line in lines) == [False, True]
    assert {"70%", "30%", "╍╍ path 2"} <= set(page.texts)


def test_a_path_may_take_a_state_that_has_no_posterior():
    page = Page(draw_trellis(["hi"], [{"A": 1.0}], [Route(["A"], 0.999), Route(["B"], 0.001)]))
    assert len(page.all("rect")) == 2


def test_a_long_trellis_wraps_and_loses_no_word():
    words = [f"word{number}" for number in range(100)]
    page = Page(trellis(words))
    assert len(page.all("svg")) > 5
    assert max(float(svg["width"]) for svg in page.all("svg")) <= 920
    assert set(words) <= set(page.texts)


@pytest.mark.parametrize(("words", "runs_left"), [(["a", "b"], False), (["שלום", "עולם"], True)])
def test_the_trellis_runs_the_way_its_script_does(words, runs_left):
    first, second = (float(t["x"]) for t in Page(trellis(words)).all("text") if t["y"] == "20")
    assert (first > second) == runs_left


def test_the_state_diagram_has_an_arrow_for_each_possible_transition():
    transitions = {"A": {"A": 0.25, "B": 0.75}, "B": {"A": 1.0, "B": 0.0}}
    page = Page(draw_states({"A": 1.0}, transitions, {"A": {"x": 1.0}, "B": {"y": 1.0}}))
    assert (len(page.all("circle")), len(page.all("path"))) == (2, 3)
    assert {"0.25", "0.75"} <= set(page.texts)


def test_too_many_states_are_refused():
    table = {str(state): {} for state in range(MAX_STATES + 1)}
    with pytest.raises(SpacyHmmError, match="limit is 24"):
        draw_states({}, table, table)


def test_overlapping_marks_cover_each_character_once():
    pieces = list(marked_pieces("abcdef", [(2, 4), (1, 3), (2, 3)]))
    assert pieces == [("a", False), ("bc", True), ("d", True), ("ef", False)]


def test_controls_are_escaped_and_joiners_are_not():
    assert printable("\x1b[2J\x9b\u202e\n\t\u200d") == "\\u001b[2J\\u009b\\u202e\\u000a\t\u200d"


def test_width_counts_terminal_cells():
    assert display_width("猫e\u0301") == 3


def test_percentages_never_round_to_certainty():
    assert [percent(p) for p in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
