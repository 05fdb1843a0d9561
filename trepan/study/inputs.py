"""What a tree is grown from: a table, its label, a model that is matched to them, and settings."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING

from trepan.engine.settings import PARAMETERS, QUESTION_SETTINGS, Settings, settings_for
from trepan.errors import TrepanError
from trepan.models.model import ModelStopped
from trepan.models.recorded import AnswersChoice
from trepan.progress import Progress
from trepan.shareable import Shareable, shared_warnings
from trepan.study.answers import loaded_answers, recorded_in
from trepan.study.labels import LabelProposal, outcomes, propose_label
from trepan.study.model import LoadedModel, aimed_at, checked, columns_of
from trepan.study.model_host import HostedModel, ModelHost
from trepan.study.table import LoadedTable, split_by
from trepan.study.target import LAST_CLASS, Target
from trepan.tree.columns import Column, Kind
from trepan.tree.conditions import Value

if TYPE_CHECKING:
    from trepan.models.preparation import Preparation

_NO_MEAN = '"{}" holds text, which has no mean. For its rate in each leaf, cut the answers.'


@dataclass(frozen=True, eq=False)
class Inputs:
    """The table, the label and the model that are open, any of which may be absent yet."""

    table: LoadedTable | None = None
    label: str | None = None
    model: LoadedModel | None = None
    host: ModelHost | None = None
    """A model file that has loaded. It is `model` too, once its preparation is settled."""
    preparation: Preparation | None = None
    """As it was found or changed. It is kept for as long as it fits."""
    picks: Mapping[int, str] = field(default_factory=dict)
    """The user's own column for the model's input at each of these positions."""
    target: Target = field(default_factory=Target)
    as_is: bool = False
    accepts_guess: bool = False
    """The user's word for the next preparation that is found, and no later one."""
    answers: AnswersChoice | None = None
    """The column that `model` reads its answers from, where there is no real model."""
    against: Inputs | None = None
    """A second model's own inputs. While there is one, the tree is of where the two differ."""
    comparison: LoadedModel | None = None
    """The two models as one, once both are ready and can be compared."""

    @property
    def explained(self) -> LoadedModel | None:
        """What a tree is grown for: the model, or its comparison with a second one."""
        return self.comparison if self.against else self.model

    @property
    def no_change(self) -> str:
        """Why there is no tree, if a second model answers every row as the first does."""
        changes = self.comparison and self.comparison.changes
        is_same = changes and not changes.changed.count
        return f"{changes.headline} There is no tree to draw." if changes and is_same else ""

    @property
    def table_for_second(self) -> LoadedTable | None:
        """The table in which a second model looks for its columns, which answers are not."""
        from trepan.tables.kinds import Proposal

        if not (self.table and self.answers):
            return self.table
        ignored = Proposal(Column(self.answers.column, Kind.IGNORED))
        return replace(self.table, proposals={**self.table.proposals, ignored.column.name: ignored})

    @property
    def comparison_warnings(self) -> tuple[str, ...]:
        """What to know before believing the second model, and its comparison with the first."""
        own = self.against.warnings if self.against else ()
        named = (
            Shareable(f"Second model: {each}", without_cells=f"Second model: {shared}")
            for each in own
            for shared in shared_warnings([each])
        )
        return (*named, *(self.comparison.check.warnings if self.comparison else ()))

    @cached_property
    def columns(self) -> dict[str, Column]:
        """Each of the table's columns, by name, as the engine takes it."""
        return columns_of(self.table, self.model) if self.table else {}

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """What to know before believing the model's answers."""
        table, model = self.table, self.model
        if not (table and model):
            return tuple(self.host.process.notices) if self.host else ()
        if model.is_recorded:
            is_text = self.label is not None and table.frame[self.label].dtype.kind == "O"
            unrated = [Shareable(_NO_MEAN.format(self.label))] if is_text and model.quantity else []
            return (*model.warnings, *model.estimator.notices, *unrated)
        untested = (
            Shareable(
                f'The model gets "{name}", but the tree will not test it. {reason}',
                without_cells=f'The model gets "{name}", but the tree will not test it.',
            )
            for name in model.model.columns
            if self.columns[name].kind is Kind.IGNORED and (reason := table.proposals[name].reason)
        )
        return (*model.warnings, *model.estimator.notices, *untested)

    @cached_property
    def label_proposal(self) -> LabelProposal | None:
        """The likeliest label, while none is chosen. Nothing uses it until the user confirms."""
        if not self.table or self.label is not None:
            return None
        if not (recorded := self.model and self.model.recorded):
            return propose_label(self.table, self.model)
        from trepan.models.leaks import NAMED_LIKE_OUTCOME

        outcomes = (each for each in recorded.left_out.items() if each[1] == NAMED_LIKE_OUTCOME)
        if self.model and self.model.quantity:
            # Words have no mean. They are proposed once the number is cut.
            outcomes = (each for each in outcomes if self.table.frame[each[0]].dtype.kind in "iufb")
        return next((LabelProposal(*each) for each in outcomes), None)

    @cached_property
    def likely_answers(self) -> str | None:
        """The last column that is named like a decision or a score, if there is one."""
        from trepan.models.leaks import sounds_like_answers

        usable = (c.name for c in reversed(self.columns.values()) if c.kind is not Kind.IGNORED)
        return next((name for name in usable if sounds_like_answers(name)), None)

    @cached_property
    def outcomes(self) -> dict[Value, str]:
        """The outcomes of interest for the label or the proposed one, the likeliest first."""
        label = self.label_proposal.column if self.label_proposal else self.label
        model = None if self.model and self.model.has_own_outcomes and label else self.model
        return outcomes(self.table, model, label) if self.table else {}

    @property
    def rated_outcomes(self) -> dict[Value, str]:
        """The `outcomes` that a leaf can rate. A tree of numbers rates none."""
        return {} if self.model and self.model.quantity else self.outcomes

    @cached_property
    def has_numbered_label(self) -> bool:
        """Whether the label is a few whole numbers, which may be classes or an amount."""
        if not self.table or self.label is None:
            return False
        from trepan.models.check import is_amount

        cells = self.table.frame[self.label].iloc[self.table.used]
        return cells.dtype.kind in "iuf" and cells.nunique() > 2 and not is_amount(cells)

    @property
    def cut_off_refusal(self) -> TrepanError | None:
        """The error to give if a cut-off or a probability was asked for, and does not fit."""
        is_open = self.model and self.target.scored == LAST_CLASS
        refusal = self.model.refusal(self.target) if self.model and is_open else ""
        return TrepanError(refusal) if refusal else None

    def split_for_model(self) -> Inputs:
        """With the table split by the columns that the model takes, which may be fewer."""
        # On another split, a fairer network would have seen some of the held-back rows.
        if not (self.table and self.model) or self.answers or self.model.is_fairer:
            return self
        table = split_by(self.table, [self.columns[name] for name in self.model.model.columns])
        return self if table is self.table else replace(self, table=table)

    @property
    def unneeded_columns(self) -> list[str]:
        """The columns that a held-back table may lack."""
        if self.model and (self.host or self.answers):
            needed = set((self.explained or self.model).model.columns)
            return [name for name in self.columns if name not in needed]
        return [] if self.label is None else [self.label]

    def picking(self, position: int, column: str) -> dict[int, str]:
        """The picks after one more. By position, two inputs swap their columns."""
        assert self.preparation
        feeds = self.preparation.feeds
        if not self.preparation.by_position or any(feed.indicator for feed in feeds):
            return {**self.picks, position: column}
        picks = {feed.position: feed.column for feed in feeds}
        picks |= {at: picks[position] for at, taken in picks.items() if taken == column}
        return {at: name for at, name in (picks | {position: column}).items() if name is not None}


