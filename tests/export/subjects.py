"""A small measured tree whose every name is awkward, with figures that can be checked by eye."""

from collections import Counter
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from trepan.engine.settings import Settings
from trepan.evaluation.fidelity import Accuracy, ClassFidelity, Tally
from trepan.evaluation.number_errors import number_fidelity
from trepan.evaluation.shares import Share
from trepan.export.subject import ExportSubject, Provenance, Source
from trepan.shareable import Shareable
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.names import Names, Quantity
from trepan.tree.nodes import Node, Scatter, Split, Tree
from trepan.tree.snapshots import Event, Snapshot

SCRIPT = '<script src="http://example.invalid/a.js">a & b</script>'
MODEL_SHA, TABLE_SHA = "ab" * 32, "cd" * 32


def subject(classes=("<15.75", "=1+1"), column="年齢", category=SCRIPT, names=None, **others):
    low, high = classes
    conditions = (
        Condition(column, Comparison.AT_MOST, -2.5),
        Condition("home", Comparison.IS, category),
        Condition("debt", Comparison.ABOVE, 7.0),
    )
    yes = Node(2, 1, 0.1, (0.2, 0.8), (4, 16), 0)
    no = Node(3, 0, 0.9, (0.9, 0.1), (162, 18), 0)
    root = Node(1, 0, 1.0, (0.83, 0.17), (166, 34), 0, Split(MOfN(2, conditions), yes, no))
    kinds = {column: Kind.NUMBER, "home": Kind.CATEGORY, "debt": Kind.NUMBER, "sex": Kind.CATEGORY}
    columns = tuple(Column(name, kind, has_empty=False) for name, kind in kinds.items())
    tree = Tree(root, columns, classes, names or Names())
    leaves = {
        2: Tally(high, {high: 6, low: 4}, {high: 5, low: 5}, {high: 6.0, low: 4.0}),
        3: Tally(low, {high: 9, low: 81}, {high: 18, low: 72}, {high: 9.0, low: 81.0}),
    }
    accuracy = Accuracy(Share(91, 100), Share(77, 100), Share(77, 100))
    snapshot = Snapshot(
        *(tree, 1, Event.EDIT, "", 1, 0.89, None, 0, 1234, True),
        edits=('Kept "debt" in the test.',),
        kept_out=("sex",),
    )
    provenance = Provenance(
        *(Source("a <b> & c.csv", TABLE_SHA), 300, 5, None, "outcome"),
        *(Source("risk.joblib", MODEL_SHA), "MLPClassifier", "The class that the model gives"),
        *(
            (Shareable("It was saved by another <version>."),),
            (("Trepan", "0.1.0"), ("numpy", "2.4.6")),
        ),
    )
    fidelity = ClassFidelity(Share(87, 100), low, Share(85, 100), leaves, accuracy)
    return ExportSubject(
        tree, snapshot, fidelity, provenance, Settings(random_state=123456), **others
    )


def measured(leaves, used=None, *, labelled=True, scored=True, column="c{}"):
    """A chain of tests, with a leaf for each class and its counts of the model's answers.

    The counts are of held-back rows. Three times as many were used, unless `used` says otherwise.
    The model is always right.
    """
    used = used or [{each: 3 * rows for each, rows in counts.items()} for _, counts in leaves]
    classes = tuple(sorted({*(answer for answer, _ in leaves), *chain(*used)}))
    node, tallies = None, {}
    for place, (answer, counts) in reversed(list(enumerate(leaves))):
        real = tuple(used[place].get(each, 0) for each in classes)
        shares = tuple(float(each == answer) for each in classes)
        leaf = Node(2 * place + 1 + bool(node), classes.index(answer), 0.1, shares, real, 0)
        sums = {each: float(counts.get(each, 0)) for each in classes if scored}
        tallies[leaf.id] = Tally(answer, counts, counts if labelled else {}, sums)
        if node:
            test = MOfN(1, (Condition(column.format(place), Comparison.ABOVE, 7.0),))
            real = tuple(map(sum, zip(real, node.real_counts, strict=True)))
            leaf = Node(2 * place + 1, leaf.label, 0.1, shares, real, 0, Split(test, leaf, node))
        node = leaf
    columns = tuple(
        Column(column.format(place), Kind.NUMBER, has_empty=False) for place in range(len(leaves))
    )
    tree, given = Tree(node, columns, classes), sum((Counter(c) for _, c in leaves), Counter())
    ((commonest, rows),) = given.most_common(1)
    agreement = Share(sum(tally.agreeing for tally in tallies.values()), given.total())
    fidelity, other = (
        ClassFidelity(agreement, commonest, Share(rows, given.total()), tallies),
        subject(),
    )
    snapshot = replace(other.snapshot, tree=tree, edits=(), kept_out=())
    return ExportSubject(
        tree, snapshot, fidelity, replace(other.provenance, warnings=()), other.settings
    )


def amounts(scale=1.0, *, is_probability=False, errors=(1, 2, 6), labelled=True):
    """A tree that gives 10, 20 and 60 times `scale`, each to 100 rows used and 40 held back.

    The model lies `errors` above and below those by turns, and the label is 1 above the model.
    """
    means = tuple(scale * mean for mean in (10, 20, 60))
    spreads = [scale * error for error in errors]
    model = np.repeat(means, 40) + np.repeat(spreads, 40) * np.tile([1, -1], 60)

    def node(id_, label, part, test=None, *children):
        mine = model[part]
        split = test and Split(MOfN(1, (Condition(test, Comparison.ABOVE, 0.0),)), *children)
        scatter = Scatter(mine.std(), mine.std(), 1 - mine.var() / model.var())
        return Node(id_, label, 0.1, (1.0,), (len(mine) * 5 // 2,), 0, split, scatter=scatter)

    small = node(2, 0, np.s_[:80], "age", node(4, 0, np.s_[:40]), node(5, 1, np.s_[40:80]))
    root = node(1, 1, np.s_[:], "small", small, node(3, 2, np.s_[80:]))
    rows = pd.DataFrame({"age": np.repeat([1.0, 0, 0], 40), "small": np.repeat([1.0, 1, 0], 40)})
    columns = tuple(Column(name, Kind.NUMBER, has_empty=False) for name in rows)
    quantity = Quantity.of(model, "Loss", is_probability=is_probability)
    tree, other = Tree(root, columns, means, Names(quantity=quantity)), subject()
    return ExportSubject(
        tree,
        replace(other.snapshot, tree=tree, edits=(), kept_out=()),
        number_fidelity(tree, rows, model, model + scale if labelled else None),
        replace(other.provenance, warnings=(), quantity=quantity, explains="The model's number"),
        other.settings,
    )
