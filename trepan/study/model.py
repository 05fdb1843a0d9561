"""A model that is ready to be explained: tried on real rows, and with the choice of its answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import monotonic
from typing import TYPE_CHECKING

from trepan.errors import TrepanError
from trepan.models.network_settings import NetworkSettings
from trepan.models.recorded import RecordedAnswers
from trepan.progress import Progress
from trepan.shareable import Shareable
from trepan.study.model_host import ModelHost
from trepan.study.table import FIXED_SEED, LoadedTable, split_by
from trepan.study.target import LAST_CLASS, ONE_BY_ONE, Target, cut_off_from
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Quantity
from trepan.wording import excerpt

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from trepan.engine.oracle import Oracle
    from trepan.export.changes import Changes
    from trepan.models.check import ModelCheck
    from trepan.models.model import Estimator, Model
    from trepan.models.preparation import Preparation
    from trepan.models.targets import Bands
    from trepan.models.training import TrainedNetwork

# The check goes on to ten times as many rows only while the model is quick.
_CHECK_SIZES, _QUICK_SECONDS = (500, 5_000), 1.5


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model that has been tried on the table, with the oracle that asks it for the target."""

    name: str
    estimator: Estimator
    """As it was opened or trained."""
    plain_check: ModelCheck
    check: ModelCheck
    """With the user's names for the classes."""
    model: Model
    """It answers with the target."""
    oracle: Oracle
    """Kept for as long as the answers stay the same, so that no row is asked twice."""
    target: Target
    host: ModelHost | None = None
    network: TrainedNetwork | None = None
    predicts: str | None = None
    """The column that its answers stand for, such as the label that a network was trained on."""
    picks: Mapping[int, str] = field(default_factory=dict)
    """Those with which a model from a file was matched."""
    preparation: Preparation | None = None
    pair: tuple[LoadedModel, LoadedModel] | None = None
    changes: Changes | None = None
    """These two are set where it stands for the comparison of two models."""

    @property
    def first(self) -> LoadedModel:
        """The first model of a comparison, and otherwise this one."""
        return self.pair[0] if self.pair else self

    @property
    def second(self) -> LoadedModel | None:
        """The second model of a comparison."""
        return self.pair[1] if self.pair else None

    @property
    def is_fairer(self) -> bool:
        """Whether it is a network that was trained with a remedy, on another model's split."""
        return bool(self.network and self.network.remedy)

    @property
    def retrained_for(self) -> str | None:
        """The label of a plain network, which is trained again when its table changes."""
        return self.predicts if self.network and not self.is_fairer else None

    @property
    def hosts(self) -> list[ModelHost | None]:
        """Its process, or those of a comparison's two models. None for what is no file."""
        return [each.host for each in self.pair or [self]]

    @property
    def label_values(self) -> tuple[tuple[Value, str], ...]:
        """The label's word for each class that is a bare index, and has no name of the user's."""
        is_indexed = self.has_bare_indices and not self.target.names
        # A pairing under which the model does no better than chance may be the wrong way round.
        return self.check.suggested_names if is_indexed and not self.check.warnings else ()

    def numbers(self, scored: int) -> NDArray[np.float64]:
        """Return the checked rows' numbers, or their probabilities of the class at `scored`."""
        return self.check.scores[scored][1] if self.check.scores else self.check.answers.to_numpy()

    def bands_for(self, target: Target) -> Bands:
        """Return the bands that a target's cut-offs make. No label changes their names."""
        from trepan.models.targets import Bands

        if self.estimator.gives_number:
            return Bands(self.predicts or Quantity.name, target.edges, of_probability=False)
        return Bands(self.check.scores[target.scored][0], target.edges)

    @cached_property
    def bands(self) -> Bands | None:
        """The bands that are explained, if there are cut-offs."""
        return self.bands_for(self.target) if self.target.edges else None

    @property
    def scored_class(self) -> Value | None:
        """The class whose probability is explained, whole or cut, if there is one."""
        is_scored = self.check.scores and (self.target.edges or self.target.probability)
        return self.check.scores[self.target.scored][0] if is_scored else None

    def quantity_of(self, scored: int) -> Quantity:
        """Return the name and the spread of `numbers(scored)`."""
        check, numbers = self.check, self.numbers(scored)
        # A label that the model does not fit is not what it predicts.
        if not check.scores:
            label = check.fit.label if check.fit and not check.warnings else Quantity.name
            return Quantity.of(numbers, self.predicts or label)
        value = check.scores[scored][0]
        word = dict(() if check.warnings else check.suggested_names).get(value, value_text(value))
        return Quantity.of(numbers, f'Probability of "{word}"', is_probability=True)

    @cached_property
    def quantity(self) -> Quantity | None:
        """What the target is, if it is a number. With None, it is a class."""
        return self.quantity_of(self.target.scored) if self.model.gives_number else None

    @property
    def target_text(self) -> str:
        """What is explained, to follow "the model's": `probability of "bad", cut at 8%`."""
        what = "number" if self.estimator.gives_number else "class"
        if self.scored_class is not None:
            what = f'probability of "{value_text(self.scored_class)}"'
        return f"{what}, cut at {self.bands.text}" if self.bands else what

    def cut_offs_from(
        self, typed: Iterable[object], scored: int, way_out: str = ONE_BY_ONE
    ) -> tuple[float, ...]:
        """Return cut-offs in order, each read so that it falls among `numbers(scored)`."""
        has_numbers = self.check.scores[scored:] or self.estimator.gives_number
        among = self.numbers(scored) if has_numbers else ()
        return tuple(sorted({cut_off_from(each, way_out, among) for each in typed}))

    def refusal(self, target: Target) -> str:
        """Return why the model cannot take a target's cut-offs or probability, or ""."""
        try:
            self.cut_offs_from(target.typed, target.scored)
        except TrepanError as error:
            return str(error)
        if self.estimator.gives_number:
            no_class = f"{self.name} gives a number, and no probability of a class. Explain that."
            return no_class if target.probability or target.scored > 0 else ""
        if (target.edges or target.probability) and not self.check.scores[target.scored :]:
            lack = "a cut-off cannot be applied" if target.edges else "none can be explained"
            return (
                f"{self.name} gives no probabilities, so {lack}. Explain its own classes, or use "
                "a model that gives probabilities."
            )
        for edge in (edge for edge in target.edges if not 0 < edge < 1):
            way_out = "Give one such as 0.08 or 8%."
            if 1 < edge < 100:
                way_out = f"For {edge:g} per cent, write {edge / 100:g} or {edge:g}%."
            return f"A cut-off is a probability above 0 and below 1, not {edge:g}. {way_out}"
        return ""

    def target_for(self, outcome: Value | None) -> Target:
        """Return the target, with a probability that is explained being that of `outcome`."""
        classes = [value for value, _ in self.check.scores]
        if outcome is None or not self.target.probability:
            return self.target
        if outcome not in classes:
            raise TrepanError(f"The model gives no probability of {excerpt(outcome)}.")
        return replace(self.target, scored=classes.index(outcome))

    @property
    def recorded(self) -> RecordedAnswers | None:
        """The column of answers, where one stands in for a model."""
        return self.estimator if isinstance(self.estimator, RecordedAnswers) else None

    @property
    def is_recorded(self) -> bool:
        """Whether it is a column of answers, which knows no row but the table's own."""
        return self.recorded is not None

    @property
    def has_own_outcomes(self) -> bool:
        """Whether a label's values stand apart from the classes, as defaults do from decisions."""
        return self.is_recorded and not (self.quantity or self.check.accuracy or self.check.fit)

    @property
    def own_classes(self) -> tuple[Value, ...]:
        """The model's classes before any names or cut-offs."""
        return self.estimator.classes or tuple(v for v, _ in self.plain_check.class_counts)

    @cached_property
    def classes(self) -> tuple[Value, ...]:
        """The answers that the model can give: its bands, or its classes. A number has none."""
        if self.quantity:
            return ()
        if self.bands:
            return self.bands.labels
        given = (label for label, _ in self.check.class_counts)
        return tuple(dict.fromkeys([*getattr(self.model, "classes", ()), *given]))

    @cached_property
    def usual_class(self) -> Value:
        """Where there are `classes`: the highest band, the rarer of two, or the commonest."""
        counts = dict(self.check.class_counts)
        if self.target.edges:
            return self.classes[-1]
        return (min if len(self.classes) == 2 else max)(counts, key=counts.__getitem__)

    @property
    def warnings(self) -> tuple[str, ...]:
        """What the check found that bears on the target."""
        if not self.bands:
            own = () if self.target.probability else self.check.label_warnings
            return (*own, *self.check.warnings)
        scores = self.numbers(self.target.scored)
        ends = scores[[scores.argmin(), scores.argmax()]]
        lowest, highest = self.bands.of(ends)
        if lowest != highest:
            return self.check.warnings
        kind = "probabilities" if self.bands.of_probability else "numbers"
        span = " to ".join(map(self.quantity_of(self.target.scored).text, ends))
        without = f'Every row is "{lowest}". Choose another cut-off.'
        one_band = Shareable(
            f'Every row is "{lowest}": the {kind} run from {span}. Choose a cut-off between those.',
            without_cells=None if self.bands.of_probability else without,
        )
        return (one_band, *self.check.warnings)

    def answers_as(self, other: LoadedModel) -> bool:
        """Whether both are the same file or network, with the same preparation and target."""
        if self.target != other.target or self.host is not other.host:
            return False
        if self.preparation and other.preparation:
            return self.preparation.answers_as(other.preparation)
        return self.has_estimator_of(other)

    def has_estimator_of(self, other: LoadedModel) -> bool:
        """Whether both ask the very same estimator, or read the same columns of a table."""
        return (
            self.recorded == other.recorded if self.recorded else self.estimator is other.estimator
        )

    @property
    def unreadable(self) -> str:
        """Why no rules can be read from its weights, if they cannot."""
        return self.model.unreadable

    @property
    def saved_cut_off(self) -> tuple[str, float] | None:
        """A companion file's cut-off on the second of two classes, and where it stands."""
        parts = self.host.process.parts if self.host and len(self.check.scores) == 2 else ()
        cuts = ((p.title, p.cut_off) for p in parts if p.cut_off and not p.in_model_file)
        return next(cuts, None)

    @property
    def has_bare_indices(self) -> bool:
        """Whether its classes are all numbers, which the user may want to name."""
        classes = self.own_classes
        return bool(classes) and all(type(value) in (int, float) for value in classes)


