"""How quick the real window is: stalls, Pause, a million rows, the timeline, start-up, memory.

xvfb-run -a python3 dev.py python benchmarks/window.py [--only NAME]...
"""

import argparse
import compileall
import gc
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import count, pairwise
from pathlib import Path

import psutil
from PySide6.QtCore import QEventLoop, QSettings, Qt, QTimer
from PySide6.QtWidgets import QApplication

import trepan
import trepan_gui
from trepan.evaluation.fidelity import Tally
from trepan.study.request import Request
from trepan.study.timeline import Timeline
from trepan.tree.conditions import Comparison, Condition, MOfN
from trepan.tree.nodes import Node, Split
from trepan_gui.app.arguments import parse
from trepan_gui.app.launch import open_window
from trepan_gui.app.system import start_qt
from trepan_gui.app.window import Window
from trepan_gui.document.inputs import ROWS_PAGE as ROWS
from trepan_gui.features.rows.state import Added, RowsState, Wanted

# In a process of its own, so that this one meets pandas for the first time when a user would.
TABLE = """
import sys, numpy, pandas
cells = numpy.random.default_rng(0).standard_normal((int(sys.argv[2]), 20)).round(3)
pandas.DataFrame(cells).add_prefix("column ").to_csv(sys.argv[1], index=False)
"""
CUSTOMERS = """
import sys, numpy, pandas
draw, rows = numpy.random.default_rng(0), int(sys.argv[2])
def words(*choices): return draw.choice(choices, rows)
table = pandas.DataFrame({
    "customer": [f"C-{number}" for number in draw.permutation(rows) + 10_000],
    "name": words("Ann ", "Émile ", "Kofi ", "Mei ") + words(*(f"Smith{n}" for n in range(900))),
    "account": draw.permutation(rows) + 10**11,
    "opened": (numpy.datetime64("2015-01-01") + draw.integers(0, 3650, rows)).astype(str),
    "region": words("North", "South", "East", "West", ""),
    "purpose": words("car", "home improvement", "education", "business"),
    "owner": words("yes", "no"),
    "age": draw.integers(18, 90, rows),
    "months": draw.integers(6, 72, rows),
    "amount": draw.integers(5, 500, rows) * 100,
    "income": draw.lognormal(10, 0.5, rows).round(2),
    "debt": numpy.where(draw.random(rows) < 0.1, numpy.nan, draw.random(rows).round(4)),
    "balance": draw.normal(0, 5000, rows).round(2),
})
table.to_csv(sys.argv[1], index=False)
"""
SCORECARD = """
import sys, joblib, pandas
from sklearn.linear_model import LogisticRegression
rows = pandas.read_csv(sys.argv[1], nrows=5000)[["age", "months", "amount", "income"]]
risky = rows.amount / rows.income + rows.months / 50 > 2
labels = risky.map({True: "bad", False: "good"})
joblib.dump(LogisticRegression(max_iter=500).fit(rows, labels), sys.argv[2])
"""
MODEL = """
import time, numpy
def predict(rows):
    time.sleep({seconds_a_row} * len(rows))
    cells = rows.to_numpy()
    score = cells[:, :8] @ numpy.linspace(1, 0.3, 8) + cells[:, 8] * cells[:, 9]
    return numpy.where(score > 0, "approve", "decline")
"""
BARE = """
from PySide6.QtWidgets import QApplication, QMainWindow
application = QApplication([])
window = QMainWindow()
window.resize(1440, 900)
window.show()
"""
OURS = """
import trepan_gui.app.main
from trepan_gui.app.arguments import parse
from trepan_gui.app.system import start_qt
application = start_qt(screen=True)
from trepan_gui.app.launch import open_window
window = open_window(application, parse([]))
"""
PAINTED = """
import os
while not window.windowHandle().isExposed():
    application.processEvents()
window.repaint()
os._exit(0)
"""


def spin(until: Callable[[], object]) -> None:
    loop, timer = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: until() and loop.quit())
    timer.start()
    loop.exec()


def rest(seconds: float) -> None:
    end = time.perf_counter() + seconds
    spin(lambda: time.perf_counter() > end)