Settled = tuple[Inputs, TrepanError | None]
"""With an error, the model file has loaded and cannot run on the table. Without one, its
preparation may still be in doubt."""


def settled(before: Inputs, wanted: Inputs, progress: Progress) -> Settled:
    """Return `wanted` with its model matched to its table. Only what has changed is asked again."""
    table, label, host, model = wanted.table, wanted.label, wanted.host, wanted.model
    assert table
    if wanted.answers:
        return _with_answers(before, wanted, progress), None
    same_rows = before.table is not None and before.table.frame is table.frame
    same_choices = (before.label, before.picks) == (label, wanted.picks) and not wanted.as_is
    if not (model and same_rows and same_choices and before.preparation is wanted.preparation):
        if host:
            return _matched(before if same_rows else Inputs(), wanted, progress)
        if model and model.network and same_rows:
            fresh = checked(model.name, model.network, table, label, progress)
            model = replace(fresh, network=model.network, predicts=model.predicts)
            model = _remembering(aimed_at(wanted.target, model, table, label, progress), before)
        return replace(wanted, model=model), None
    wanted = replace(wanted, model=aimed_at(wanted.target, model, table, label, progress))
    return (wanted if table is before.table else wanted.split_for_model()), None


def with_model_in_memory(
    wanted: Inputs, model: object, progress: Progress, hidden: AnswersChoice | None = None
) -> Inputs:
    """Return `wanted` with an object or a function as its model, which gets no `hidden` column."""
    from trepan.models.in_memory import estimator_of

    table, label = wanted.table, wanted.label
    assert table
    frame = table.frame.drop(columns=hidden.column) if hidden else table.frame
    estimator = estimator_of(model, frame, label)
    loaded = checked(estimator.description, estimator, table, label, progress)
    loaded = aimed_at(wanted.target, loaded, table, label, progress)
    return replace(wanted, model=loaded).split_for_model()