def checked(
    name: str, estimator: Estimator, table: LoadedTable, label: str | None, progress: Progress
) -> LoadedModel:
    """Try an estimator on the table, and return it ready to be explained."""
    check = _check(estimator, table, label, progress)
    return LoadedModel(name, estimator, check, check, estimator, _oracle_for(estimator), Target())


def _oracle_for(model: Model) -> Oracle:
    from trepan.engine.oracle import NumberOracle, Oracle

    return NumberOracle(model) if model.gives_number else Oracle(model)


def aimed_at(
    target: Target, model: LoadedModel, table: LoadedTable, label: str | None, progress: Progress
) -> LoadedModel:
    """Return the model answering with another target, or as it is if that does not fit it."""
    from trepan.models.targets import in_bands, probability_of, with_class_names

    if target.scored == LAST_CLASS:
        target = replace(target, scored=max(len(model.check.scores) - 1, 0))
    # On other rows, a network or a model that lists no classes may have other classes.
    fits = len(target.names) in (0, len(model.own_classes)) and not model.refusal(target)
    if fits and target.typed:
        target = replace(target, edges=model.cut_offs_from(target.typed, target.scored), typed=())
    if target == model.target or not fits:
        return model
    named, check = model.estimator, model.plain_check
    if target.names:
        named = with_class_names(named, dict(zip(model.own_classes, target.names, strict=True)))
        same_names = target.names == model.target.names
        check = model.check if same_names else _check(named, table, label, progress)
    model = replace(model, check=check, target=target)
    answering: Model = in_bands(named, model.bands) if model.bands else named
    if target.probability:
        answering = probability_of(named, check.scores[target.scored][0])
    return replace(model, model=answering, oracle=_oracle_for(answering))