def finish(window: Window) -> float:
    """Waits for the work to end, and gives the longest gap between two turns of the event loop."""
    turns = [time.perf_counter()]
    spin(lambda: turns.append(time.perf_counter()) or not window.document.activity)
    if window.document.problems:
        sys.exit(next(iter(window.document.problems.values())).sentence)
    return max(later - earlier for earlier, later in pairwise(turns))


def stall_of(window: Window, command: Callable[[], object]) -> float:
    started = time.perf_counter()
    command()
    return max(time.perf_counter() - started, finish(window))


def say(what: str, seconds: float, limit: float) -> None:
    print(f"{what:58} {1000 * seconds:7.0f} ms   (at most {1000 * limit:.0f})", flush=True)


@contextmanager
def window_on(folder: Path, rows: int, seconds_a_row: float) -> Iterator[tuple[Window, float]]:
    table, model = folder / f"{rows}.csv", folder / f"model {seconds_a_row}.py"
    subprocess.check_call([sys.executable, "-c", TABLE, table, str(rows)])
    model.write_text(MODEL.format(seconds_a_row=seconds_a_row))
    with window_with(table, model) as opened:
        yield opened


@contextmanager
def window_with(table: Path, model: Path) -> Iterator[tuple[Window, float]]:
    window = open_window(start_qt(screen=True), parse([]))
    rest(0.3)
    # As the application does. It is over by the time that a user has chosen the files.
    window.document.warm_up()
    rest(3)
    request = Request(table=table, model=model, trusted=True)
    try:
        yield window, stall_of(window, lambda: window.document.open(request))
    finally:
        window.document.project.give_up()
        window.document.close()
        window.hide()


def stalls(folder: Path) -> None:
    for name, rows, seconds_a_row in (("fast", 200_000, 0.0), ("slow", 4000, 0.001)):
        with window_on(folder, rows, seconds_a_row) as (window, stall):
            document = window.document
            say(f"{name} model: longest stall in loading {rows:,} rows", stall, 0.1)
            pauses = []
            while len(pauses) < 12 and not (document.timeline and document.timeline.finished):
                document.grow()
                rest(0.1 + len(pauses) * (0.2 if seconds_a_row else 0.02))
                started = time.perf_counter()
                document.pause()
                finish(window)
                pauses.append(time.perf_counter() - started)
            say(f"{name} model: slowest of {len(pauses)} pauses", max(pauses), 0.5)
            document.choose("random_state", 1)
            say(f"{name} model: longest stall in a run", stall_of(window, document.grow), 0.1)
            document.show_neighbour(-3)
            say(f"{name} model: longest stall in Polish", stall_of(window, document.polish), 0.1)


def rows(folder: Path) -> None:
    from trepan.tables.finding import Filter

    table, model = folder / "customers.csv", folder / "scorecard.joblib"
    subprocess.check_call([sys.executable, "-c", CUSTOMERS, table, "1000000"])
    subprocess.check_call([sys.executable, "-c", SCORECARD, table, model])
    with window_with(table, model) as (window, _):
        document, state = window.document, window.document.state(RowsState)

        def measure(what: str, command: Callable[[], object], limit: str = "at most 1000") -> None:
            started, cpu = time.perf_counter(), time.process_time()
            stall = stall_of(window, lambda: (command(), QApplication.processEvents()))
            took, cpu = time.perf_counter() - started, time.process_time() - cpu
            print(
                f"{what:32} {1000 * took:6.0f} ms ({limit}), {1000 * cpu:5.0f} of CPU, "
                f"longest stall {1000 * stall:3.0f}, {window.pages.of(ROWS).grid.cells.rows:,} rows"
            )
            rest(0.3)

        document.choose("max_feature_references", 6)
        document.grow()
        finish(window)
        before = psutil.Process().memory_info().rss
        measure("every score and leaf", partial(document.turn_to, ROWS), "no limit")
        filters = {
            ("region", "is"): Filter("is", "north"),
            ("opened", "≥"): Filter("≥", "2020-01-01"),
            (Added.SCORE, "≥"): Filter("≥", 0.1),
        }
        cases = {
            f"search {text!r}": Wanted(search=text)
            for text in ("c-10442 ", "10442", "1,200", "émile smith12", "c", "1")
        }
        for key in ("customer", "name", "income", *Added):
            cases[f"sort by {key}"] = Wanted(sorting=(key, True))
        cases["three filters"] = Wanted(filters=filters)
        cases["search, filters and sort"] = Wanted(False, "smith", filters, ("customer", False))
        for what, wanted in cases.items():
            measure(what, partial(state.want, wanted))
        grown = psutil.Process().memory_info().rss - before
        print(f"{grown / 1e6:.0f} MB more than the {before / 1e6:.0f} before the page was shown")


