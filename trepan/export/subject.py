"""All that the report and the workbook say about one tree, and the facts that both list."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from trepan.engine.settings import PARAMETERS, QUESTION_SETTINGS, Settings
from trepan.evaluation.fidelity import Fidelity
from trepan.evaluation.rule_table import RuleTable, rule_table
from trepan.export.changes import Changes
from trepan.shareable import shared_warnings
from trepan.tree.conditions import Value, value_text
from trepan.tree.names import Quantity, column_text
from trepan.tree.nodes import Tree
from trepan.tree.snapshots import Snapshot
from trepan.wording import counted, quoted


@dataclass(frozen=True)
class Source:
    """A table or a model, by its name and its file's fingerprint."""

    name: str
    sha256: str | None = None
    """None for what has no file: a sample, or a network trained in the application."""


@dataclass(frozen=True)
class Provenance:
    """The table, the model and the versions behind a tree, for a reader who was not there."""

    table: Source
    rows: int
    columns: int
    held_back_table: Source | None
    """None where rows of the first table were held back."""
    label: str | None
    model: Source
    model_kind: str
    """A word or two, such as "MLPClassifier"."""
    explains: str
    """The model's own label, or which cut-offs on which probability."""
    warnings: tuple[str, ...]
    """What the check of the model on the table found, cut down to what a file may say."""
    versions: tuple[tuple[str, str], ...]
    """The name and version of Trepan, and of each library that grew the tree."""
    preparation: tuple[str, ...] = ()
    """For a model from a file: a summary of how the columns reach it, then each input's steps."""
    reconstruction: str = ""
    """A sentence for the headline, if some of that was inferred and not read from a file."""
    repeats: str = ""
    """What the split did with repeated rows, if there are any."""
    label_values: tuple[tuple[Value, str], ...] = ()
    """The label's own word for each of the model's classes, where it has other ones."""
    trained_here: bool = False
    """The model is a network that Trepan trained, so it has seen no held-back row."""
    quantity: Quantity | None = None
    """What is explained, if it is a number."""
    is_recorded: bool = False
    """The answers stand in a column of the table, and no model was asked. `model` names it."""
    left_out: tuple[tuple[str, str], ...] = ()
    """Each column that was left out for giving a recorded answer away, with the reason."""
    let_in: tuple[tuple[str, str], ...] = ()
    """The same for those that the user let in."""
    second_model: Source | None = None
    second_preparation: tuple[str, ...] = ()
    changes: Changes | None = None
    """These three are for a tree of where a second model answers otherwise."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "warnings", shared_warnings(self.warnings))


EDITED = (
    "The tree was edited by hand with the held-back figures in view, so those figures may "
    "flatter it."
)

NO_MODEL = "This tree describes recorded answers, and not a model."

# The settings that have no effect on numbers.
_FOR_CLASSES = ("weigh_rare_classes", "criterion", "prune")

Fact = tuple[str, str]


@dataclass(frozen=True)
class Totals:
    """A number column's sum over the table's rows at each leaf."""

    column: str
    by_leaf: Mapping[int, float]


@dataclass(frozen=True)
class ExportSubject:
    """One tree with its figures, settings and provenance: what a report or a workbook is about."""

    tree: Tree
    """The snapshot's, with the user's names."""
    snapshot: Snapshot
    fidelity: Fidelity
    provenance: Provenance
    settings: Settings
    rated_class: Value | None = None
    totals: Totals | None = None

    @cached_property
    def rules(self) -> RuleTable:
        """Each leaf's rule and figures, for the outcome of interest."""
        return rule_table(self.tree, self.fidelity, self.rated_class)

    @property
    def edits(self) -> list[str]:
        """A sentence for each edit by hand, in the user's names."""
        return [self.tree.names.in_sentence(edit) for edit in self.snapshot.edits]

    @property
    def kept_out(self) -> list[str]:
        """The names of the columns that the tree was not allowed to test."""
        return [self.tree.names.of_column(column) for column in self.snapshot.kept_out]

    @property
    def changes(self) -> Changes | None:
        """For a tree that compares two models: how many rows they treat differently."""
        changes = self.provenance.changes
        return changes and changes.shown_with(self.rated_class, self.tree.names.classes)

    @property
    def record_notes(self) -> list[str]:
        """For recorded answers: that there is no model, and which columns give the answer away."""
        source = self.provenance
        if not source.is_recorded:
            return []
        names = self.tree.names
        column = column_text(source.model.name, names)
        notes = [
            f'{NO_MODEL} They stand in the column {column}, which is called "the record" here.'
        ]
        if source.changes:
            notes = [f"The old answers are those recorded in {column}, so no row was made up."]
        if left_out := quoted(names.of_column(name) for name, _ in source.left_out):
            notes.append(f"Left out for signs of giving the answer away: {left_out}.")
        if let_in := quoted(names.of_column(name) for name, _ in source.let_in):
            notes.append(
                f"Let in despite signs of giving the answer away: {let_in}. A rule that tests such "
                "a column may only restate the answer."
            )
        return notes

    @property
    def leaks(self) -> list[tuple[str, str, str]]:
        """Each column that gives a recorded answer away, what was done with it, and the sign."""
        kinds = {"Left out": self.provenance.left_out, "Let in": self.provenance.let_in}
        # Any second sentence of a reason is advice for whoever chooses.
        return [
            (self.tree.names.of_column(column), kind, f"{reason.rstrip('.').split('. ')[0]}.")
            for kind, columns in kinds.items()
            for column, reason in columns
        ]

    @property
    def column_count(self) -> int:
        """How many columns the answers may depend on. A column of answers is not among them."""
        return len(self.tree.columns) - self.provenance.is_recorded

    @property
    def advice(self) -> str:
        """What to do about a row that meets a weak rule."""
        if self.provenance.changes:
            return "compare the two answers themselves"
        return "look up the record" if self.provenance.is_recorded else "ask the model itself"

    @property
    def renamings(self) -> list[tuple[str, str, str]]:
        """The name shown, whether it is of a class or a column, and the name that it stands for."""
        names = self.tree.names
        kind = "Number" if names.quantity else "Class"
        found = [(name, kind, value_text(label)) for label, name in names.classes.items()]
        found += [(name, "Column", column) for column, name in names.columns.items()]
        return [(name, kind, own) for name, kind, own in found if name != own]

    @property
    def origins(self) -> list[Fact]:
        """Labelled facts on the model, the table, the rows and the versions."""
        source, snapshot = self.provenance, self.snapshot
        shape = f"{counted(source.rows, 'row')}, {counted(source.columns, 'column')}"
        held_back, second = counted(self.fidelity.agreement.total, "row"), source.held_back_table
        drawn = f"from {second.name}" if second else "of the table, drawn at random"
        answerer = [("Model", f"{source.model.name} ({source.model_kind})")]
        made_up = [("Made-up rows", f"{snapshot.tree.root.made_up_rows:,} at the top of the tree")]
        other = source.second_model
        if source.is_recorded:
            answerer, made_up = [("Column of answers", source.model.name)], []
        return [
            *answerer,
            *_checksum("Model", source.model),
            *(("Preparation", summary) for summary in source.preparation[:1]),
            *(("Model's input", line) for line in source.preparation[1:]),
            *([("Second model", other.name), *_checksum("Second model", other)] if other else []),
            *(("Second model's preparation", line) for line in source.second_preparation),
            ("What is explained", self.tree.names.in_sentence(source.explains)),
            ("Table", f"{source.table.name} ({shape})"),
            *_checksum("Table", source.table),
            ("Label column", "None" if source.label is None else source.label),
            ("Real rows used", f"{snapshot.real_rows:,}"),
            *made_up,
            ("Held-back rows", f"{held_back} {drawn}"),
            *(_checksum("Held-back table", second) if second else []),
            ("Versions", ", ".join(f"{name} {number}" for name, number in source.versions)),
        ]

    @property
    def setting_facts(self) -> list[Fact]:
        """The label and value of each setting that had an effect on the run."""
        idle = [*QUESTION_SETTINGS] if self.provenance.is_recorded else []
        if self.tree.root.scatter:
            idle += _FOR_CLASSES
        return [
            (parameter.label, _setting_text(self.settings, name))
            for name, parameter in PARAMETERS.items()
            if self.settings.method in parameter.methods and name not in idle
        ]


def _checksum(role: str, source: Source) -> list[Fact]:
    return [(f"{role}'s SHA-256", source.sha256)] if source.sha256 else []


def _setting_text(settings: Settings, name: str) -> str:
    if name == "max_feature_references" and (size := settings.max_feature_references):
        return f"At most {counted(size, 'condition')}"
    value = getattr(settings, name)
    # With no thousands mark, so that it can be typed in again.
    return str(value) if type(value) in (int, float) else settings.text_of(name)
