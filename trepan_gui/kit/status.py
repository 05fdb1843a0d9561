"""Lines that say how work stands, and lists of warnings."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import QFrame, QWidget

from trepan_gui.kit.controls import button
from trepan_gui.kit.labels import Paragraph, plain_tip, set_role
from trepan_gui.kit.layouts import STRETCH, WidgetPool, column, row
from trepan_gui.kit.tasks import Problem, Query, TaskQueue
from trepan_gui.kit.theme import TIGHT

WAITING_FOR_WORKER = "Waits for other work to end, and then starts."


class StatusLine(QWidget):
    """An answer's sentence, or why there is none yet, over a link that tries again."""

    def __init__(self, try_again: Callable[[], None]) -> None:
        super().__init__()
        self.words = Paragraph(selectable=True)
        self.again = button("Try again", try_again, "link")
        self.setLayout(column(self.words, row(self.again, STRETCH), gap=0))

    def say(self, text: str, role: str = "", *, again: str = "", details: str = "") -> None:
        """Show a sentence, over a link that reads `again`, with `details` in the tooltip."""
        self.words.setText(text)
        self.words.setToolTip(plain_tip(details[-2000:]))
        set_role(self.words, role)
        self.again.setText(again)
        self.again.setVisible(bool(again))

    def say_problem(self, problem: Problem) -> None:
        """Show an error, with a link that tries again or reloads the model."""
        again = "Reload the model" if problem.model_stopped else "Try again"
        self.say(problem.sentence, "error", again=again, details=problem.details)

    def say_why_not(
        self,
        query: Query[Any],
        doing: str,
        cancelled: str = "This was cancelled.",
        again: str = "Go on",
    ) -> None:
        """Say the query's error, or that it was `cancelled`, or else what it is `doing`."""
        if query.problem:
            self.say_problem(query.problem)
        elif query.cancelled:
            self.say(cancelled, "muted", again=again)
        else:
            self.say(doing and (query.waits or doing), "muted")


class QueryStatus(StatusLine):
    """The status of one query. It takes no room while there is nothing to say."""

    def __init__(self, query: Query[Any], cancelled: str) -> None:
        super().__init__(query.try_again)
        self._query, self._cancelled = query, cancelled
        self.hide()

    def refresh(self, otherwise: str = "") -> None:
        """Say why the query has stopped or waits, or else `otherwise`, and hide if empty."""
        self.say_why_not(self._query, otherwise, self._cancelled, "Try again")
        self.setVisible(bool(self.words.text()))


class QueueStatus(StatusLine):
    """The status of a queue of long tasks: under way with Cancel, or stopped by an error."""

    def __init__(
        self, queue: TaskQueue[Any, Any], cancel: Callable[[], None], home: QWidget
    ) -> None:
        """`home` takes the focus of the button, which goes once it is pressed."""
        super().__init__(self._press)
        self._queue, self._cancel, self._home = queue, cancel, home
        self.hide()

    def refresh(self, doing: str) -> None:
        """Say what the queue is `doing`, or its error or wait. Hide if `doing` is empty."""
        if problem := doing and self._queue.problem:
            self.say_problem(problem)
        elif doing:
            self.say(doing if self._queue.running else WAITING_FOR_WORKER, "muted", again="Cancel")
        elif self.again.hasFocus():
            self._home.setFocus()
        self.setVisible(bool(doing))

    def _press(self) -> None:
        self._home.setFocus()
        if self._queue.problem:
            self._queue.try_again()
        else:
            self._cancel()


class Notes(QFrame):
    """Warnings, of which all but the first few are folded away. It hides while there are none."""

    def __init__(self, in_view: int, most: int = 40, box: tuple[int, int] | None = None) -> None:
        """A wide table can have a note for each of its thousands of columns, hence `most`.

        With `box`, they stand on a tinted ground with these margins.
        """
        super().__init__()
        self.setProperty("role", "warning box" if box else "")
        self._in_view, self._most = in_view, most
        self._notes: Sequence[str] = ()
        self._unfolded = False
        self.more = button("", self._toggle, "link")
        self.more.setAutoDefault(False)
        self._lines = WidgetPool(lambda: Paragraph(role="warning"), TIGHT + 2)
        self.setLayout(column(self._lines, self.more, gap=0, margins=box or (0, 0)))
        self.hide()

    def text(self) -> str:
        """Return the warnings that are in view, one to a line."""
        return "\n".join(line.text() for line in self._lines.shown)

    def say(self, notes: Sequence[str]) -> None:
        """Show these warnings in place of the earlier ones."""
        self._notes = notes
        shown = list(notes[: self._most if self._unfolded else self._in_view])
        if self._unfolded and len(notes) > self._most:
            shown.append(f"And {len(notes) - self._most:,} more.")
        for paragraph, note in zip(self._lines.take(len(shown)), shown, strict=True):
            paragraph.say(note)
        self.more.setText("Fewer" if self._unfolded else f"{len(notes) - self._in_view:,} more")
        self.more.setVisible(len(notes) > self._in_view)
        self.setVisible(bool(notes))

    def _toggle(self) -> None:
        self._unfolded = not self._unfolded
        self.say(self._notes)
