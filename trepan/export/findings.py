"""What a tree's figures come to, in plain sentences. The report, the slides and `Summary` say them.

To say more, add a function to `_FINDERS`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TypeVar

from trepan.evaluation.fidelity import ClassFidelity, doubts_about_classes, weak_meaning
from trepan.evaluation.number_fidelity import NumberFidelity
from trepan.evaluation.rule_table import RuleRow
from trepan.evaluation.shares import FEW_HELD_BACK, Share, percent
from trepan.export.subject import EDITED, ExportSubject
from trepan.tree.bands import SAME, band_places
from trepan.tree.conditions import Value
from trepan.tree.names import class_text, column_text
from trepan.tree.nodes import Node
from trepan.wording import capitalised, counted, listed, quoted

# Rules and columns are named, the largest first, until they make up this much of the whole.
_ENOUGH = 0.75
_MOST_NAMED, _MOST_LISTED = 3, 5
_LOW_AGREEMENT = 0.8
_ROUGH_BELOW = 100
_NUMBERS = ("One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine", "Ten")

_Key = TypeVar("_Key")


class Topic(StrEnum):
    """What a finding is about. The value serves as a heading."""

    CHANGES = "What changed"
    RECORD = "What the tree describes"
    AGREEMENT = "How faithful the tree is"
    RULES = "The rules that matter most"
    COLUMNS = "The columns that matter most"
    DOUBTS = "Where the tree is not to be trusted"

    @property
    def is_caution(self) -> bool:
        """Whether its findings are set as warnings."""
        return self in (Topic.RECORD, Topic.DOUBTS)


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


def _changes(subject: ExportSubject) -> Iterator[Finding]:
    if changes := subject.changes:
        yield Finding(Topic.CHANGES, changes.sentence)
        what = "the second model's number less the first's"
        if not subject.tree.names.quantity:
            what = f'"{SAME}", or the old answer and the new one'
        yield Finding(
            Topic.CHANGES,
            f'The tree describes "the comparison", which gives each row {what}.',
        )


def _record(subject: ExportSubject) -> Iterator[Finding]:
    return (Finding(Topic.RECORD, text) for text in subject.record_notes)


def _agreement(subject: ExportSubject) -> Iterator[Finding]:
    names, fidelity = subject.tree.names, subject.fidelity
    start = f"A tree of {counted(len(subject.rules.rows), 'rule')}"
    if isinstance(fidelity, ClassFidelity):
        yield Finding(
            Topic.AGREEMENT,
            f"{start} gives the {names.source}'s answer on "
            f"{_of(fidelity.agreement, 'held-back row', interval=True)}. Always answering "
            f"{class_text(fidelity.commonest_class, names)} would match it on "
            f"{fidelity.baseline.count:,} ({percent(fidelity.baseline.value)}).",
        )
        if rare := fidelity.rare_finding(names):
            yield Finding(Topic.AGREEMENT, f"That figure can hide a rare class. The tree {rare}")
    elif not fidelity.baseline_error:
        yield Finding(Topic.AGREEMENT, fidelity.agreement_text(names))
    else:
        error = names.of_error(fidelity.error.value, *fidelity.error.interval)
        spread = names.of_error(fidelity.baseline_error)
        yield Finding(
            Topic.AGREEMENT,
            f"{start} explains {fidelity.agreement.text} of the variation in the {names.source}'s "
            f"numbers, on {counted(fidelity.agreement.total, 'held-back row')}. Its typical error "
            f"is {error}. Always giving the mean, "
            f"{names.of_number(fidelity.whole.mean or 0)}, would typically be off by {spread}.",
        )
    if subject.provenance.repeats:
        yield Finding(Topic.AGREEMENT, subject.provenance.repeats)


def _rules(subject: ExportSubject) -> Iterator[Finding]:
    tree, fidelity = subject.tree, subject.fidelity
    given = list(dict.fromkeys(row.answer for row in subject.rules.rows))
    if len(given) == 1:
        why = "All its rules give" if tree.root.split else "It has no test, and gives"
        name = class_text(given[0], tree.names)
        yield Finding(Topic.RULES, f"The tree tells no rows apart. {why} {name} to every row.")
        return
    if isinstance(fidelity, NumberFidelity):
        yield _extreme_rules(subject, fidelity)
        return
    if subject.provenance.changes:
        rows = dict(zip(tree.classes, tree.root.real_counts, strict=True))
        moves = sorted((each for each in given if each != SAME), key=lambda each: -rows[each])
        yield from (_main_rules(subject, fidelity, move) for move in moves[:_MOST_NAMED])
        return
    outcome = _outcome(subject)
    if outcome is not None and outcome not in given:
        name = class_text(outcome, tree.names)
        yield Finding(Topic.RULES, f"No rule gives {name}, the outcome of interest.")
    if outcome is None or outcome not in given:
        counts = dict(zip(tree.classes, tree.root.real_counts, strict=True))
        outcome = min(given, key=lambda label: counts[label] or tree.root.real_rows)
    yield _main_rules(subject, fidelity, outcome)


def _extreme_rules(subject: ExportSubject, fidelity: NumberFidelity) -> Finding:
    """The rules with the highest and the lowest number."""
    number, names = subject.tree.names.of_number, subject.tree.names
    assert names.quantity
    low, *_, high = sorted(subject.rules.rows, key=lambda row: float(row.answer))

    def figures(row: RuleRow) -> Iterator[str]:
        tally, overall = fidelity.leaves[row.leaf], fidelity.whole.observed
        if tally.mean is not None and tally.error is not None:
            yield (
                f"On its {counted(tally.rows, 'held-back row')}, the {names.source}'s mean is "
                f"{number(tally.mean)} and the typical error {names.of_error(tally.error)}."
            )
        if tally.observed is not None and overall is not None:
            yield (
                f"The label's mean is {number(tally.observed)} on "
                f"{counted(tally.labelled, 'row')}, against {number(overall)} overall."
            )

    text = (
        f"{capitalised(names.quantity.name)} is highest in leaf {high.leaf}, at {high.class_name}: "
        f"that rule covers {_used(high.share)}. It is lowest in leaf {low.leaf}, at "
        f"{low.class_name}, which covers {low.share.count:,} ({percent(low.share.value)})."
    )
    details = tuple(_rule_detail(row, *figures(row)) for row in (high, low))
    return Finding(Topic.RULES, text, details, (high.leaf, low.leaf))


def _outcome(subject: ExportSubject) -> Value | None:
    """The outcome of interest as the tree would give it: of score bands, the highest."""
    classes, chosen, rated = subject.tree.classes, subject.rated_class, subject.rules.rated_class
    for wanted in (chosen, rated):
        if wanted in classes:
            return wanted
    if bands := [label for label in classes if str(label).startswith(f"{rated}: ")]:
        return next((band for band in bands if str(band).startswith(f"{rated}: above ")), None)
    if chosen is not None and chosen == rated and not subject.provenance.is_recorded:
        return chosen
    # Bands of a number, or a record in other words than the label's.
    places = band_places(classes)
    return classes[places.index(max(places))] if places else None


def _main_rules(subject: ExportSubject, fidelity: ClassFidelity, outcome: Value) -> Finding:
    """They are chosen on the rows used, and measured on the held-back ones if there are any."""
    tree, place = subject.tree, subject.tree.classes.index(outcome)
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
            f"{which} account{'s' * one} for {amount} of the {tree.names.source}'s {name} answers: "
            f"{found.count:,} of the {found.total:,} among the {kind} "
            f"({percent(found.value)}, {found.interval_text})."
        )
    else:
        source = tree.names.source
        text = f"{which} give{'s' * one} {name}, which the {source} gives only to made-up rows."
    if others := len(rows) - len(main):
        text += f" {_spelt(others)} other {'rule gives' if others == 1 else 'rules give'} it too."
    details = (_rule_detail(rows[at], *_class_figures(subject, rows[at])) for at in main)
    return Finding(Topic.RULES, text, tuple(details), tuple(main))


def _class_figures(subject: ExportSubject, row: RuleRow) -> Iterator[str]:
    if row.fidelity:
        yield f"The {subject.tree.names.source} agrees on {_of(row.fidelity, 'held-back row')}."
    if row.observed and (overall := subject.rules.base_rate):
        yield (
            f'The true outcome is "{subject.rules.rated_name}" on {_of(row.observed)}, against '
            f"{_of(overall)} overall."
        )


def _rule_detail(row: RuleRow, *figures: str) -> tuple[str, str]:
    sentences = [f"It covers {_used(row.share)}.", *figures]
    if row.weak:
        sentences.append("It is a weak rule.")
    answer = class_text(row.answer, row.tree.names)
    return f"Leaf {row.leaf}: {answer} if {row.text}.", " ".join(sentences)


def _columns(subject: ExportSubject) -> Iterator[Finding]:
    tree = subject.tree
    gains: defaultdict[str, float] = defaultdict(float)
    for node in tree.root.walk():
        if node.split:
            gain = _impurity(node) - sum(map(_impurity, node.children))
            columns = dict.fromkeys(each.column for each in node.split.test.conditions)
            for column in columns:
                gains[column] += gain / len(columns)
    if not gains:
        return
    main = _largest(gains, sum(gains.values()))
    # Nothing says which column of one test does more, so none of them is preferred.
    main += [column for column in gains if column not in main and gains[column] == gains[main[-1]]]
    names = listed(column_text(column, tree.names) for column in main)
    text = f"The tree uses {len(gains):,} of the {counted(subject.column_count, 'column')}"
    if len(main) == len(gains):
        text += f": {names}."
    else:
        others = sorted((each for each in gains if each not in main), key=lambda each: -gains[each])
        text += (
            f". Its tests on {names} do the most to tell the {tree.names.source}'s answers apart. "
            f"It also tests {quoted(map(tree.names.of_column, others))}."
        )
    if len(gains) < subject.column_count:
        text += f" The {tree.names.source} may depend on other columns too."
    yield Finding(Topic.COLUMNS, text)


def _impurity(node: Node) -> float:
    """The variance or Gini impurity of the answers on a node's real rows, times their number."""
    if node.scatter:
        return node.real_rows * node.scatter.real_spread**2
    return node.real_rows - sum(count**2 for count in node.real_counts) / max(node.real_rows, 1)


