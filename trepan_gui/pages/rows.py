"""The table's rows, as the model gets them."""

from PySide6.QtWidgets import QWidget

from trepan_gui.look.appearance import Appearance
from trepan_gui.look.theme import APART, NEAR
from trepan_gui.session import Session
from trepan_gui.state.view import View
from trepan_gui.steps.wording import shape_text
from trepan_gui.widgets.boxes import column, page_head
from trepan_gui.widgets.fields import Segments
from trepan_gui.widgets.frame_cells import FrameCells
from trepan_gui.widgets.grid import Grid
from trepan_gui.widgets.plain import Paragraph


class RowsPage(QWidget):
    def __init__(self, session: Session, appearance: Appearance) -> None:
        super().__init__()
        self._session = session
        self._listed: object = None
        self.title, self._about = Paragraph(role="headline"), Paragraph(role="muted")
        self.which = Segments(("Table", "Held back"))
        self.which.show_chosen(0)
        self.which.chosen.connect(self._refresh)
        self.grid = Grid("Rows of the table", appearance, of_rows=True)
        head = page_head(self.title, self._about, self.which)
        self.setLayout(column(head, self.grid, margins=(APART, NEAR)))
        session.changed.connect(self._refresh)

    def _refresh(self) -> None:
        table = self._session.inputs.table
        if not table or self._session.view is not View.ROWS:
            return
        self.which.setVisible(table.second is not None)
        name, frame = table.name, table.frame
        if table.second and self.which.buttons[1].isChecked():
            name, frame = table.second.source.path.name, table.second.frame
        self.title.setText(name)
        self._about.setText(shape_text(*frame.shape))
        if frame is not self._listed:
            self._listed, cells = frame, FrameCells(frame)
            self.grid.fill(cells.titles, len(frame), cells)
            self.grid.fit_columns()
