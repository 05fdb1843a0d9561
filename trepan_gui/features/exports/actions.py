"""The commands that save pictures, the report, the rules as code, and the scored rows."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QMenu

from trepan.export.sql_dialects import DIALECTS
from trepan.models.recorded import NEEDS_QUESTIONS
from trepan.study.exports import (
    EXPORTS,
    LEAF_SQL,
    PDF_REPORT,
    PICTURES,
    REPORTS,
    SLIDES,
    WITH_REASONS,
)
from trepan_gui.document.actions import Actions, Section
from trepan_gui.document.commands import Command
from trepan_gui.document.document import Document
from trepan_gui.features.exports.picture_dialog import SUFFIXES, PictureDialog
from trepan_gui.kit.appearance import Appearance


class PictureCommands(QObject):
    """The menu commands that copy and save a picture of the tree."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(actions.window)
        self._document, self._dialogs, self._window = document, actions.dialogs, actions.window
        self._suffix = SUFFIXES[0]
        places = (Section.PICTURES, Section.TOOL_BAR)
        self.copy = actions.add(
            *("&Copy image", document.copy_picture, "Ctrl+Shift+C", Command.LOOK),
            icon="copy",
            purpose="Copy the tree as it was last set up in Save image, to paste into a slide",
            sections=places,
        )
        self.save_image = actions.add(
            *("Save &image…", self._open_dialog, "Ctrl+P", Command.SAVE),
            icon="save",
            purpose="Set up a picture of the tree, and save it as PNG, SVG or PDF",
            sections=places,
        )

    def _open_dialog(self) -> None:
        dialog = PictureDialog(self._document, self._suffix, self._window)
        dialog.save_wanted.connect(self._ask_where)
        dialog.open()

    def _ask_where(self, suffix: str) -> None:
        self._suffix = suffix
        formats = {suffix: PICTURES[suffix], **PICTURES}
        self._dialogs.ask_to_save(
            "Save the tree as a picture", "tree", formats, self._document.save
        )


# Each format's menu entry, its purpose, and a name for the file. The groups are by reader.
_MENU = (
    {
        ".xlsx": ("&Rule table for Excel…", "Each leaf's rule and figures, one to a row", "rules"),
        ".csv": (
            "Scored rows as &CSV…",
            "Every row of the open table, with its own answer and the tree's",
            "scored rows",
        ),
        WITH_REASONS: (
            "Scored rows &with reasons…",
            "The same CSV, with the model's three main reasons for each row in words",
            "scored rows",
        ),
    },
    {
        ".sql": (
            "&SQL for a database…",
            "One CASE expression that gives the tree's answer",
            "tree",
        ),
        LEAF_SQL: (
            "SQL for the leaf's &ID…",
            "One CASE expression that gives each row's leaf, as the rules number them",
            "tree",
        ),
        ".py": ("&Python function…", "A predict(row) function that needs no library", "tree"),
        ".json": ("&JSON for programs…", "The whole tree, which trepan.load_tree reads", "tree"),
    },
    {
        ".txt": ("Plain &text…", "The tree as indented text, to paste into a message", "tree"),
        ".dot": ("&Graphviz DOT…", "The tree for Graphviz to draw", "tree"),
    },
)
_DIALECT_TEXTS = {
    None: "&Any of SQLite, DuckDB and PostgreSQL",
    "sqlite": "SQ&Lite",
    "duckdb": "&DuckDB",
    "postgresql": "&PostgreSQL",
    "mysql": "&MySQL or MariaDB",
    "sqlserver": "S&QL Server",
    "oracle": "&Oracle",
    "snowflake": "S&nowflake",
    "bigquery": "&BigQuery",
    "spark": "&Spark",
}


class ExportCommands(QObject):
    """The menu commands for the report and the exports."""

    def __init__(self, document: Document, actions: Actions, appearance: Appearance) -> None:
        super().__init__(actions.window)
        self._document, self._ask = document, actions.dialogs.ask_to_save
        filters = {".html": REPORTS[".html"], ".pdf": REPORTS[PDF_REPORT]}
        self.save_report = actions.add(
            "Sa&ve report…",
            partial(self._ask, "Save the report", "report", filters, self._save_report),
            *("Ctrl+Shift+R", Command.SAVE),
            purpose="Save a report for readers who do not have Trepan, as a web page or a PDF",
            sections=[Section.EXPORTS],
        )
        kind = {SLIDES: REPORTS[SLIDES]}
        self.save_slides = actions.add(
            "Save sli&des…",
            partial(self._ask, "Save the slides", "slides", kind, document.save),
            needs=Command.SAVE,
            purpose="Save the findings, the tree and the rules as slides that you can edit",
            sections=[Section.EXPORTS],
        )
        self.export = actions.add(
            *("&Export…", self._export, "Ctrl+E", Command.SAVE),
            purpose="Save the rules as a table, as code or as text, or every row with its answer",
            sections=[Section.EXPORTS],
        )
        self.formats = {}
        menu = QMenu("E&xport as", actions.window, toolTipsVisible=True)
        for group in _MENU:
            if not menu.isEmpty():
                menu.addSeparator()
            for ending, (text, purpose, stem) in group.items():
                suffix = ".csv" if ending == WITH_REASONS else ending
                kind, save = {suffix: EXPORTS[suffix]}, partial(self._save_as, ending)
                ask = partial(self._ask, f"Export: {EXPORTS[suffix]}", stem, kind, save)
                needs = partial(self._waits_for, ending)
                self.formats[ending] = actions.add(text, ask, "", needs, purpose=purpose)
                menu.addAction(self.formats[ending])
        menu.addSeparator()
        self.dialect_menu = menu.addMenu("SQL dia&lect")
        self.dialect_menu.addActions(
            actions.one_of(
                (
                    _DIALECT_TEXTS[name],
                    name == document.preferences.sql_dialect,
                    partial(self._choose, name),
                )
                for name in (None, *DIALECTS)
            )
        )
        actions.sections[Section.EXPORTS].append(menu.menuAction())

    def _choose(self, dialect: str | None) -> None:
        self._document.preferences.sql_dialect = dialect

    def _waits_for(self, ending: str) -> str:
        result = self._document.result
        if ending == WITH_REASONS and result and result.tree.names.is_recorded:
            return NEEDS_QUESTIONS
        if ending in (".csv", WITH_REASONS) and result and not result.timeline.run.live:
            return "Waits for the project's model and table."
        return self._document.waits_for(Command.SAVE)

    def _export(self) -> None:
        offered = {ending: name for ending, name in EXPORTS.items() if not self._waits_for(ending)}
        self._ask("Export the tree", "tree", offered or EXPORTS, self._document.save)

    def _save_as(self, ending: str, path: Path) -> None:
        """Here, a plain .sql may mean the leaf's ID, and a .csv the rows with their reasons."""
        plain = {LEAF_SQL: ".sql", WITH_REASONS: ".csv"}.get(ending)
        self._document.save(path, ending if path.suffix.lower() == plain else "")

    def _save_report(self, path: Path) -> None:
        """Here, a plain .pdf means the report and not the tree's picture."""
        self._document.save(path, PDF_REPORT if path.suffix.lower() == ".pdf" else "")
