"""Proposing the label column and the outcome of interest, for the user to confirm."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from trepan.errors import TrepanError
from trepan.evaluation.favourable import favourable_classes
from trepan.evaluation.rule_table import usual_outcome, with_flags_spelt
from trepan.study.model import LoadedModel
from trepan.study.table import FIXED_SEED, LoadedTable
from trepan.tree.columns import Kind
from trepan.tree.conditions import Value, in_order, value_text
from trepan.tree.names import Names
from trepan.tree.nodes import MOST_CLASSES
from trepan.wording import capitalised, counted, excerpt, excerpts, listed

if TYPE_CHECKING:
    import pandas as pd

# Each is searched for in a name's words, which are in lower case and parted by spaces.
_LABEL_NAME = re.compile(
    r"\b(labels?|target|outcome|actual|observed|truth|diagnosis|species|attrition|exited"
    r"|(default|defaut|churn|fraud|surviv|readmi)\w*)\b|^(true )?(y|class|classe)( true)?$"
)
_POSSIBLE_NAME = re.compile(
    r"\b(class|result|response|decision|approved|risk|bad|spam|disease|death|died|quality)\b"
    r"|^(loan )?status$"
)
_AMOUNT_NAME = re.compile(r"\b(prices?|costs?|amount|value|loss|charges|sales|revenue|salary)\b")
_ANSWER_NAME = re.compile(r"\b(pred|predict\w*|prob\w*|scored?|model|fitted|forecast|y ?hat)\b")
_OTHER_NAME = re.compile(r"\b(sexe?|gender|race|ethnicity|split|fold|train|id)\b")
# Values that any column of flags or codes may hold.
_COMMONPLACE = re.compile(r"yes|no|true|false|[a-z]|-?[\d.]+", re.IGNORECASE)

_MOST_ROWS, _MOST_VALUES = 5_000, 10
# The share of the variance of the model's answers that a column accounts for.
_CLOSELY = 0.15
_NEARLY_ALWAYS, _ALL_BUT_ROUNDING = 0.98, 0.999


@dataclass(frozen=True)
class LabelProposal:
    """The column that looks most like the label."""

    column: str
    reason: str
    """The evidence, in a sentence or two."""


def propose_label(table: LoadedTable, model: LoadedModel | None) -> LabelProposal | None:
    """Return the likeliest label, going by the used rows, or None if no column is likely."""
    from trepan.models.check import is_amount

    if model and model.network and model.predicts in table.proposals:
        return LabelProposal(str(model.predicts), "The network was trained to predict it.")
    rows, taken = _rows(table, model), set(model.model.columns if model else ())
    usable = [column.name for column in table.columns if column.kind is not Kind.IGNORED]
    words = {name: _words(name) for name in usable}
    # A column of the model's own answers is often added after the label.
    plain = [name for name in usable if not _ANSWER_NAME.search(words[name])]
    found = []
    for place, name in enumerate(plain):
        signs = {}
        if _LABEL_NAME.search(words[name]):
            signs["it is named like a label"] = 3
        elif _OTHER_NAME.search(words[name]):
            continue
        elif _POSSIBLE_NAME.search(words[name]) or (
            _AMOUNT_NAME.search(words[name]) and is_amount(rows[name])
        ):
            signs["its name could be a label's"] = 1
        if name == plain[-1]:
            signs["it comes last"] = 2 if not model else 1
        if name not in taken and (signs or model):
            cells = rows[name].dropna()
            judged = _with_model(cells, signs, model) if model else _without_model(cells, signs)
            found += [(judged[0], place, LabelProposal(name, judged[1]))] if judged else []
    return max(found, key=lambda each: each[:2])[2] if found else None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _rows(table: LoadedTable, model: LoadedModel | None) -> pd.DataFrame:
    """Some of the used rows. With a model, those that it has answered for."""
    import numpy as np

    places = table.used
    if model:
        answered = model.plain_check.answers.index.to_numpy()
        places = answered[np.isin(answered, places)]
    if len(places) > _MOST_ROWS:
        places = np.random.default_rng(FIXED_SEED).choice(places, _MOST_ROWS, replace=False)
    return table.frame.iloc[places]


def _without_model(cells: pd.Series[Any], signs: dict[str, int]) -> tuple[float, str] | None:
    """The points and the reason for a column that could be the label."""
    from trepan.models.check import is_amount

    count, points = cells.nunique(), sum(signs.values())
    if is_amount(cells):
        # It gives way to a column of classes that is named like a label.
        return (2.5, capitalised(f"{listed(signs)}.")) if points >= 3 else None
    if not 2 <= count <= min(_MOST_VALUES * max(points - 1, 1), len(cells) / 2):
        return None
    return points, capitalised(f"{listed([*signs, f'it has only {count} values'])}.")


def _with_number(
    cells: pd.Series[Any], signs: dict[str, int], model: LoadedModel
) -> tuple[int, str] | None:
    """The points and the reason for a column that could hold the numbers that a model predicts."""
    from trepan.models.check import label_fit

    if not (fit := label_fit(model.plain_check.answers.loc[cells.index], cells)):
        return None
    is_related = fit.related * len(cells) > 10
    is_near = is_related and fit.explained >= _CLOSELY
    if (points := sum(signs.values()) + is_related + 3 * is_near) < 3:
        return None
    evidence = ["the model does not take it", *signs]
    if is_related:
        evidence.append(f"it {'is near' if is_near else 'goes with'} the model's numbers")
    reason = capitalised(f"{listed(evidence)}.")
    if fit.related > _ALL_BUT_ROUNDING:
        return _as_copy(points, reason, len(cells))
    return points, reason


def _as_copy(points: int, reason: str, row_count: int) -> tuple[int, str]:
    """Last of all, and not dropped: a model that has memorised its rows looks the same."""
    return points - 10, (
        f"{reason} Take care: on {counted(row_count, 'row')} it follows the model so closely that "
        "it may be a record of the model's own answers."
    )


def _with_model(
    cells: pd.Series[Any], signs: dict[str, int], model: LoadedModel
) -> tuple[int, str] | None:
    """The points and the reason for a column that could hold the truth about the model's rows."""
    import numpy as np
    import pandas as pd

    from trepan.models.values import Vocabulary, coded

    if model.estimator.gives_number:
        return _with_number(cells, signs, model)
    check = model.plain_check
    if not 2 <= cells.nunique() <= len(check.class_counts):
        return None
    (truth, values), classes = coded(cells), Vocabulary(value for value, _ in check.class_counts)
    holds_classes = all(classes.find(value) is not None for value in values)
    if not (holds_classes or len(values) == len(classes.known)):
        return None
    places = check.answers.index.get_indexer(cells.index)
    answers, given = pd.factorize(check.answers.iloc[places])
    # The scores still tell rows apart where the model seldom gives a rare class.
    scores = np.array([each[places] for _, each in check.scores] or np.eye(len(given))[:, answers])
    sizes, spread = np.bincount(truth), scores.var(axis=1).sum()
    between = sum((np.bincount(truth, each) / sizes)[truth].var() for each in scores)
    related = between / spread if spread > 1e-12 else 0
    is_related = related * len(cells) > 10 * (len(values) - 1)
    is_telling = holds_classes and not all(_COMMONPLACE.fullmatch(str(each)) for each in values)
    points = sum(signs.values()) + holds_classes + 2 * is_telling + is_related
    points += is_related and related >= _CLOSELY
    if points < (2 if is_related and "it comes last" in signs else 3):
        return None

    evidence = ["the model does not take it", *signs]
    evidence += ["it holds the model's classes"] * holds_classes
    evidence += ["it goes with the model's answers"] * bool(is_related)
    reason = capitalised(f"{listed(evidence)}.")
    together = np.zeros((len(values), len(given)))
    np.add.at(together, (truth, answers), 1)
    agreed = min(together.max(axis=axis).sum() for axis in (0, 1))
    is_copy = len(cells) - agreed <= (1 - _NEARLY_ALWAYS) * (len(cells) - sizes.max())
    if check.scores and len(values) == 2:
        # A decision that was recorded at another cut-off parts the scores cleanly.
        first, second = scores[-1, truth == 0], scores[-1, truth == 1]
        is_copy |= first.max() < second.min() or second.max() < first.min()
    if is_copy and is_related:
        return _as_copy(int(points), reason, len(cells))
    return int(points), reason