def painted(window: Window, command: Callable[[], object]) -> float:
    started = time.perf_counter()
    command()
    # Lays out and paints all that the command has changed.
    QApplication.processEvents()
    seconds = time.perf_counter() - started
    rest(0.3)
    return seconds


def drawing(folder: Path) -> None:
    with window_on(folder, 8000, 0.0) as (window, _):
        document = window.document
        for longest in (10, 1):
            document.choose("max_literals", longest)
            document.grow()
            finish(window)
            nodes, size = len(document.result.tree.nodes), document.shown.snapshot.size
            for selected in (None, 1):
                document.presenter.select(selected)
                moves = [
                    painted(window, lambda offset=offset: document.show_neighbour(offset))
                    for offset in [-1] * 8 + [1] * 8
                ]
                what = f"timeline, {size} conditions, {nodes} nodes{', inspector' * bool(selected)}"
                say(f"{what}: median", statistics.median(moves), 0.03)
                say(f"{what}: slowest", max(moves), 0.03)
            document.presenter.select(None)
        timeline = with_large_tree(document.timeline)
        seconds = painted(window, lambda: show(window, timeline))
        say(f"a tree of {len(document.result.tree.nodes)} nodes", seconds, 0.3)


def show(window: Window, timeline: Timeline) -> None:
    window.document._growing.take_up(timeline, timeline.latest)
    window.document.announce()


def with_large_tree(timeline: Timeline) -> Timeline:
    """Every card is new to the canvas: no two thresholds are alike."""
    point, ids = timeline.latest, count(1)
    tree = point.snapshot.tree

    def node(tests: int) -> Node:
        own = next(ids)
        conditions = tuple(
            Condition(f"column {(own + at) % 20}", Comparison.ABOVE, own / 7 + at)
            for at in range(1 + own % 3)
        )
        left = tests // 3
        split = tests and Split(MOfN(1, conditions), node(left), node(tests - 1 - left))
        return Node(own, own % 2, 0.5, (0.5, 0.5), (own, 600 - own), 0, split or None)

    tree = replace(tree, root=node(250))
    tallies = {leaf.id: Tally(tree.classes[leaf.label], {}, {}, {}) for leaf in tree.root.leaves}
    snapshot, fidelity = replace(point.snapshot, tree=tree), replace(point.fidelity, leaves=tallies)
    return timeline.with_step(replace(point, snapshot=snapshot, fidelity=fidelity))


def start_up(folder: Path) -> None:
    # As an installer or pip does, and has done for the libraries on both sides.
    for package in (trepan, trepan_gui):
        compileall.compile_dir(package.__path__[0], quiet=1)
    times: dict[str, list[float]] = {BARE: [], OURS: []}
    for _ in range(7):
        for script, seconds in times.items():
            started = time.perf_counter()
            subprocess.check_call([sys.executable, "-c", script + PAINTED])
            seconds.append(time.perf_counter() - started)
    bare, ours = map(statistics.median, times.values())
    say(f"first window: {ours / bare:.2f}× a bare one ({1000 * bare:.0f} ms)", ours, 1.0)


def memory(folder: Path) -> None:
    with window_on(folder, 4000, 0.0) as (window, _):
        document, sizes = window.document, []
        document.choose("max_feature_references", 12)
        for run in range(50):
            document.choose("random_state", run)
            document.grow()
            finish(window)
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss / 1e6)
        listed = ", ".join(f"{sizes[run - 1]:.0f} after {run}" for run in (1, 10, 20, 30, 40, 50))
        print(f"MB, with a new seed for each run: {listed}")


def main() -> None:
    parts = {part.__name__: part for part in (stalls, rows, drawing, start_up, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=parts)
    chosen = parser.parse_args().only or parts
    with tempfile.TemporaryDirectory() as folder:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, folder)
        os.environ.update(XDG_STATE_HOME=folder, LOCALAPPDATA=folder)
        for name in chosen:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
