"""The Agreement page: where the tree differs from the model, class by class and row by row."""

from PySide6.QtCore import Qt

from trepan.evaluation.fidelity import MISSED_CLASS, doubts_about_classes
from trepan.evaluation.shares import Share, percent
from trepan.study.result import Result
from trepan.tree.bands import band_places
from trepan.tree.conditions import Value, value_text
from trepan.wording import counted
from trepan_gui.document.actions import Actions
from trepan_gui.document.document import Document
from trepan_gui.features.check.common import (
    BarCard,
    CheckPage,
    set_shares,
    splitter_of,
    tree_caption,
)
from trepan_gui.features.check.matrix import Confusion, Matrix
from trepan_gui.features.check.rows import RowsPanel
from trepan_gui.features.check.state import AgreementState
from trepan_gui.kit.appearance import Appearance
from trepan_gui.kit.bar_chart import BarChart, ShareBar, share_text
from trepan_gui.kit.class_colours import class_colours
from trepan_gui.kit.labels import Paragraph
from trepan_gui.kit.layouts import Card, column
from trepan_gui.kit.plot_saving import PlotSheet
from trepan_gui.kit.status import Notes
from trepan_gui.kit.theme import DARK, NEAR, TIGHT


def _classes_in_order(result: Result) -> list[Value]:
    """Return the classes that model or tree gives to a held-back row, in the order to list them."""
    fidelity = result.point.fidelity
    classes = list(dict.fromkeys((*fidelity.by_class, *(tree for _, tree in fidelity.confusion))))
    places = band_places([value_text(label) for label in classes])
    return (
        sorted(classes, key=dict(zip(classes, places, strict=True)).__getitem__)
        if places
        else classes
    )


class ClassCard(BarCard):
    """The tree's agreement with the model, for each class."""

    def __init__(self, appearance: Appearance) -> None:
        self.bars = BarChart("Agreement for each class", appearance, "stacked")
        super().__init__(self.bars)
        self.about.setText("Of the rows to which the model gives it.")
        self._palette: object = None
        self._colours: dict[Value, str] = {}

    def show_result(self, result: Result, classes: list[Value]) -> None:
        """Show a bar for each of `classes` that the model gives to a held-back row."""
        tree, found = result.tree, result.point.fidelity.by_class
        if (palette := (tree.classes, tree.root.real_counts)) != self._palette:
            self._palette = palette
            self._colours = dict(zip(tree.classes, class_colours(tree), strict=True))
        bars = [
            ShareBar(
                tree.names.of_class(label),
                share_text(found[label]),
                found[label],
                self._colours.get(label, DARK.edge),
                ("missed" if found[label].value < MISSED_CLASS else ""),
            )
            for label in classes
            if label in found
        ]
        caption = (
            f"{tree_caption(result)} Of the held-back rows to which the model gives a class, the "
            "share to which the tree does too, with its 95% interval."
        )
        self.bars.show_bars(bars, PlotSheet(caption=caption))


class AccuracyCard(BarCard):
    """How often the model and the tree give the table's label."""

    def __init__(self, appearance: Appearance) -> None:
        self.bars = BarChart("How often each is correct", appearance, "stacked")
        self.note = Paragraph(role="muted")
        super().__init__(self.bars, self.note)

    def show_result(self, result: Result) -> None:
        """Show a bar each for model, tree and baseline, or say why the label gives none."""
        accuracy, provenance = result.point.fidelity.accuracy, result.timeline.run.provenance
        label = result.tree.names.of_column(provenance.label or "")
        if not accuracy:
            self.about.say("")
            self.bars.show_bars((), PlotSheet())
            self.note.setText(_why_not(result, label))
            return
        note = "These rows were held back from the network's training."
        if not provenance.trained_here:
            note = "The model may have been trained on these rows, which would flatter it."
        if empty := result.point.fidelity.agreement.total - accuracy.model.total:
            note += f" Left out: {counted(empty, 'row')} with no label."
        self.about.say(f'Going by "{label}", on {counted(accuracy.model.total, "row")}.')
        shares = {"Model": accuracy.model, "Tree": accuracy.tree, "Baseline": accuracy.baseline}
        colours = (DARK.muted, DARK.accent, DARK.edge)
        bars = [
            ShareBar(name, share_text(share, of_total=False), share, colour)
            for (name, share), colour in zip(shares.items(), colours, strict=True)
        ]
        baseline = "The baseline always answers the commonest label."
        self.note.setText(f"{note} {baseline}")
        caption = (
            f"{tree_caption(result)} On how many of {accuracy.model.total:,} held-back rows the "
            f'answer equals "{label}", with '
            f"95% intervals. {note} {baseline}"
        )
        self.bars.show_bars(bars, PlotSheet(caption=caption))


