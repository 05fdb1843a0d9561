"""What a tree's figures come to, in plain sentences. The report, the slides and `Summary` say them.

To say more, add a function to `_FINDERS`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from trepan.evaluation.fidelity import doubts_about_classes, weak_meaning
from trepan.evaluation.rule_table import RuleRow
from trepan.evaluation.shares import FEW_HELD_BACK, Share, percent
from trepan.export.subject import EDITED, ExportSubject
from trepan.tree.conditions import Value
from trepan.tree.names import class_text, column_text
from trepan.tree.nodes import Node
from trepan.wording import counted, listed, quoted

# Rules and columns are named, the largest first, until they make up this much of the whole.
_ENOUGH = 0.75
_MOST_NAMED, _MOST_LISTED = 3, 5
_LOW_AGREEMENT = 0.8
_ROUGH_BELOW = 100
_NUMBERS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten")

_Key = TypeVar("_Key")


class Topic(StrEnum):
    """What a finding is about. The value serves as a heading."""

    AGREEMENT = "How closely the tree follows the model"
    RULES = "The rules that matter most"
    COLUMNS = "The columns that matter most"
    DOUBTS = "Where the tree is not to be trusted"


@dataclass(frozen=True)
class Finding:
    """A sentence or two on one topic, in the user's names. `str` gives it with its details."""

    topic: Topic
    text: str
    details: tuple[tuple[str, str], ...] = ()
    """Each is a statement, such as a rule, and the figures behind it."""
    leaves: tuple[int, ...] = ()
    """Where the details are rules, the leaf of each."""

    def __str__(self) -> str:
        return "\n".join([self.text, *(f"- {said} {figures}" for said, figures in self.details)])


def findings_on(subject: ExportSubject) -> tuple[Finding, ...]:
    """Return the findings on a tree, in the order of the topics. They need no table or model."""
    found = [finding for finder in _FINDERS for finding in finder(subject)]
    return tuple(finding for topic in Topic for finding in found if finding.topic is topic)


def _agreement(subject: ExportSubject) -> Iterator[Finding]:
    tree, fidelity = subject.tree, subject.fidelity
    commonest = class_text(fidelity.commonest_class, tree.names)
    yield Finding(
        Topic.AGREEMENT,
        f"A tree of {counted(len(subject.rules.rows), 'rule')} gives the model's answer on "
        f"{_of(fidelity.agreement, 'held-back row', interval=True)}. Always answering "
        f"{commonest} would match it on {fidelity.baseline.count:,} "
        f"({percent(fidelity.baseline.value)}).",
    )
    if rare := fidelity.rare_finding(tree.names):
        yield Finding(Topic.AGREEMENT, f"That figure can hide a rare class. The tree {rare}")
    if subject.provenance.repeats:
        yield Finding(Topic.AGREEMENT, subject.provenance.repeats)


def _rules(subject: ExportSubject) -> Iterator[Finding]:
    tree, rows = subject.tree, subject.rules.rows
    given = list(dict.fromkeys(row.answer for row in rows))
    if len(given) == 1:
        why = "All its rules give" if tree.root.split else "It has no test, and gives"
        name = class_text(given[0], tree.names)
        yield Finding(Topic.RULES, f"The tree tells no rows apart. {why} {name} to every row.")
        return
    outcome = _outcome(subject)
    if outcome is not None and outcome not in given:
        name = class_text(outcome, tree.names)
        yield Finding(Topic.RULES, f"No rule gives {name}, the outcome of interest.")
    if outcome is None or outcome not in given:
        counts = dict(zip(tree.classes, tree.root.real_counts, strict=True))
        outcome = min(given, key=lambda label: counts[label] or tree.root.real_rows)
    yield _main_rules(subject, outcome)


def _outcome(subject: ExportSubject) -> Value | None:
    """The outcome of interest as the tree would give it: of score bands, the highest."""
    classes, chosen, rated = subject.tree.classes, subject.rated_class, subject.rules.rated_class
    for wanted in (chosen, rated):
        if wanted in classes:
            return wanted
    if bands := [label for label in classes if str(label).startswith(f"{rated}: ")]:
        return next((band for band in bands if str(band).startswith(f"{rated}: above ")), None)
    return chosen if chosen == rated else None