def _doubts(subject: ExportSubject) -> Iterator[Finding]:
    doubts = [*_doubts_about_agreement(subject), *_weak_rules(subject), *_other_doubts(subject)]
    source = subject.tree.names.source
    none = (
        f"No rule is weak and no class is missed. Still, where the tree and the {source} differ, "
        f"it is the {source}'s answer that counts."
    )
    return (Finding(Topic.DOUBTS, text) for text in doubts or [none])


def _doubts_about_agreement(subject: ExportSubject) -> Iterator[str]:
    fidelity, agreement = subject.fidelity, subject.fidelity.agreement
    if isinstance(fidelity, ClassFidelity):
        yield from _doubts_about_class_agreement(subject, fidelity)
    else:
        yield from _doubts_about_errors(subject, fidelity)
    low, high = map(percent, agreement.interval)
    if agreement.total < _ROUGH_BELOW and low != high:
        yield (
            f"With only {counted(agreement.total, 'held-back row')}, the figures are rough: the "
            f"true {'share explained' if subject.tree.names.quantity else 'agreement'} may be "
            f"anywhere from {low} to {high}."
        )
    missed = doubts_about_classes(subject.tree, subject.fidelity)
    yield from missed[:_MOST_NAMED]
    if len(missed) > _MOST_NAMED:
        yield f"The tree misses {len(missed):,} classes in all."