def _why_not(result: Result, label: str) -> str:
    run, fidelity = result.timeline.run, result.point.fidelity
    if run.provenance.label is None:
        if not run.live:
            return "No label was chosen. Choosing one waits for the project's model and table."
        return "Waits for a label: choose the column of true outcomes under Label, on the left."
    if band_places([value_text(each) for each in fidelity.by_class]):
        return (
            "The tree explains bands of a probability, and a band is neither correct nor wrong. "
            f'The Rules page has each leaf\'s observed rate of "{label}".'
        )
    if not any(tally.labels for tally in fidelity.leaves.values()):
        return (
            f'"{label}" is empty on every held-back row, or has too many different values to be '
            "classes. Choose another label."
        )
    return (
        f'The values of "{label}" are not the model\'s classes, so no answer can be called '
        "correct. Choose another label, or name the classes in the Model page."
    )


_FEW_CLASSES = 4


class AgreementPage(CheckPage):
    """The confusion matrix and each class's figures, over the rows that differ."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(document, appearance)
        self._state = document.state(AgreementState)
        self._drawn: object = None
        self._for_many: bool | None = None
        self.doubts = Notes(in_view=1, most=6, box=(NEAR, TIGHT))
        self.matrix = Matrix(appearance)
        self.matrix.picked.connect(self._narrow)
        matrix = Card("Model against tree", self.matrix, beside=self.matrix.saving.button)
        matrix.about.setText("The model's class down, the tree's across.")
        self.classes, self.accuracy = ClassCard(appearance), AccuracyCard(appearance)
        self.rows = RowsPanel(document, appearance)

        self._cards = splitter_of(Qt.Orientation.Horizontal, matrix, self.classes, self.accuracy)
        self._halves = splitter_of(Qt.Orientation.Vertical, self._cards, self.rows)
        self.set_body(column(self.doubts, (self._halves, 1)))

    def let_go(self) -> None:
        self.rows.let_go_unless(self._document.live)

    def refresh(self) -> None:
        result = self._document.result
        assert result
        self.say(_differences(result), result)
        fidelity, tree = result.point.fidelity, result.tree
        if (drawn := (result.timeline.run.provenance, fidelity, tree)) != self._drawn:
            self._drawn = drawn
            self.doubts.say(doubts_about_classes(tree, fidelity))
            classes = _classes_in_order(result)
            self.classes.show_result(result, classes)
            self._make_room(len(fidelity.by_class) > _FEW_CLASSES)
            if len(classes) > _FEW_CLASSES * 3:
                # Otherwise the corner that is in view could hold nothing but zeros.
                answered = {tally.answer for tally in fidelity.leaves.values()}
                classes = sorted(classes, key=lambda label: label not in answered)
            names = [tree.names.of_class(label) for label in classes]
            self.matrix.show_counts(Confusion(classes, names, fidelity, tree_caption(result)))
            self.accuracy.show_result(result)
        self.matrix.show_narrowed(self._state.pair)
        self.rows.show_result(result)

    def _make_room(self, for_many: bool) -> None:
        if for_many != self._for_many:
            self._for_many = for_many
            set_shares(self._cards, *((8, 6, 6) if for_many else (1, 1, 1)))
            set_shares(self._halves, *((11, 9) if for_many else (9, 11)))

    def _narrow(self, pair: object) -> None:
        if self._state.answers:
            self._state.narrow(pair if isinstance(pair, tuple) else None)


def _differences(result: Result) -> str:
    agreement = result.point.fidelity.agreement
    wrong, rows = Share(agreement.total - agreement.count, agreement.total), agreement.total
    return (
        f"Disagrees with the model on {wrong.count:,} of {counted(rows, 'held-back row')}: "
        f"{percent(wrong.value)} ({wrong.interval_text})"
    )
