import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from tests.export.subjects import subject
from tests.problems import all_rows_of
from tests.random_trees import random_tree
from trepan import Trepan
from trepan.export.python import tree_python
from trepan.export.sql import tree_sql
from trepan.export.text import tree_dot, tree_text
from trepan.tree.names import Names
from trepan.wording import one_line


def test_the_text_of_a_known_tree():
    tree = Trepan(lambda rows: rows[:, 0] & rows[:, 1], random_state=0).fit(all_rows_of(3) > 0)
    assert tree.export_text(class_names=["off", "on"]).splitlines() == [
        "all of",
        "│  • x0 is True",
        "│  • x1 is True",
        "├─ yes: on  (leaf 2: 2 real rows, the model agrees on 2)",
        "└─ no:  off  (leaf 3: 6 real rows, the model agrees on 6)",
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_line_break_in_a_name_stays_on_its_line(seed):
    root = (tree := random_tree(seed)).root
    checklists = sum(len(test.conditions) for test in root.tests if test.heading)
    assert len(tree_text(tree).splitlines()) == len(tree.nodes) + checklists


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
@pytest.mark.parametrize("seed", range(5))
def test_graphviz_shows_every_name_as_it_is(seed):
    tree = random_tree(seed)
    drawn = subprocess.run(["dot", "-Tsvg"], input=tree_dot(tree).encode(), capture_output=True)
    texts = ElementTree.fromstring(drawn.stdout).iterfind(".//{*}text")
    shown = {text.text.removeprefix("• ") for text in texts}
    assert {one_line(str(c)) for test in tree.root.tests for c in test.conditions} <= shown
    assert {tree.classes[leaf.label] for leaf in tree.root.leaves} <= shown


def test_text_and_dot_use_the_display_names_and_code_uses_the_tables():
    tree = subject(names=Names({"=1+1": "Decline"}, {"debt": "Owed"})).tree
    for text in (tree_text(tree), tree_dot(tree)):
        assert ("Owed > 7" in text, "Decline" in text, "debt" in text) == (True, True, False)
    for code in (tree_sql(tree), tree_python(tree)):
        assert ("Owed" in code, "Decline" in code, "debt" in code) == (False, False, True)