def _main_rules(subject: ExportSubject, outcome: Value) -> Finding:
    """They are chosen on the rows used, and measured on the held-back ones if there are any."""
    tree, fidelity, place = subject.tree, subject.fidelity, subject.tree.classes.index(outcome)
    rows = {row.leaf: row for row in subject.rules.rows if row.answer == outcome}
    used = {leaf: float(tree.nodes[leaf].real_counts[place]) for leaf in rows}
    main = _largest(used, tree.root.real_counts[place])
    if held_back := fidelity.by_class.get(outcome):
        found = Share(sum(fidelity.leaves[leaf].agreeing for leaf in main), held_back.total)
        kind = "held-back rows"
    else:
        found = Share(int(sum(used[leaf] for leaf in main)), tree.root.real_counts[place])
        kind = "rows used"
    name, one = class_text(outcome, tree.names), len(main) == 1
    which = f"{_spelt(len(main))} of the {len(subject.rules.rows):,} rules ({_leaves(main)})"
    if found.total:
        amount = "most" if found.value > 0.5 else "only part"
        amount = {0: "none", found.total: "all"}.get(found.count, amount)
        text = (
            f"{which} account{'s' * one} for {amount} of the model's {name} answers: "
            f"{found.count:,} of the {found.total:,} among the {kind} "
            f"({percent(found.value)}, {found.interval_text})."
        )
    else:
        text = f"{which} give{'s' * one} {name}, which the model gives only to made-up rows."
    if others := len(rows) - len(main):
        text += f" {_spelt(others)} other {'rule gives' if others == 1 else 'rules give'} it too."
    details = (
        (f"Leaf {leaf}: {name} if {rows[leaf].text}.", _rule_figures(subject, rows[leaf]))
        for leaf in main
    )
    return Finding(Topic.RULES, text, tuple(details), tuple(main))


def _rule_figures(subject: ExportSubject, row: RuleRow) -> str:
    sentences = [f"It covers {_used(row.share)}."]
    if row.fidelity:
        sentences.append(f"The model agrees on {_of(row.fidelity, 'held-back row')}.")
    if row.observed and (overall := subject.rules.base_rate):
        sentences.append(
            f'The true outcome is "{subject.rules.rated_name}" on {_of(row.observed)}, against '
            f"{_of(overall)} overall."
        )
    return " ".join([*sentences, "It is a weak rule."] if row.weak else sentences)


def _columns(subject: ExportSubject) -> Iterator[Finding]:
    tree = subject.tree
    gains: defaultdict[str, float] = defaultdict(float)
    for node in tree.root.walk():
        if node.split:
            gain = _mixture(node) - sum(map(_mixture, node.children))
            columns = dict.fromkeys(each.column for each in node.split.test.conditions)
            for column in columns:
                gains[column] += gain / len(columns)
    if not gains:
        return
    main = _largest(gains, sum(gains.values()))
    # Nothing says which column of one test does more, so none of them is preferred.
    main += [column for column in gains if column not in main and gains[column] == gains[main[-1]]]
    names = listed(column_text(column, tree.names) for column in main)
    text = f"The tree uses {len(gains):,} of the {counted(len(tree.columns), 'column')}"
    if len(main) == len(gains):
        text += f": {names}."
    else:
        others = sorted((each for each in gains if each not in main), key=lambda each: -gains[each])
        text += (
            f". Its tests on {names} do the most to tell the model's answers apart. It also "
            f"tests {quoted(map(tree.names.of_column, others))}."
        )
    if len(gains) < len(tree.columns):
        text += " The model may depend on other columns too."
    yield Finding(Topic.COLUMNS, text)


def _mixture(node: Node) -> float:
    """The Gini impurity of the model's answers on a node's real rows, times their number."""
    return node.real_rows - sum(count**2 for count in node.real_counts) / max(node.real_rows, 1)


def _doubts(subject: ExportSubject) -> Iterator[Finding]:
    doubts = [*_doubts_about_agreement(subject), *_weak_rules(subject), *_other_doubts(subject)]
    none = (
        "No rule is weak and no class is missed. Still, where the tree and the model differ, it is "
        "the model's answer that counts."
    )
    return (Finding(Topic.DOUBTS, text) for text in doubts or [none])


