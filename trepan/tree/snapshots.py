"""What a run shows after each of its steps."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from trepan.tree.nodes import Tree


class Event(StrEnum):
    """What a step of a run did."""

    START = "start"
    SPLIT = "split"
    END = "end"
    """Growth stopped with nothing more to split; the tree is as it was."""
    CHOICE = "choice"
    """The most faithful of the trees so far was chosen on the validation rows."""
    POLISH = "polish"
    EDIT = "edit"
    """The user changed the tree by hand."""


@dataclass(frozen=True)
class Snapshot:
    """The tree after one step of a run, with what the step did and the run's figures."""

    tree: Tree
    step: int
    event: Event
    story: str
    """One sentence on what this step did."""
    newest: int | None
    """The id of the node just split, or of the leaf that hides it while both sides agree."""
    estimated_fidelity: float
    """Over the real and made-up rows used; for the published methods, over the real ones."""
    validation_fidelity: float | None
    validation_rows: int
    queries: int
    """The distinct rows that the run has put to the model so far."""
    finished: bool
    remark: str = ""
    """What the user should know about the run, such as why it ended."""
    waiting: tuple[int, ...] = ()
    """The ids of the leaves that growth will try next, in order."""
    edits: tuple[str, ...] = ()
    """A sentence for each edit by hand that has led to this tree."""
    kept_out: tuple[str, ...] = ()
    """The columns that the user has barred from the tree."""
    is_suggested: bool = False
    """It is the best tree at the automatic size."""

    @property
    def judged_fidelity(self) -> float:
        """The figure by which trees are chosen: on the validation rows, if there are any."""
        validated = self.validation_fidelity
        return self.estimated_fidelity if validated is None else validated

    @property
    def size(self) -> int:
        """The number of conditions in the tree."""
        return self.tree.size

    @property
    def real_rows(self) -> int:
        """How many real rows the tree was grown from."""
        return self.tree.root.real_rows

    @cached_property
    def real_rows_agreeing(self) -> int:
        """On how many of the real rows used the tree gives the model's class."""
        return self.tree.root.real_rows_agreeing
