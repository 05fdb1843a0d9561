"""The drawing of an automaton."""

from itertools import combinations

from trepan.sequences import Automaton
from trepan_gui.features.sequences.drawing import _drawing


def test_long_events_are_spelt_out_in_a_key_and_no_label_hides_anything(qapp):
    symbols = ("buy", "complain", "Submitted a complaint by telephone")
    drawing = _drawing(Automaton(symbols, ((0, 1, 2), (2, 3, 0), (3, 0, 1), (1, 2, 3)), (*"abab",)))
    assert drawing.key == [f"[1] {symbols[2]}"]
    rooms = [*drawing.layout.boxes, *(room for _, room in drawing.labels)]
    assert not any(a.intersects(b) for a, b in combinations(rooms, 2))


def test_three_states_that_all_meet_form_a_triangle_with_the_start_at_the_left(qapp):
    boxes = _drawing(Automaton(("0", "1"), ((1, 2), (2, 0), (0, 1)), (*"abb",))).layout.boxes
    assert len({box.y() for box in boxes}) == 2
    assert boxes[0].x() == min(box.x() for box in boxes)
