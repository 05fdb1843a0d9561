"""The charts of a comparison, a scorecard, Naive Bayes' evidence and a Bayesian network."""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from trepan.charts import (
    MOST_BARS,
    MOST_LISTED,
    Bar,
    Chart,
    Graph,
    GraphNode,
    Ink,
    Listing,
    share_bar,
)
from trepan.readable.results import ClassifierComparison, Measure
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Names, class_text
from trepan.wording import counted

if TYPE_CHECKING:
    from trepan.engine.arrays import Floats
    from trepan.readable import BayesianNetwork, MixedNaiveBayes, SparsePerceptron

DEPENDENCE = "A learnt arrow is a dependence, and not a cause."
_MOST_CLASS_COLUMNS = 6


def comparison_chart(found: ClassifierComparison, names: Names) -> Chart:
    """Return a bar for each classifier's share of right answers."""
    bars = []
    for each in found.entries:
        size = "size unknown" if each.size is None else each.size_text
        ink = Ink.MAIN if each.classifier else Ink.OPPOSITE
        bars.append(share_bar(f"{each.who} ({size})", each.share, ink))
    if found.measure is Measure.FIDELITY:
        bars[0] = replace(bars[0], figure="100% by definition", interval=None)
    bars.append(share_bar("Always the commonest class", found.baseline, Ink.QUIET))
    return Chart(
        "Would a readable classifier do as well?",
        " ".join([found.verdict.sentence, *map(names.in_sentence, found.notices)]),
        f"{found.measure}, on {counted(found.baseline.total, 'held-back row')}",
        tuple(bars),
        key=(
            (Ink.OPPOSITE, "The model and its tree"),
            (Ink.MAIN, "Readable classifiers"),
            (Ink.QUIET, "No classifier"),
        ),
    )


def scorecard_chart(
    perceptron: SparsePerceptron, names: Names, label: Value | None = None
) -> Chart:
    """Every class's card, or with more than two classes only that of `label`."""
    classes = [class_text(each, names) for each in perceptron.classes_.tolist()]
    cards, title = perceptron.scorecards_, "The scorecard"
    if len(classes) == 2:
        sentence = (
            "Add to the starting points those of every condition that a row meets. With a total "
            f"above 0 the answer is {classes[1]}, and otherwise {classes[0]}."
        )
    else:
        sentence = (
            "For each class, add to its starting points those of every condition that a row meets. "
            "The class with the highest total is the answer; of equals, the one listed first."
        )
        if chosen := tuple(card for card in cards if card.label == label):
            cards, title = chosen, f'{title} for "{names.of_class(chosen[0].label)}"'
    sentence += " An empty cell meets a condition only where the condition says so."
    rows = [
        (names.of_class(card.label), text, _signed(f"{points:,}"))
        for card in cards
        for text, points in [
            ("Starting points", card.start),
            *((str(names.in_condition(condition)), points) for condition, points in card.lines),
        ]
    ]
    if len(rows) > MOST_LISTED:
        sentence += (
            f" Only the first {MOST_LISTED} of {len(rows):,} lines are listed, which is not enough "
            "to work out an answer."
        )
    rows = rows[:MOST_LISTED]
    listing = Listing(("Class", "Condition", "Points"), tuple(rows))
    if len(classes) == 2:
        listing = Listing(("Condition", f"Points for {classes[1]}"), tuple(row[1:] for row in rows))
    return Chart(title, sentence, "", listing=listing)