def _with_answers(before: Inputs, wanted: Inputs, progress: Progress) -> Inputs:
    table, label, choice, target = wanted.table, wanted.label, wanted.answers, wanted.target
    assert table
    assert choice
    if label == choice.column:
        raise TrepanError(
            f'"{label}" holds the answers, so it cannot be the label too. The label is what really '
            "happened later. Choose another column for it, or none."
        )
    table, recorded = recorded_in(table, choice, label, bool(target.edges), progress)
    model = _remembering(loaded_answers(recorded, target, table, label, progress), before)
    return replace(wanted, table=table, model=model, answers=recorded.choice)


def _matched(before: Inputs, wanted: Inputs, progress: Progress) -> Settled:
    table, label, host = wanted.table, wanted.label, wanted.host
    assert table
    assert host
    progress("Matching the model to the table", None)
    preparation = _prepared(before, wanted, progress)
    wanted = replace(wanted, preparation=preparation, model=None, as_is=False, accepts_guess=False)
    if preparation.problems:
        return wanted, TrepanError(preparation.problems[0], "\n".join(preparation.problems[1:]))
    if preparation.doubts:
        return wanted, None
    try:
        estimator = HostedModel(host, preparation, table.frame)
        model = checked(host.path.name, estimator, table, label, progress)
    except ModelStopped:
        raise
    except TrepanError as error:
        return wanted, error
    model = replace(model, host=host, picks=wanted.picks, preparation=preparation)
    model = _remembering(aimed_at(wanted.target, model, table, label, progress), before)
    return replace(wanted, model=model).split_for_model(), None


def _remembering(model: LoadedModel, before: Inputs) -> LoadedModel:
    """The same answers keep their oracle, and so a tree grown from them stays up to date."""
    earlier = before.model
    return replace(model, oracle=earlier.oracle) if earlier and model.answers_as(earlier) else model


def _prepared(before: Inputs, wanted: Inputs, progress: Progress) -> Preparation:
    from trepan.models.reconstruction import prepare

    table, host, earlier = wanted.table, wanted.host, wanted.preparation
    assert table
    assert host
    # The user has changed a step. While it is in doubt, that alone does not settle it.
    edit = earlier if before.preparation and earlier is not before.preparation else None
    with host.asking():
        found = prepare(
            host.process,
            table.frame,
            wanted.label,
            picks=wanted.picks,
            earlier=edit.accepted() if edit else earlier,
            as_is=wanted.as_is,
            used=table.used,
            ignored={column.name for column in table.columns if column.kind is Kind.IGNORED},
            progress=progress,
        )
    if edit and edit.doubts:
        return replace(found, is_accepted=False, doubts=edit.doubts, alternatives=edit.alternatives)
    return found.accepted() if wanted.accepts_guess and found.doubts else found


def load_libraries(progress: Progress) -> None:
    """Import the slow libraries ahead of time, so that the first file opens as fast as the rest."""
    for module in ("trepan.tables.reading", "trepan.models.opening", "trepan.engine.run"):
        progress("", None)
        import_module(module)


def on_real_rows(settings: Settings) -> Settings:
    """Return the settings with which a run uses all real rows, and makes up none."""
    return replace(settings, min_sample=0, max_queries=None)


@dataclass(frozen=True)
class Choices:
    """The settings that the user has set, and what is wrong with any that is not valid."""

    values: Mapping[str, Value] = field(default_factory=dict)
    """A setting that is not here takes its method's value."""
    faults: Mapping[str, str] = field(default_factory=dict)
    """What is wrong with each setting that has been typed and is not valid."""
    is_recorded: bool = False
    """The answers stand in a column, so no setting may make up rows."""

    @property
    def method(self) -> str:
        """The name of the chosen method, or of the default one."""
        return str(self.values.get("method", Settings.method))

    @cached_property
    def defaults(self) -> Settings:
        """The method's own settings, without the user's."""
        return self._allowed(settings_for(self.method))

    @cached_property
    def settings(self) -> Settings:
        """The settings to grow with: the method's, and those of the user's that apply to it."""
        chosen = {name: value for name, value in self.values.items() if self.applies(name)}
        return self._allowed(settings_for(**chosen))

    def _allowed(self, settings: Settings) -> Settings:
        return on_real_rows(settings) if self.is_recorded else settings

    @property
    def fault(self) -> str:
        """What is wrong with the first invalid setting that applies, or ""."""
        return next((fault for name, fault in self.faults.items() if self.applies(name)), "")

    def applies(self, name: str) -> bool:
        """Return whether the setting of this name has an effect, with this method and model."""
        is_barred = self.is_recorded and name in QUESTION_SETTINGS
        return self.method in PARAMETERS[name].methods and not is_barred

    def having(self, name: str, value: Value | None, fault: str = "") -> Choices:
        """With a fault, the last valid value is kept."""
        faults = {other: text for other, text in self.faults.items() if other != name}
        if fault:
            return replace(self, faults={**faults, name: fault})
        values = {other: kept for other, kept in self.values.items() if other != name}
        values |= {} if value is None else {name: value}
        return replace(self, values=values, faults=faults)