def _doubts_about_agreement(subject: ExportSubject) -> Iterator[str]:
    agreement = subject.fidelity.agreement
    if agreement.interval[0] <= subject.fidelity.baseline.value:
        yield "The tree does not clearly agree more often than always giving one answer would."
    if agreement.value < _LOW_AGREEMENT:
        differing = Share(agreement.total - agreement.count, agreement.total)
        yield (
            "The tree is only a rough sketch: it differs from the model on "
            f"{_of(differing, 'held-back row')}."
        )
    if agreement.total < _ROUGH_BELOW:
        low, high = map(percent, agreement.interval)
        yield (
            f"With only {counted(agreement.total, 'held-back row')}, the figures are rough: the "
            f"true agreement may be anywhere from {low} to {high}."
        )
    missed = doubts_about_classes(subject.tree, subject.fidelity)
    yield from missed[:_MOST_NAMED]
    if len(missed) > _MOST_NAMED:
        yield f"The tree misses {len(missed):,} classes in all."


def _weak_rules(subject: ExportSubject) -> Iterator[str]:
    rows = subject.rules.rows
    weak = sorted((row for row in rows if row.weak), key=lambda row: -row.share.count)
    if not weak:
        return
    covered = Share(sum(row.share.count for row in weak), weak[0].share.total)
    which = f"{_spelt(len(weak))} of the {len(rows):,} rules" if len(rows) > 1 else "The only rule"
    leaves = _leaves([row.leaf for row in weak])
    start = f"are weak ({leaves}). They cover" if weak[1:] else f"is weak ({leaves}). It covers"
    meaning = weak_meaning(subject.tree.names)
    why = weak[0].doubts[0] if len(weak) == 1 else f"Weak means {meaning}."
    yield f"{which} {start} {_used(covered)}: for those, ask the model itself. {why}"


def _leaves(ids: Sequence[int]) -> str:
    """Such as "leaf 3" or "leaves 3 and 5"."""
    names = [*map(str, ids)]
    if len(names) > _MOST_LISTED + 1:
        names[_MOST_LISTED:] = [f"{len(names) - _MOST_LISTED:,} more"]
    return f"{'leaves' if ids[1:] else 'leaf'} {listed(names)}"


def _other_doubts(subject: ExportSubject) -> Iterator[str]:
    source = subject.provenance
    if source.reconstruction:
        yield f"{source.reconstruction} If it is wrong, so is the tree."
    if subject.edits:
        yield EDITED
    if subject.kept_out:
        yield f"The tree was not allowed to test {quoted(subject.kept_out)}. The model still may."
    if source.warnings:
        warnings = counted(len(source.warnings), "warning")
        yield f"Checking the model on the table gave {warnings}, which the report lists."


def _largest(parts: Mapping[_Key, float], whole: float) -> list[_Key]:
    """The first few parts, from the largest down. There is always one."""
    chosen: list[_Key] = []
    for key in sorted(parts, key=lambda key: -parts[key])[:_MOST_NAMED]:
        if not chosen or (parts[key] and sum(map(parts.__getitem__, chosen)) < _ENOUGH * whole):
            chosen.append(key)
    return chosen


def _of(share: Share, noun: str = "", *, interval: bool = False) -> str:
    """Such as "75 of 100 rows (75.0%)", or "2 of 3 rows", where a percentage would mislead."""
    total = counted(share.total, noun) if noun else f"{share.total:,}"
    if share.total < FEW_HELD_BACK and not interval:
        return f"{share.count:,} of {total}"
    within = f", {share.interval_text}" if interval else ""
    return f"{share.count:,} of {total} ({percent(share.value)}{within})"


def _spelt(count: int) -> str:
    """A count at the start of a sentence."""
    return _NUMBERS[count - 1] if count <= len(_NUMBERS) else f"{count:,}"


def _used(share: Share) -> str:
    return f"{share.count:,} of the {counted(share.total, 'row')} used ({percent(share.value)})"


_FINDERS = (_agreement, _rules, _columns, _doubts)
