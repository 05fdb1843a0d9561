"""One row's way through the tree, with each condition ticked or crossed."""

from html import escape

from PySide6.QtWidgets import QTextBrowser

from trepan.study.result import Result
from trepan.tree.conditions import MOfN
from trepan.tree.names import Names, class_text
from trepan_gui.kit.cells import FrameCells
from trepan_gui.kit.theme import Theme

_LONGEST_VALUE = 40


class PathView(QTextBrowser):
    """Shows the tests that the lit row meets on its way to a leaf."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The row's path through the tree")
        self.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.setStyleSheet("background: transparent")
        self.setTabChangesFocus(True)
        self.document().setDocumentMargin(0)
        self.setMinimumHeight(40)

    def show_path(self, result: Result, theme: Theme) -> None:
        """Show each test on the way of the result's lit row, of which there must be one."""
        lit, tree = result.viewing.lit_row, result.tree
        assert lit
        cells = FrameCells(lit.cells)
        places = {title: place for place, title in enumerate(cells.titles)}
        blocks: list[str] = []
        for node_id, met in result.lit_path.items():
            node = tree.nodes[node_id]
            if not node.split:
                ending = f"Leaf {node.id} gives {class_text(tree.classes[node.label], tree.names)}"
                if node.spread is not None:
                    ending += f", give or take {tree.names.of_error(node.spread)}"
                blocks.append(_block(f"<b>{escape(ending)}</b>", first=not blocks))
                continue
            test = node.split.test
            values = [cells(0, places[each.column]).text for each in test.conditions]
            blocks.append(_block(_verdict(node.id, test, met, theme), first=not blocks))
            blocks += _checklist(test, met, values, tree.names, theme)
        self.setHtml("".join(blocks))


def _verdict(node_id: int, test: MOfN, met: tuple[bool, ...], theme: Theme) -> str:
    turn = "yes" if sum(met) >= test.m else "no"
    count = f"{test.heading} these. It meets {sum(met)}, so " if test.heading else ""
    return f'<span style="color: {theme.muted}">Node {node_id}: {count}</span><b>{turn}</b>'


def _checklist(
    test: MOfN, met: tuple[bool, ...], values: list[str], names: Names, theme: Theme
) -> list[str]:
    lines = []
    for condition, meets, value in zip(test.conditions, met, values, strict=True):
        sign, colour = ("✓", theme.accent) if meets else ("✗", theme.muted)
        short = value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}…"
        lines.append(
            f'<tr><td width="18" style="color: {colour}"><b>{sign}</b></td>'
            f'<td style="white-space: pre-wrap">{escape(str(names.in_condition(condition)))}'
            f'<span style="color: {theme.muted}">  · has {escape(short)}</span></td></tr>'
        )
    return [f'<table width="100%" cellspacing="0">{"".join(lines)}</table>']


def _block(content: str, *, first: bool) -> str:
    return f'<p style="margin: {0 if first else 6}px 0 0; white-space: pre-wrap">{content}</p>'