def _check(
    estimator: Estimator, table: LoadedTable, label: str | None, progress: Progress
) -> ModelCheck:
    from trepan.models.check import check_model

    for size in _CHECK_SIZES:
        if size * 2 < len(table.frame):
            rows, started = table.frame.sample(size, random_state=FIXED_SEED), monotonic()
            check = check_model(estimator, rows, label, progress)
            if monotonic() - started > _QUICK_SECONDS:
                return check
    return check_model(estimator, table.frame, label, progress)


def train(
    table: LoadedTable,
    label: str,
    settings: NetworkSettings,
    target: Target,
    progress: Progress,
    on_epoch: Callable[[int, float], None] | None = None,
) -> tuple[LoadedTable, LoadedModel]:
    """Train a network for the label. Return the table as it was split for that, and the network."""
    progress("Preparing the rows", None)
    from trepan.models.training import train_network

    others = [proposal for name, proposal in table.proposals.items() if name != label]
    table = split_by(table, [proposal.column for proposal in others])
    rows = table.frame.iloc[table.used]
    network = train_network(
        rows.drop(columns=label),
        rows[label],
        [proposal.column for proposal in others],
        settings,
        seed=FIXED_SEED,
        progress=progress,
        on_epoch=on_epoch,
    )
    unused = [
        Shareable(
            f'The network leaves out "{p.column.name}". {p.reason}',
            without_cells=f'The network leaves out "{p.column.name}".',
        )
        for p in others
        if p.reason
    ]
    network = replace(network, notices=[*network.notices, *unused])
    # Taken here, so that the window's thread never has to.
    network = replace(network, built_from=network.weights)
    return table, with_network(network, label, target, table, label, progress)


