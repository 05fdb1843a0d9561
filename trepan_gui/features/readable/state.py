"""The readable classifiers and their scores. They are fitted only while their page is shown."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from trepan.engine.settings import LARGEST_AUTOMATIC_SIZE
from trepan.progress import Progress
from trepan.study.growth import live_for
from trepan.study.inputs import Inputs
from trepan.study.model import LoadedModel
from trepan.study.result import SEEN_HELD_BACK, size_text
from trepan.study.table import LoadedTable
from trepan.study.timeline import Point
from trepan.tree.conditions import Value
from trepan.tree.nodes import Tree
from trepan.tree.rules import Rule, rule_for
from trepan_gui.document.document import Document
from trepan_gui.document.feature import PageQuery
from trepan_gui.features.readable import READABLE_PAGE
from trepan_gui.kit.tasks import Query

if TYPE_CHECKING:
    from trepan.readable.comparison import ComparisonData
    from trepan.readable.results import ClassifierComparison, Contender, Entry


@dataclass(frozen=True, eq=False)
class FittedClassifiers:
    """The fitted classifiers that depend on the inputs alone."""

    inputs: Inputs
    table: LoadedTable
    model: LoadedModel
    data: ComparisonData
    fixed: tuple[Entry, ...]
    model_weights: int | None


@dataclass(frozen=True, eq=False)
class ScoredDirectTree:
    """An ordinary tree, grown from the table's rows to a budget of conditions."""

    budget: int
    """The most conditions that it was allowed."""
    entry: Entry
    tree: Tree
    rules: Mapping[int, Rule]
    """By leaf."""


@dataclass(frozen=True, eq=False)
class ScoredClassifiers:
    """All the classifiers, compared on the held-back rows."""

    fitted: FittedClassifiers
    direct: ScoredDirectTree
    point: Point | None
    """The model's tree, if one took part."""
    found: ClassifierComparison

    @property
    def by_label(self) -> bool:
        """Whether they are scored against the label, and not against the model's answers."""
        from trepan.readable.results import Measure

        return self.found.measure is Measure.ACCURACY

    @property
    def cautions(self) -> list[str]:
        """The reasons why the figures may flatter one side."""
        table, model, label = self.fitted.table, self.fitted.model, self.fitted.inputs.label
        said = []
        if self.by_label and not model.network:
            rows = f"the rows of {table.second.source.path.name}" if table.second else "these rows"
            said.append(
                f"A loaded model may have been trained on {rows}, which would flatter it and its "
                "tree."
            )
        elif self.by_label and model.predicts != label:
            said.append(f'The network was trained for "{model.predicts}", not "{label}".')
        if self.point and self.point.snapshot.edits:
            said.append(f"The model's tree: {SEEN_HELD_BACK[0].lower()}{SEEN_HELD_BACK[1:]}")
        return said

    @property
    def why_not_by_label(self) -> str:
        """Why a label that is chosen cannot be used, or ""."""
        inputs = self.fitted.inputs
        if self.by_label or inputs.label is None:
            return ""
        if inputs.target.edges:
            return "A score band is neither correct nor wrong."
        if self.fitted.model.check.accuracy is None:
            return f'"{inputs.label}" does not hold the model\'s classes.'
        return f'"{inputs.label}" is empty in the held-back rows, or in all the others.'

    def source(self, *, with_tree: bool) -> str:
        """Return the caption that names the model, the table and what was fitted."""
        table, model, label = self.fitted.table, self.fitted.model, self.fitted.inputs.label
        teacher = f'the label "{label}"' if self.by_label else "the model's answers"
        words = f"{model.name} on {table.name}. Fitted to {teacher}."
        if table.second:
            words += f" Held back: {table.second.source.path.name}."
        if with_tree and self.point:
            words += f" Tree: {size_text(self.point.snapshot.tree)}."
        return words


