"""The proofs and the valid rules as `Chart`s and table cells, for the window and the report."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from trepan.charts import MOST_LISTED, Chart, Listing
from trepan.evaluation.shares import Share
from trepan.network.results import (
    Outcome,
    RuleSearch,
    SearchEnding,
    SearchLimits,
    Verdict,
    duration,
    held_back_text,
)
from trepan.tree.conditions import Value
from trepan.tree.names import Names, class_text
from trepan.tree.rules import Rule, rule_of, rule_text
from trepan.wording import counted

NOT_TRIED = "Not tried"
_NO_ROWS = "no held-back rows"


@dataclass(frozen=True)
class LeafLine:
    """One leaf in the list of proofs, with its verdict once it has been tried."""

    id: int
    label: Value
    rule: Rule
    agreement: Share | None
    verdict: Verdict | None = None


def verdict_chart(verdict: Verdict, agreement: Share | None, names: Names) -> Chart:
    """Return one leaf's verdict, with its counterexample and any narrower rule."""
    label = names.of_class(verdict.label)
    words = [f"{verdict.heading}.", verdict.sentence(names), verdict.context(agreement)]
    rows = [("The leaf's", rule_text(verdict.rule, names), label, verdict.heading)]
    if verdict.narrower:
        rows.append(("Narrower", rule_text(verdict.narrower.whole, names), label, "Proved"))
    if verdict.narrower or verdict.narrowing_limit:
        sentence = verdict.narrower_sentence()
        words.append(f"A narrower rule: {sentence[0].lower()}{sentence[1:]}")
    return Chart(
        f"Does this rule for {class_text(verdict.label, names)} always hold?",
        " ".join(filter(None, words)),
        "",
        row=verdict.cell_texts(names),
        listing=Listing(("Rule", "If", "Then", "Outcome"), tuple(rows)),
    )


def leaves_chart(lines: Sequence[LeafLine], names: Names) -> Chart:
    """Return the list of all leaves and their verdicts. It holds no row's cells."""
    titles = ("Leaf", "If", "Then", "Agrees", "Outcome", "Proved if also", "Which covers")
    rows = tuple(
        (
            str(line.id),
            rule_text(line.rule, names),
            names.of_class(line.label),
            share_cell(line.agreement),
            _outcome_cell(line.verdict),
            *narrower_cells(line.verdict, names),
        )
        for line in lines[:MOST_LISTED]
    )
    sentence = (
        f"{leaves_sentence([line.verdict for line in lines])} A proof covers every row within the "
        "table's ranges, and one row is enough to refute a leaf. The shares are of the held-back "
        "rows that reach the leaf, with 95% intervals."
    )
    if len(lines) > MOST_LISTED:
        sentence += f" Only the first {MOST_LISTED} leaves are listed."
    return Chart("Which leaves always hold?", sentence, "", listing=Listing(titles, rows))


def leaves_sentence(verdicts: Sequence[Verdict | None]) -> str:
    """Return how many leaves are proved, refuted, undecided and not tried."""
    found = [verdict for verdict in verdicts if verdict]
    counts = Counter(verdict.proof.outcome for verdict in found)
    parts = [f"{counts[outcome]:,} {outcome}" for outcome in Outcome]
    if empty := sum(verdict.is_empty for verdict in found):
        parts[0] += f" ({empty:,} that no row can reach)"
    if len(found) < len(verdicts):
        parts.append(f"{len(verdicts) - len(found):,} not tried")
    leaves = "1 leaf" if len(verdicts) == 1 else f"{len(verdicts):,} leaves"
    sentence = f"Of {leaves}: {', '.join(parts)}."
    if narrowed := sum(bool(verdict.narrower) for verdict in found):
        sentence += f" {narrowed:,} {'has' if narrowed == 1 else 'have'} a proved narrower rule."
    return sentence


def narrower_cells(verdict: Verdict | None, names: Names) -> tuple[str, str]:
    """Return the conditions that the narrower rule adds, and its coverage, as text."""
    if verdict and verdict.narrower:
        added = verdict.narrower.added
        return rule_text(rule_of(added.conditions), names), share_cell(added.coverage)
    if verdict and verdict.narrowing_limit:
        limit = verdict.narrowing_limit
        return "none found" if math.isinf(limit) else f"none found in {duration(limit)}", ""
    return "", ""


def share_cell(share: Share | None) -> str:
    """Return a share with its interval and counts, for a table's cell."""
    return share.full_text if share and share.total else _NO_ROWS


def search_title(label: Value, names: Names) -> str:
    """Return the question that a search for this class answers."""
    return f"When does the model always say {class_text(label, names)}?"


def search_chart(found: RuleSearch, limits: SearchLimits, names: Names) -> Chart:
    """Return the rules that a search proved, and why it ended."""
    label = class_text(found.label, names)
    rows = tuple(
        (rule_text(rule_of(rule.conditions), names), share_cell(rule.coverage))
        for rule in found.rules[:MOST_LISTED]
    )
    if not rows:
        words = [f"No rule for {label} was proved."]
    else:
        meets, cover = ("it", "It covers") if len(rows) == 1 else ("one", "Together they cover")
        words = [
            f"{counted(len(found.rules), 'rule')} proved: the model says {label} for every row "
            f"within the table's ranges that meets {meets}.",
            f"{cover} {held_back_text(found.coverage)} that the model gives this class."
            if found.coverage.total
            else "The model gives this class to no held-back row.",
        ]
    if len(found.rules) > MOST_LISTED:
        words.append(f"Only the first {MOST_LISTED} are listed.")
    listing = Listing(("If", "Covers, of the class's held-back rows"), rows) if rows else None
    sentence = " ".join([*words, _ending(found, limits)])
    return Chart(search_title(found.label, names), sentence, "", listing=listing)


def _ending(found: RuleSearch, limits: SearchLimits) -> str:
    unseen = f"so there may be {'more' if found.rules else 'some'}"
    match found.ending:
        case SearchEnding.COMPLETE:
            ending = f"came to its end in {duration(found.seconds)}"
        case SearchEnding.ENOUGH_RULES:
            ending = f"stopped at its limit of {counted(limits.rules, 'rule')}, {unseen}"
        case SearchEnding.OUT_OF_TIME:
            ending = f"stopped at its limit of {duration(limits.seconds)}, {unseen}"
    undecided = "none was undecided"
    if found.undecided:
        verb = "is" if found.undecided == 1 else "are"
        undecided = f"{found.undecided:,} stayed undecided and {verb} left out"
    tried = f" Of {counted(found.tried, 'rule')} tried, {undecided}." if found.tried else ""
    return (
        f"The search, with at most {counted(limits.positive, 'condition')} naming a category or a "
        f"range and {limits.negated or 'none'} ruling a category out, {ending}.{tried}"
    )


def _outcome_cell(verdict: Verdict | None) -> str:
    if not verdict:
        return NOT_TRIED
    if row := verdict.proof.counterexample:
        return f"Refuted by a {'real' if row.is_real else 'made-up'} row"
    if verdict.is_undecided:
        return f"Undecided after {duration(verdict.limit)}"
    return verdict.heading if verdict.is_empty else f"Proved by {verdict.proof.method}"
