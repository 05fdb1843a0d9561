"""Curves of fidelity against size: the size to suggest, and finished runs kept for comparison."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

from trepan.engine.settings import PARAMETERS, Settings, settings_for
from trepan.evaluation.shares import Estimate, Share
from trepan.tree.snapshots import Snapshot
from trepan.wording import counted

MOST_KEPT_RUNS = 5
"""As many as there are colours that everybody can tell apart."""


def suggested(snapshots: Sequence[Snapshot]) -> Snapshot:
    """Return the tree of the automatic size, or the smallest that is nearly the most faithful.

    Nearly is within its 95% interval. Snapshots know nothing of the held-back rows, so those cannot
    sway the choice. Made-up rows carry no more news about real ones than their parents do, so only
    real rows count as evidence.
    """
    if automatic := [each for each in snapshots if each.is_suggested]:
        return automatic[-1]
    # A split that changes no answer still moves the estimate, by the rows that it draws.
    snapshots = list({each.tree.outline: each for each in reversed(snapshots)}.values())[::-1]
    best = max(snapshots, key=lambda snapshot: snapshot.judged_fidelity)
    rows = best.validation_rows or best.real_rows
    # The variation explained can be below 0, which no share is.
    share = Share(math.floor(max(best.judged_fidelity, 0) * rows), rows)
    lowest = min(share.interval[0], best.judged_fidelity)
    close = [snapshot for snapshot in snapshots if snapshot.judged_fidelity >= lowest]
    return min(close, key=lambda snapshot: (snapshot.size, -snapshot.judged_fidelity))


@dataclass(frozen=True)
class Yardstick:
    """What a curve was measured against. A file goes by its SHA-256, and all else by its name."""

    table: str
    held_back_table: str
    """Empty where rows of the first table were held back."""
    held_back_rows: int
    model: str
    explains: str
    class_counts: tuple[int, ...]
    """How often the model gives each class on the held-back rows, from the commonest down."""
    answers: str
    """A digest of the model's class for each held-back row. Empty where they were not at hand."""

    def unlike(self, other: "Yardstick") -> str:
        """Why a curve measured against this cannot be compared with `other`'s, if it cannot."""
        if self.table != other.table:
            return "another table"
        if (self.held_back_table, self.held_back_rows) != (
            other.held_back_table,
            other.held_back_rows,
        ):
            return "other held-back rows"
        if self.model != other.model:
            return "another model"
        if self.explains != other.explains:
            return "another choice of what to explain"
        # A network that is trained again keeps its name.
        answers = {self.answers, other.answers} - {""}
        if self.class_counts != other.class_counts or len(answers) > 1:
            return "other answers from the model"
        return ""


@dataclass(frozen=True)
class KeptPoint:
    """One tree of a kept run: its size, and its agreement on the held-back rows."""

    size: int
    agreement: Share | Estimate
    polished: bool = False
    edited: bool = False
    """This very step was an edit by hand."""
    source: int | None = None
    """The position in the run's points of the tree that this one was made from."""
    superseded: bool = False
    """It is a step of growth, and the best tree at every size was sought later."""


@dataclass(frozen=True)
class KeptRun:
    """A finished run's curve, with the settings that made it."""

    number: int
    """From 1 to `MOST_KEPT_RUNS`. It gives the run its name and its colour."""
    settings: Settings
    kept_out: tuple[str, ...]
    edits: int
    """How many edits by hand led to its last tree."""
    yardstick: Yardstick
    points: tuple[KeptPoint, ...]


def what_differs(run: KeptRun, others: Sequence[KeptRun]) -> list[str]:
    """A phrase for each thing in which `run` is not as all the others, with its own value."""
    runs = (run, *others)
    methods = {each.settings.method for each in runs}
    phrases = [_setting_text(run.settings, "method")] if len(methods) > 1 else []
    for name in (field.name for field in fields(Settings) if field.name != "method"):
        values = {getattr(each.settings, name) for each in runs}
        # A method's name stands for all that comes with it.
        usual = getattr(run.settings, name) == getattr(settings_for(run.settings.method), name)
        if len(values) > 1 and not (usual and len(methods) > 1):
            phrases.append(_setting_text(run.settings, name))
    if len({each.kept_out for each in runs}) > 1:
        listed = ", ".join(f'"{column}"' for column in run.kept_out)
        phrases.append(f"without {listed}" if listed else "no column kept out")
    if run.edits:
        phrases.append(f"{counted(run.edits, 'edit')} by hand")
    return phrases


def _setting_text(settings: Settings, name: str) -> str:
    return f"{PARAMETERS[name].label}: {settings.text_of(name)}"
