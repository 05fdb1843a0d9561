"""What the two pages of the window for sequences share: opening, saving, and work with its news."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLayout, QProgressBar, QWidget

from trepan.errors import TrepanError
from trepan.progress import Progress
from trepan.sequences.extraction_report import ExtractionReport
from trepan.sequences.pairs import PairRules
from trepan.sequences.reading import TextTable
from trepan.study.exports import write_file
from trepan.study.request import TABLE_SUFFIXES
from trepan.study.sequence_files import checked_ending, opened
from trepan.tables.reading import list_sheets
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.files import FileChooser
from trepan_gui.kit.labels import ElidedLabel, Paragraph, plain_tip
from trepan_gui.kit.layouts import STRETCH, Part, column, frame, row
from trepan_gui.kit.tasks import TaskRunner
from trepan_gui.kit.theme import APART, NEAR
from trepan_gui.kit.worker import Worker

T = TypeVar("T")
Opened = ExtractionReport | PairRules | TextTable
FILES = ("Tables and saved work", (*TABLE_SUFFIXES, ".json", ".txt"))


class SequencePage(QWidget):
    """A column of inputs beside a result. A subclass gives `take`, `refresh` and `save`."""

    has_opened = Signal(object)
    """What a file turned out to hold, for the window to hand to the page that takes it."""
    SAMPLES: Mapping[str, str]
    FORMATS: Mapping[str, str]
    STEM: str
    SIDE_WIDTH = 280

    def __init__(self, worker: Worker, chooser: FileChooser, appearance: Appearance) -> None:
        super().__init__()
        self.table: TextTable | None = None
        self.inputs: set[Path] = set()
        """The tables and networks that no saving may replace."""
        self.asked_columns: Mapping[str, str | None] = {}
        """The command line's, for the first table."""
        self.chooser, self.appearance, self._worker = chooser, appearance, worker
        self._runner = TaskRunner(worker)
        self._path: Path | None = None
        self._sheet: str | None = None
        self.is_unsaved = False
        self.title = Paragraph(role="headline")
        self.about = Paragraph(role="muted", selectable=True)
        self.error, self.news = Paragraph(role="error", selectable=True), ElidedLabel("muted")
        self.bar, self.cancel = QProgressBar(textVisible=False), button("Cancel", self.stop, "link")
        self.bar.setAccessibleName("Progress")
        self.bar.setFixedWidth(96)
        self.open = button("Open…", partial(chooser.ask_to_open, "Open", FILES, self.open_file))
        self.sample = Picker("A sample", self.open_sample, None)
        self.sample.setPlaceholderText("Try a sample")
        self.sample.offer([(title, name) for name, title in self.SAMPLES.items()], None)
        self.name = ElidedLabel("strong")
        self.sheet = Picker("The sheet", self._read, None)
        self.sheet.setPlaceholderText("Choose a sheet")
        self.has_header = QCheckBox("The first row names the columns")
        self.has_header.clicked.connect(lambda on: self._read(self._sheet, int(on)))
        self.save_button = button("Save…", self.ask_to_save)
        self.form = QFormLayout()
        worker.progressed.connect(self._show_progress)
        worker.settled.connect(self.redraw)

    def set_body(self, side: QLayout, *body: Part) -> None:
        """Lay out `side` under the inputs and their `form`, and `body` under the headline."""
        opening = row(self.open, (self.sample, 1))
        left = frame(column(opening, self.name, self.sheet, self.has_header, self.form, side))
        left.setFixedWidth(self.SIDE_WIDTH)
        status = row(self.bar, (self.news, 1), self.cancel)
        head = row((column(self.title, self.about, gap=2), 1), column(self.save_button, STRETCH))
        right = frame(column(head, self.error, *body, status, margins=(APART, NEAR)), "paper")
        self.setLayout(row(column(left, margins=(APART, NEAR)), (right, 1), gap=0))
        self.sheet.hide()
        self.error.hide()
        self.redraw()

    def take(self, found: Any) -> None:
        """Take up a table, or saved work of this page's kind."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Show the page's own state."""
        raise NotImplementedError

    def save(self, path: Path) -> None:
        """Save the work in the format of the path's ending."""
        raise NotImplementedError

    @property
    def busy(self) -> bool:
        """Whether the page has work on the worker."""
        return self._runner.busy

    def redraw(self) -> None:
        """Show the inputs, the work under way, and the page's own state."""
        self.name.setText(self.table.name if self.table else "")
        header = self.table.options.header_row if self.table and self._path else None
        self.has_header.setVisible(header is not None)
        self.has_header.setChecked(bool(header))
        for each in (self.bar, self.cancel):
            each.setVisible(self.busy)
        if not self.busy and self.news.text().endswith("…"):
            self.news.setText("")
        self.refresh()

    def run(self, work: Callable[[Progress], T], done: Callable[[T], None]) -> None:
        """Do work on the worker, in place of any other of this page. An error is shown."""
        self.error.say("")
        self.news.setText("")
        self._runner.run("", work, done, handled=self.refuse)
        self.redraw()

    def refuse(self, error: TrepanError) -> bool:
        """Show an error."""
        self.error.say(str(error))
        self.error.setToolTip(plain_tip(error.details[-2000:]))
        return True

    def stop(self) -> None:
        """Cancel the page's work."""
        self._runner.cancel()
        self.redraw()

    def open_file(self, path: Path, sheet: str | None = None, header: int | None = None) -> None:
        """Open a table or saved work. None asks for a guess."""
        self._path = path
        self._read(sheet, header)

    def open_sample(self, name: str) -> None:
        """Open one of `SAMPLES`."""
        self._path = None
        self.sheet.hide()
        self.run(lambda _: TextTable.sample(name), self.take)

    def _read(self, sheet: str | None, header: int | None = None) -> None:
        path, self._sheet = self._path, sheet
        assert path

        def work(progress: Progress) -> tuple[Opened | TrepanError, tuple[str, ...]]:
            try:
                return opened(path, sheet, header, progress), list_sheets(path, sheet)
            except TrepanError as error:
                return error, list_sheets(path, sheet)

        def done(result: tuple[Opened | TrepanError, tuple[str, ...]]) -> None:
            found, sheets = result
            chosen = found.options.sheet if isinstance(found, TextTable) else sheet
            self.sheet.offer([(each, each) for each in sheets], chosen)
            self.sheet.setVisible(len(sheets) > 1)
            if isinstance(found, TrepanError):
                self.refuse(found)
            elif isinstance(found, TextTable):
                self.inputs.add(path)
                self.sample.setCurrentIndex(-1)
                self.take(found)
            else:
                self._path = None
                self.has_opened.emit(found)

        self.run(work, done)

    def ask_to_save(self) -> None:
        """Ask where to save the work, if there is any."""
        if self.save_button.isEnabled():
            self.chooser.ask_to_save("Save", self.STEM, self.FORMATS, self.save)

    def write(
        self, path: Path, endings: Mapping[str, str], make: Callable[[Progress], tuple[bytes, str]]
    ) -> None:
        """Write a file on the worker. `make` gives its content, and any words about it."""
        inputs = list(self.inputs)

        def work(progress: Progress) -> str:
            checked_ending(path, endings, inputs)
            content, words = make(progress)
            write_file(path, content, progress)
            return f"Saved {path.name}. {words}".strip()

        def done(news: str) -> None:
            self.is_unsaved &= endings is not self.FORMATS
            self.news.setText(news)

        self.run(work, done)

    def offer_saving(self, *, has_work: bool) -> None:
        """Enable Save if there is something to save, and nothing under way."""
        waits = "Waits for the work under way." if self.busy else "Waits for a result."
        enable(self.save_button, "" if has_work and not self.busy else waits)

    def _show_progress(self) -> None:
        if self.busy and (job := self._worker.jobs[0]).activity:
            self.news.setText(f"{job.activity}…")
            self.bar.setRange(0, 0 if job.share_done is None else 100)
            self.bar.setValue(round(100 * (job.share_done or 0)))