def outcomes(table: LoadedTable, model: LoadedModel | None, label: str | None) -> dict[Value, str]:
    """Return each possible outcome of interest with its name, the proposed one first.

    The keys are as `Presentation.rated_class` takes them: the model's classes, and any other of
    the label's values. A number has none, unless it is cut into bands.
    """
    from trepan.models.check import is_amount, paired_classes
    from trepan.models.values import Vocabulary, coded, spelt

    if model and model.estimator.gives_number:
        bands = model.classes[::-1] if label is not None else ()
        return {each: str(each).rpartition(": ")[2] for each in bands}
    if not model and label is not None and is_amount(_rows(table, model)[label]):
        return {}
    classes = [value for value, _ in model.check.class_counts] if model else []
    names = {value: value_text(value) for value in classes}
    counts: dict[Value, float] = dict(model.check.class_counts) if model else {}
    cells = None if label is None else _rows(table, model)[label].dropna()
    if cells is not None and 0 < cells.nunique() <= MOST_CLASSES:
        truth, values = coded(cells)
        places: list[int | None] = [None] * len(values)
        if model:
            own = [value for value, _ in model.plain_check.class_counts]
            given = model.plain_check.answers.loc[cells.index].map(Vocabulary(own).find)
            places = paired_classes(own, cells, values, given.to_numpy(), truth)
        keys = [v if at is None else classes[at] for v, at in zip(values, places, strict=True)]
        if not (model and model.target.names):
            names |= dict(zip(keys, map(spelt, values), strict=True))
        names |= {key: spelt(key) for key in keys if key not in names}
        names = with_flags_spelt(names, label or "")
        counts = {key: int((truth == at).sum()) for at, key in enumerate(keys)}
    first = usual_outcome(counts)
    if model and model.scored_class is not None:
        first = model.scored_class
    return {key: names[key] for key in sorted(in_order(names), key=lambda key: key != first)}