def evidence_chart(bayes: MixedNaiveBayes, names: Names, label: Value | None = None) -> Chart:
    """The evidence for `label`: by default the second of two classes, or the first of more."""
    classes = bayes.classes_.tolist()
    is_pair = len(classes) == 2
    at = classes.index(label) if label in classes else int(is_pair)
    named = [class_text(each, names) for each in classes]
    # Of two classes, one's evidence is the other's negated, and the gap is the log odds.
    lines = [(text, weights * (1 + is_pair)) for text, weights in _evidence_lines(bayes, names, at)]
    bars = tuple(
        Bar(text, _signed(f"{w:.2f}"), 0, w, ink=Ink.MAIN if w >= 0 else Ink.OPPOSITE)
        for text, weights in lines[:MOST_BARS]
        for w in [float(weights[at])]
    )
    sentence = "A row's evidence is the start plus one figure for each of its columns. " + (
        f"With a total above 0 the answer is {named[at]}, and below 0 it is {named[1 - at]}."
        if is_pair
        else "The class with the highest total is the answer."
    )
    sentence += " A column or a value that has no figure counts 0. The figures are rounded."
    listing = None
    if len(lines) > MOST_BARS or not is_pair:
        shown = [at] if is_pair or len(classes) > _MOST_CLASS_COLUMNS else range(len(classes))
        listing = Listing(
            ("Where", *(f"Evidence for {named[c]}" for c in shown)),
            tuple(
                (text, *(_signed(f"{weights[c]:.2f}") for c in shown))
                for text, weights in lines[:MOST_LISTED]
            ),
        )
    if len(lines) > MOST_BARS:
        listed = "all" if len(lines) <= MOST_LISTED else f"only the first {MOST_LISTED}"
        sentence += (
            f" The bars show the first {MOST_BARS} of {len(lines):,} figures, from the most "
            f"telling columns, and the list has {listed}."
        )
    against = f"For {named[1 - at]}" if is_pair else f"Against {named[at]}"
    return Chart(
        f"Naive Bayes: the evidence for {named[at]}",
        sentence,
        "Evidence, in log odds" if is_pair else "Evidence, in log odds against the average class",
        bars,
        key=((Ink.MAIN, f"For {named[at]}"), (Ink.OPPOSITE, against)),
        in_percent=False,
        listing=listing,
    )


def network_graph(
    network: BayesianNetwork,
    shares: Mapping[str, Floats],
    names: Names,
    answer: str | None,
    fixed: Container[str] = (),
    marked: Container[str] = (),
) -> Graph:
    """Return a graph of the nodes in `shares`, in their order.

    The states of the node `answer` are classes. An arrow between two `marked` nodes is marked.
    """
    order, nodes = list(shares), []
    for name in order:
        states = map(names.of_class if name == answer else value_text, network.states(name))
        bars = tuple(zip(states, shares[name].clip(0, 1).round(12).tolist(), strict=True))
        nodes.append(GraphNode(names.of_column(name), bars, name in fixed, name in marked))
    arrows = [(tail, head) for tail, head in network.edges_ if tail in shares and head in shares]
    lit = (at for at, ends in enumerate(arrows) if all(end in marked for end in ends))
    numbered = tuple((order.index(tail), order.index(head)) for tail, head in arrows)
    return Graph(tuple(nodes), numbered, tuple(lit))


def network_chart(network: BayesianNetwork, names: Names) -> Chart:
    """The part of a Bayesian network that decides its label."""
    label, blanket, shares = str(network.label_), network.blanket, network.distributions({})
    shown = {name: shares[name] for name in (*blanket, label)}
    sentence = (
        f"Its answer is the likeliest state of the marked node, given "
        f"{counted(len(blanket), 'column')}. {DEPENDENCE} The bars are the network's."
    )
    names = replace(names, columns={**names.columns, label: "Its answer"})
    graph = network_graph(network, shown, names, label, marked=[label])
    return Chart("The Bayesian network", sentence, "", graph=graph)


def _evidence_lines(bayes: MixedNaiveBayes, names: Names, at: int) -> list[tuple[str, Floats]]:
    """The start, then each column's bands: first the column that says most about a typical row."""
    telling = [each for each in bayes.evidence_ if len(each.bands) > 1]
    telling.sort(key=lambda each: -float(each.rows @ abs(each.weights[:, at])))
    lines = [("Start, from how common the classes are", bayes.prior_)]
    for each in telling:
        texts = each.bands.texts(names.of_column(each.bands.column))
        lines += zip(texts, each.weights, strict=True)
    return lines


def _signed(number: str) -> str:
    if not number.strip("-0."):
        return number.removeprefix("-")
    return number.replace("-", "−") if number.startswith("-") else f"+{number}"