def _fit(inputs: Inputs, progress: Progress) -> FittedClassifiers:
    """Fit the classifiers that depend on the inputs alone. It runs on the worker."""
    progress("Preparing the comparison", None)
    import pandas as pd

    from trepan.models.check import label_numbers
    from trepan.readable.comparison import comparison_data, fixed_entries

    live = live_for(inputs, progress)
    table, model = live.table, live.model
    names = model.model.columns
    labels = None if inputs.label is None else table.frame[inputs.label].iloc[table.used]
    if labels is not None and model.bands and (numbers := label_numbers(labels)) is not None:
        # An amount is cut as the model's numbers are. A probability's bands leave the label unused.
        bands = pd.Series(model.bands.of(numbers), name=labels.name)
        labels = bands.where(pd.notna(numbers))
    data = comparison_data(
        table.frame[names].iloc[table.used],
        [inputs.columns[name] for name in names],
        labels,
        live.held_back,
        model.oracle.labels,
        progress,
    )
    return FittedClassifiers(
        inputs, table, model, data, fixed_entries(data, progress), _weight_count(model)
    )


def _score(
    fitted: FittedClassifiers,
    point: Point | None,
    budget: int,
    direct: ScoredDirectTree | None,
    progress: Progress,
) -> ScoredClassifiers:
    """Compare them with the model and its tree. `direct` is reused if it has been grown."""
    from trepan.readable.comparison import compare

    direct = direct or _grow_direct(fitted, budget, progress)
    progress("Scoring on the held-back rows", None)
    tree, weights = point.snapshot.tree if point else None, fitted.model_weights
    found = compare(fitted.data, fitted.fixed, direct.entry, tree, model_weights=weights)
    return ScoredClassifiers(fitted, direct, point, found)


def _grow_direct(fitted: FittedClassifiers, budget: int, progress: Progress) -> ScoredDirectTree:
    from trepan.readable import DirectTree
    from trepan.readable.comparison import direct_entry

    entry = direct_entry(fitted.data, budget, progress)
    assert isinstance(entry.classifier, DirectTree)
    tree, rules = entry.classifier.tree_, {}
    for leaf in tree.root.leaves:
        progress("Reading the direct tree's rules", None)
        rules[leaf.id] = rule_for(tree, leaf.id)
    return ScoredDirectTree(budget, entry, tree, rules)


def _weight_count(model: LoadedModel) -> int | None:
    if model.estimator.unreadable:
        return None
    layers = model.estimator.readout().layers
    return sum(layer.weights.size + layer.biases.size for layer in layers)


class ComparisonState:
    """Fits and scores the classifiers, and holds the one that the user has chosen to read."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.chosen: Contender | None = None
        """The classifier that the user has chosen to read."""
        self.label: Value | None = None
        """The class whose points or evidence the user has chosen to read."""
        self._fitting: Query[FittedClassifiers] = PageQuery(document, READABLE_PAGE)
        self._scoring: Query[ScoredClassifiers] = PageQuery(document, READABLE_PAGE)
        self._directs: dict[int, ScoredDirectTree] = {}
        document.changed.connect(self._follow)

    # What there is

    @property
    def scored(self) -> ScoredClassifiers | None:
        """The finished comparison, or None while there is none for these inputs."""
        return self._scoring.answer

    @property
    def under_way(self) -> Query[FittedClassifiers] | Query[ScoredClassifiers]:
        """The query whose turn it is: the fitting, and then the scoring."""
        return self._scoring if self._fitting.answer else self._fitting

    @property
    def point(self) -> Point | None:
        """The model's tree that takes part, or None if it is missing or out of date."""
        result = self._document.current_result
        return result.point if result else None

    @property
    def budget(self) -> int:
        """The direct tree's most conditions: as many as the model's tree has, or may have."""
        if point := self.point:
            return point.snapshot.tree.size
        return self._document.choices.settings.size_limit or LARGEST_AUTOMATIC_SIZE

    # What the user does

    def choose(self, who: Contender) -> None:
        """Set the classifier that is shown to be read."""
        self.chosen = who
        self._document.announce()

    def choose_class(self, label: Value | None) -> None:
        """Set the class whose points or evidence are shown. None is all classes."""
        self.label = label
        self._document.announce()

    # The work

    def _follow(self) -> None:
        inputs = self._document.inputs
        self._fitting.follow(inputs, partial(_fit, inputs) if inputs.model else None)
        fitted, point, budget = self._fitting.answer, self.point, self.budget
        if not fitted:
            self._directs = {}
        elif (scored := self.scored) and scored.fitted is fitted:
            self._directs[scored.direct.budget] = scored.direct
        work = partial(_score, fitted, point, budget, self._directs.get(budget)) if fitted else None
        self._scoring.follow((fitted, point, budget), work)
