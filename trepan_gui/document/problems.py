"""The errors that are shown in the window, each at the place where it arose."""

from dataclasses import replace
from enum import StrEnum, auto

from trepan.errors import TrepanError
from trepan.study.model_host import needs_other_python, python_on_offer
from trepan_gui.kit.tasks import Problem


class Place(StrEnum):
    """Where the document's own errors are shown. A feature may use any other string."""

    TABLE = auto()
    HELD_BACK = auto()
    COLUMNS = auto()
    MODEL = auto()
    MATCHING = auto()
    TRAINING = auto()
    TREE = auto()
    SAVING = auto()
    PROJECT = auto()


class Problems(dict[str, Problem]):
    """The error at each place that has one."""

    def report(self, place: str, error: TrepanError, advice: str = "") -> None:
        """Keep an error to show at `place`, with `advice` after its sentence."""
        is_of_model = place in (Place.MODEL, Place.MATCHING, Place.TREE)
        self[place] = replace(
            Problem.of(error),
            sentence=f"{error} {advice}".strip(),
            needs_other_python=is_of_model and needs_other_python(error),
            python_on_offer=python_on_offer(error) if is_of_model else "",
        )

    def forget_stopped(self) -> None:
        """Drop the errors which say that the model has stopped."""
        self.forget(*(place for place, problem in self.items() if problem.model_stopped))

    def forget(self, *places: str) -> None:
        """Drop the errors at these places, where there are any."""
        for place in places:
            self.pop(place, None)
