"""What stands in the place of an answer of the Network tab."""

from typing import Any

from trepan_gui.state.finding import Finding
from trepan_gui.state.units import Units
from trepan_gui.widgets.standing import Standing

READING = "Reading the network's weights…"


def say_why_not(standing: Standing, units: Units, finding: Finding[Any], doing: str) -> None:
    if problem := finding.problem:
        again = "Reload the model" if problem.model_stopped else "Try again"
        standing.say(problem.sentence, "error", again=again, details=problem.details)
    elif finding.cancelled:
        standing.say("This was cancelled.", "muted", again="Go on")
    else:
        standing.say(units.waits() or doing, "muted")
