"""The page that learns rules from pairs of strings, shows them, and translates with them."""

from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QMessageBox, QPlainTextEdit, QTreeWidget, QTreeWidgetItem

from trepan.charts import MOST_LISTED, Listing
from trepan.sequences.pairs import Pair, PairOutcome, PairRules
from trepan.sequences.reading import TextTable
from trepan.sequences.samples import PAIR_SAMPLES
from trepan.sequences.templates import SLOT_NAMES, PairRule, ValiditySet
from trepan.study.request import TABLE_SUFFIXES
from trepan.study.sequence_files import RULE_FORMATS, filled, text_export
from trepan.wording import counted, listed
from trepan_gui.features.sequences.page import SequencePage
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.cells import Cell
from trepan_gui.kit.controls import Picker, button, enable
from trepan_gui.kit.dialog import Dialog
from trepan_gui.kit.files import FileChooser
from trepan_gui.kit.grid import Grid
from trepan_gui.kit.labels import Label, message_box
from trepan_gui.kit.layouts import STRETCH, column, row
from trepan_gui.kit.listing_view import ListingView
from trepan_gui.kit.worker import Worker

_TICK_MILLISECONDS, _SECONDS_A_TICK, _SECONDS_BETWEEN_REDRAWS = 20, 0.04, 0.15
_QUESTION = "Which rules turn one string into another?"
_ADDS = "New pairs add to these rules. To start afresh, press Forget all."
_ABOUT = (
    "Open a table of two columns, and press Learn. Each pair is explained by the known pairs in "
    "it, so give the simple ones first. A table that you open later adds to what is known."
)
_LOOKS = {PairOutcome.TEMPLATE: "accent", PairOutcome.KNOWN: "muted"}


class RuleItem(QTreeWidgetItem):
    """A validity set, or one rule of it. Its children are made when it is first unfolded."""

    def __init__(self, text: str, allowed: ValiditySet, rule: PairRule | None = None) -> None:
        super().__init__([text, f"{allowed.size():,}"])
        self.allowed, self._rule = allowed, rule
        if not rule or rule.slots:
            self.setChildIndicatorPolicy(QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator)

    def unfold(self) -> None:
        """Add a template's slots, or a set's rules."""
        if self.childCount():
            return
        if not self._rule:
            self.addChildren(_items(self.allowed))
            return
        for name, own in zip(SLOT_NAMES, self.allowed.templates[self._rule], strict=False):
            members = [*own.atoms, *(rule.left for rule in own.templates)]
            self.addChild(RuleItem(f"{name} may be {listed(members, 'or', 12)}", own))


def _items(allowed: ValiditySet) -> list[QTreeWidgetItem]:
    atoms = (atom.rule for atom in allowed.atoms.values())
    rules = [*islice(atoms, MOST_LISTED), *islice(allowed.templates, MOST_LISTED)]
    items: list[QTreeWidgetItem] = [RuleItem(str(r), allowed.of_rule(r), r) for r in rules]
    more = len(allowed.atoms) + len(allowed.templates) - len(rules)
    return items + [QTreeWidgetItem([f"And {more:,} more, which a saved file lists"])] * bool(more)