def _doubts_about_class_agreement(subject: ExportSubject, fidelity: ClassFidelity) -> Iterator[str]:
    agreement = fidelity.agreement
    if agreement.interval[0] <= fidelity.baseline.value:
        yield "The tree does not clearly agree more often than always giving one answer would."
    if agreement.value < _LOW_AGREEMENT:
        differing = Share(agreement.total - agreement.count, agreement.total)
        yield (
            f"The tree is only a rough sketch: it differs from the {subject.tree.names.source} on "
            f"{_of(differing, 'held-back row')}."
        )


def _doubts_about_errors(subject: ExportSubject, fidelity: NumberFidelity) -> Iterator[str]:
    names, explained = subject.tree.names, fidelity.agreement
    if explained.low <= 0:
        yield "The tree does not clearly come closer than always giving the mean would."
    elif explained.value < _LOW_AGREEMENT:
        left = percent(1 - explained.value)
        yield f"The tree is only a rough sketch: it leaves {left} of the variation unexplained."
    text = f"A rule gives its rows one number. For a single row, quote the {names.source}'s own."
    tested = {at: each for at, each in fidelity.leaves.items() if each.rows >= FEW_HELD_BACK}
    if len(tested) > 1 and fidelity.error.value:
        leaf, tally = max(tested.items(), key=lambda pair: pair[1].error or 0)
        text += (
            f" Of the rules with at least {FEW_HELD_BACK} held-back rows, leaf {leaf} has the "
            f"largest typical error: {names.of_error(tally.error or 0)}, on {tally.rows:,} rows."
        )
    yield text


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
    yield f"{which} {start} {_used(covered)}: for those, {subject.advice}. {why}"


def _leaves(ids: Sequence[int]) -> str:
    """Such as "leaf 3" or "leaves 3 and 5"."""
    names = [*map(str, ids)]
    if len(names) > _MOST_LISTED + 1:
        names[_MOST_LISTED:] = [f"{len(names) - _MOST_LISTED:,} more"]
    return f"{'leaves' if ids[1:] else 'leaf'} {listed(names)}"


def _other_doubts(subject: ExportSubject) -> Iterator[str]:
    source, names = subject.provenance, subject.tree.names
    if source.reconstruction:
        yield f"{source.reconstruction} If it is wrong, so is the tree."
    if subject.edits:
        yield EDITED
    if subject.kept_out:
        yield (
            f"The tree was not allowed to test {quoted(subject.kept_out)}. The {names.source} may "
            f"still depend on {'them' if subject.kept_out[1:] else 'it'}."
        )
    if source.warnings:
        checked = "record" if source.is_recorded else "model on the table"
        warnings = counted(len(source.warnings), "warning")
        yield f"Checking the {checked} gave {warnings}, which the report lists."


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


_FINDERS = (_changes, _record, _agreement, _rules, _columns, _doubts)