def favourable_answer(model: LoadedModel, label: str | None, names: Names) -> Value | None:
    """Return the one answer of the model's that a person would want, if its names tell."""
    check, senses = model.check, dict[Value, bool]()
    is_paired = check.accuracy and not check.warnings
    own = {value: value_text(value) for value, _ in check.class_counts}
    own |= dict(check.suggested_names if is_paired and not model.target.names else ())
    column = model.predicts or (label if is_paired else None) or ""
    for words in ({key: names.classes.get(key, text) for key, text in own.items()}, own):
        senses = senses or favourable_classes(words, column)
    if model.bands and (is_wanted := senses.get(model.bands.subject)) is not None:
        return model.classes[-1 if is_wanted else 0]
    if model.bands:
        senses = favourable_classes({key: names.classes.get(key, "") for key in model.classes})
    wanted = [each for each in model.classes if senses.get(each)]
    return wanted[0] if len(wanted) == 1 else None


def outcome_named(name: Value, choices: dict[Value, str]) -> Value:
    """Return the one of `outcomes` that the user means, by its value or by its name."""
    from trepan.models.values import Vocabulary

    if not choices:
        raise TrepanError(
            f"A number has no outcome of interest, so leave out {excerpt(name)}, or give a label "
            "of classes, or cut the number into bands."
        )
    for known in (choices, choices.values()):
        if (at := Vocabulary(known).find(name)) is not None:
            return [*choices][at]
    raise TrepanError(
        f"The outcome of interest cannot be {excerpt(name)}. Choose among "
        f"{excerpts(choices.values(), 10)}."
    )