def network_name(predicts: str, remedy: str) -> str:
    """Return the name under which a network for this label is shown."""
    return f"Fairer network ({remedy})" if remedy else f"Network for {predicts}"


def with_network(
    network: TrainedNetwork,
    predicts: str,
    target: Target,
    table: LoadedTable,
    label: str | None,
    progress: Progress,
) -> LoadedModel:
    """Try a trained network on the table, and return it ready to be explained."""
    model = checked(network_name(predicts, network.remedy), network, table, label, progress)
    model = replace(model, network=network, predicts=predicts)
    return aimed_at(target, model, table, label, progress)


def encoded_columns(model: LoadedModel | None) -> set[str]:
    """Return the columns that a model file treats as categories. No choice makes them numbers."""
    models = (model.pair or [model]) if model else []
    return {name for each in models if each.host for name in each.model.categorical_columns}


def columns_of(table: LoadedTable, model: LoadedModel | None) -> dict[str, Column]:
    """Return each column, by name, as the engine takes it."""
    columns = dict(zip(table.proposals, table.columns, strict=True))
    for name in encoded_columns(model):
        proposal = table.proposals[name]
        # Only the reader's own proposals have a reason, and the user's word counts for more.
        if proposal.column.kind is not Kind.IGNORED or proposal.reason:
            columns[name] = Column(name, Kind.CATEGORY)
    if recorded := model and model.recorded:
        untested = (recorded.choice.column, *recorded.left_out)
        columns |= {name: Column(name, Kind.IGNORED) for name in untested}
    return columns