class PairsPage(SequencePage):
    """Learns on the window's own thread, a few pairs at a time, so that each can be watched."""

    SAMPLES, FORMATS, STEM = PAIR_SAMPLES, RULE_FORMATS, "rules"
    SIDE_WIDTH = 420

    def __init__(self, worker: Worker, chooser: FileChooser, appearance: Appearance) -> None:
        super().__init__(worker, chooser, appearance)
        self.rules, self.waiting = PairRules(), deque[Pair]()
        self.history: list[tuple[str, str, PairOutcome, PairRule]] = []
        self._columns: list[str | None] = [None, None]
        self._drawn: tuple[object, float] = None, 0
        self._has_changed, self._is_new_queue = True, True
        self._timer = QTimer(self, interval=_TICK_MILLISECONDS)
        self._timer.timeout.connect(self._learn_some)
        self.sides = [Picker(n, partial(self._choose, n == "To"), None) for n in ("From", "To")]
        for picker in self.sides:
            self.form.addRow(picker.accessibleName(), picker)
        self.learn = button("Learn", self.start, "primary")
        self.step, self.pause = button("Step", self._step), button("Pause", self.stop)
        self.forget = button("Forget all", lambda: self._replace(PairRules(), self.table))
        self.fill = button("Fill a table's column…", self._ask_to_fill)
        self.typed = QLineEdit(placeholderText="Type a string")
        self.story = QPlainTextEdit(readOnly=True)
        self.typed.setAccessibleName("A string to translate")
        self.story.setAccessibleName("Its translation and derivation")
        self.typed.textChanged.connect(self._translate)
        self.log = Grid("The pairs that were learnt", appearance)
        self.tree = QTreeWidget()
        self.tree.setAccessibleName("The rules")
        self.tree.setHeaderLabels(["Rule", "Ways"])
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, self.tree.header().ResizeMode.Stretch)
        self.tree.itemExpanded.connect(lambda item: item.unfold())
        self.tree.currentItemChanged.connect(self._list)
        self.generated = ListingView(appearance, fills=True)
        trying = column(row(Label("Translate", "muted"), (self.typed, 1), self.fill), self.story)
        self.story.setFixedHeight(7 * self.fontMetrics().lineSpacing() + 12)
        side = column(row(self.learn, self.step, self.pause, STRETCH, self.forget), (self.log, 1))
        self.set_body(side, (self.tree, 3), (self.generated, 2), trying)

    def take(self, found: TextTable | PairRules) -> None:
        if isinstance(found, TextTable):
            asked, self.asked_columns = self.asked_columns, {}
            self.table, self._columns = found, found.pair_columns(*asked.values())
            left = len(self.waiting) if self.history else 0
            self._queue()
            if left:
                self.news.setText(f"Not learnt from the earlier table: {counted(left, 'pair')}.")
        elif self.is_unsaved:
            self.ask_to_discard(partial(self._replace, found, None))
        else:
            self._replace(found, None)

    def _replace(self, rules: PairRules, table: TextTable | None) -> None:
        self.rules, self.table, self.history = rules, table, []
        self._has_changed, self.is_unsaved = True, False
        self._queue()

    def ask_to_discard(self, go_on: Callable[[], object]) -> None:
        """Pause, and call `go_on` if the user will do without the rules that are not saved."""

        def discard() -> None:
            self.is_unsaved = False
            go_on()

        self._timer.stop()
        self.redraw()
        box = message_box(self, "Trepan", "The rules that were learnt are not saved. Discard them?")
        box.addButton("Discard", QMessageBox.ButtonRole.AcceptRole)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        box.accepted.connect(discard)
        box.open()

    def _queue(self) -> None:
        """Check the table's pairs against what is known, and line them up."""
        self._timer.stop()
        self.waiting, self._is_new_queue = deque(), True
        if table := self.table:
            rules, columns = self.rules, tuple(self._columns)
            self.run(lambda _: rules.checked(table.pairs(*columns)), self.waiting.extend)
        self.redraw()

    def _choose(self, side: int, name: str) -> None:
        if name == self._columns[1 - side]:
            self._columns.reverse()
        self._columns[side] = name
        self._queue()

    def start(self) -> None:
        """Learn the waiting pairs, ever faster."""
        self._timer.start()
        self.redraw()

    def stop(self) -> None:
        self._timer.stop()
        super().stop()

    @property
    def is_learning(self) -> bool:
        """Whether pairs are being learnt."""
        return self._timer.isActive()

    def _step(self) -> None:
        self._learn_one()
        self.redraw()

    def _learn_one(self) -> None:
        outcome, rule = self.rules.learn(*(pair := self.waiting.popleft()))
        self.history.append((*pair, outcome, rule))
        self._has_changed |= outcome is not PairOutcome.KNOWN
        self.is_unsaved, self._is_new_queue = True, False

    def _learn_some(self) -> None:
        started = monotonic()
        for _ in range(1 + len(self.history) // 25):
            if self.waiting and not self.busy and monotonic() < started + _SECONDS_A_TICK:
                self._learn_one()
        if not (self.waiting or self.busy):
            self._timer.stop()
        if not self.is_learning or started > self._drawn[1] + _SECONDS_BETWEEN_REDRAWS:
            self.redraw()

    def save(self, path: Path) -> None:
        export = partial(text_export, self.rules, path.suffix.lower())
        self.write(path, self.FORMATS, lambda progress: (export(progress), ""))

    def _ask_to_fill(self) -> None:
        def read(path: Path) -> None:
            self.inputs.add(path)
            self.run(partial(TextTable.read, path, None, None), self._ask_for_column)

        self.chooser.ask_to_open("Open the table to fill", ("Tables", TABLE_SUFFIXES), read)

    def _ask_for_column(self, table: TextTable) -> None:
        def save(name: str, path: Path) -> None:
            self.write(path, {".csv": "CSV"}, partial(filled, self.rules, table, name))

        def ask_where() -> None:
            chosen, stem = table.columns[picker.currentIndex()], f"{Path(table.name).stem}-filled"
            self.chooser.ask_to_save("Save the table", stem, {".csv": "CSV"}, partial(save, chosen))

        dialog, picker = Dialog("Fill a column", self), Picker("The column", lambda _: None, 260)
        picker.offer([(name, name) for name in table.columns], table.columns[0])
        dialog.accepted.connect(ask_where)
        accept = button("Save as…", dialog.accept, "primary")
        dialog.set_body(Label("The column to translate"), picker, accept=accept)
        dialog.open()

    def refresh(self) -> None:
        table, validity, history = self.table, self.rules.validity, self.history
        for picker, chosen in zip(self.sides, self._columns, strict=True):
            picker.offer([(name, name) for name in table.columns] if table else [], chosen)
            self.form.setRowVisible(picker, bool(table))
        at_work = "Waits for the work under way." * (self.busy or self.is_learning)
        for each in (self.learn, self.step):
            enable(each, at_work or "Waits for pairs to learn." * (not self.waiting))
        enable(self.pause, "Waits for learning." * (not self.is_learning))
        for each in (self.fill, self.forget):
            enable(each, at_work or "Waits for rules." * (not validity.atoms))
        self.offer_saving(has_work=bool(validity.atoms) and not self.is_learning)
        self.title.setText(str(self.rules) if validity.atoms else _QUESTION)
        queue = f"Still to learn: {counted(len(self.waiting), 'pair')}." * bool(self.waiting)
        latest = _ADDS if validity.atoms else _ABOUT
        if history and not self._is_new_queue:
            latest = "Last pair: {0}. {2}: {3}.".format(*history[-1])
        self.about.setText(" ".join([queue, *(table.notices if table else ()), latest]).strip())
        if self._drawn[0] != (id(history), len(history)):
            self.log.fill(("Given", "Gives", "What it did"), len(history), partial(_cell, history))
            for place, width in enumerate((80, 190)):
                self.log.setColumnWidth(place, width)
            self.log.scrollToBottom()
        self._drawn = (id(history), len(history)), monotonic()
        if self._has_changed:
            self._has_changed = False
            self.tree.clear()
            self.tree.addTopLevelItems(_items(validity))
            self.tree.scrollToBottom()
            self._list(None)
            self._translate(self.typed.text())

    def _list(self, item: QTreeWidgetItem | None) -> None:
        allowed = item.allowed if isinstance(item, RuleItem) else ValiditySet()
        pairs = self.rules.upheld(islice(allowed.derivations(), MOST_LISTED))
        title = f"It generates{f' (the first {MOST_LISTED})' * (allowed.size() > MOST_LISTED)}"
        heads = title if item else "Choose a rule, to see what it generates", ""
        self.generated.show_listing(Listing(heads, tuple(pairs)), "What the rule generates")

    def _translate(self, text: str) -> None:
        if found := self.rules.derivation(text := text.strip()):
            words = "\n".join(found.lines())
        else:
            words = f"Not known. {self.rules.why_unknown(text)}" if self.typed.text() else ""
        self.story.setPlainText(words)


def _cell(history: list[tuple[str, str, PairOutcome, PairRule]], at: int, place: int) -> Cell:
    _, _, outcome, rule = history[at]
    return Cell(str(history[at][place]), _LOOKS.get(outcome, ""), f"{rule}" if place == 2 else "")
