"""The report's fixed passages, for a model or a record, and for classes or numbers."""

from collections.abc import Iterable
from typing import NamedTuple

from trepan.export.subject import Fact
from trepan.tree.names import Names

_ROWS_USED = (
    "The real rows that the tree was grown from. Each path through the tree is one rule, written "
    "without the conditions that add nothing."
)
_MEASURED = (
    "It is measured on held-back rows: real rows that played no part in growing the tree. It does "
    "not say whether the {source} is right."
)
_CLASS_TERMS = {
    "Agreement": "The share of rows to which the tree gives the same class as the {source}. "
    + _MEASURED,
    "The figure to beat": "Always giving the {source}'s commonest answer needs no tree at all. The "
    "tree explains only as much as it rises above that.",
    "Mean score": "The model's probability of the outcome of interest.",
    "Observed and lift": "Observed is how often the table's label says that the outcome of "
    "interest came about, and lift is that rate over the rate among all held-back rows. A dash "
    "stands where a rule has too few rows to tell.",
}
NUMBER_TERMS = {
    "Variation explained": "The share of the variance of the {source}'s numbers that the tree "
    "accounts for (R²). Always giving the mean explains 0%, and the very same numbers 100%. "
    + _MEASURED,
    "Typical error": "How far the tree's number lies from the {source}'s, in the number's own "
    "units, which for a probability are percentage points. It is the root mean square of the "
    "differences, and some rows lie several times as far off.",
    "Give or take": "A leaf gives the mean of the {source}'s numbers for the rows behind it. This "
    "is how far those of the real rows typically lie from that mean.",
    "Observed": "The mean of the table's label among a rule's held-back rows.",
}
_INTERVAL = (
    "Other rows of the same kind would give a slightly different figure. The interval is the range "
    "in which the true figure is likely to lie, and it is wide where rows are few. In the tables "
    "it stands in brackets, and as a dark line in any bar."
)

_MODEL_LIMITS = {
    "It is not the model": "It is a simpler stand-in. Where the two differ, the model's answer is "
    "the one that counts, so do not give a rule as the reason for one decision without asking the "
    "model.",
    "It holds for rows like these": "The tree learnt from this table, and from made-up rows that "
    "resemble it. It says nothing of other kinds of rows, or of the model once that has been "
    "trained again.",
}
_COMPARISON_LIMITS = {
    "It does not show what either model does": "It tells only where their answers differ, and "
    "leaves out scattered changes. For one row, compare the two answers themselves.",
    "It does not show which is better": "Where the two agree, both may be wrong or unfair. The "
    "observed figures flatter a model that was trained on these rows.",
}
_RECORD_LIMITS = {
    "It is not how the answers were reached": "It is a pattern in them. Whoever gave them may have "
    "known things that the table does not hold, so do not give a rule as the reason for one "
    "decision.",
    "It holds for rows like these": "The tree learnt from this table alone. It says nothing of "
    "other kinds of rows, or of answers given at another time.",
}
_LIMITS = {
    "It does not show that the {source} is right or fair": "A tree that agrees perfectly repeats "
    "every mistake and every bias of the {source}.",
    "It does not show causes": "A rule says which rows get which answer. It does not say that "
    "changing a value would change the outcome, in the {source} or in the world.",
    "A column that is absent may still matter": "The {source} may depend on it a little, or the "
    "tree may use a related column in its place. That holds for sensitive columns too. Nor need "
    "the {source} depend on every column that the tree uses.",
    "It is one of several good descriptions": "Another seed or other rows can give a tree that "
    "looks different and comes as close. Its thresholds are the tree's own: the {source}'s answer "
    "may change gradually there.",
}


class AgreementWords(NamedTuple):
    """What the headline's figure is called."""

    name: str
    title: str
    """For a tile or a key."""
    claim: str
    """What follows "The tree", with {} for the figure."""


def measure(names: Names) -> AgreementWords:
    """Return the words for a tree's agreement, or for the variation that it explains."""
    source = names.source
    if names.quantity:
        claim = f"explains {{}} of the {source}'s variation on held-back rows"
        return AgreementWords("Variation explained", "Variation explained", claim)
    claim = f"agrees with the {source} on {{}} of held-back rows"
    return AgreementWords("Agreement", f"Agrees with the {source}", claim)


def title(names: Names) -> str:
    """Return the title of the report and the slides."""
    if names.is_comparison:
        return "Who is treated otherwise, as a decision tree"
    return (
        f"{'Recorded answers' if names.is_recorded else 'What the model does'}, as a decision tree"
    )


def reading(names: Names) -> str:
    """Return how to read the tree's picture."""
    return (
        'Start at the top. Each box is a test: follow "yes" if a row passes it, and "no" if it '
        f"does not, until you reach a leaf, which gives the {names.answer_noun}. "
        'Some tests are checklists. "At least 2 of" is passed by a row that meets any two or more '
        'of the listed conditions, "all of" needs every one, and "any of" needs one. An empty cell '
        "meets a condition only where the condition says so."
    )


def terms(names: Names) -> tuple[Fact, ...]:
    """Return each term of the report with its meaning."""
    own = NUMBER_TERMS if names.quantity else _CLASS_TERMS
    meanings = {"Rows used": _ROWS_USED, **own, "95% interval": _INTERVAL}
    if names.is_recorded or names.is_comparison:
        meanings.pop("Mean score", None)
    return filled(meanings.items(), names)


def limits(names: Names) -> tuple[Fact, ...]:
    """Return each thing that a tree does not tell, with the reason."""
    first, last = (_RECORD_LIMITS if names.is_recorded else _MODEL_LIMITS).items()
    if names.is_comparison:
        return filled((*_COMPARISON_LIMITS.items(), *[*_LIMITS.items()][1:], last), names)
    return filled((first, *_LIMITS.items(), last), names)


def filled(points: Iterable[Fact], names: Names) -> tuple[Fact, ...]:
    """Return headed texts with "model" or "record" in place of each {source}."""
    fill = {"source": names.source}
    return tuple((head.format_map(fill), text.format_map(fill)) for head, text in points)
