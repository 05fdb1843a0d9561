"""Makes the tutorial's folder of files, and its pictures, by following it in the real window.

QT_QPA_PLATFORM=offscreen python3 dev.py python docs/make_tutorial.py

The tutorial quotes figures from the pictures, so read it again after a run. The slide is rendered
by LibreOffice (`soffice`) and Poppler (`pdftoppm`).
"""

import os
import subprocess
import tempfile
import zipfile
from pathlib import Path

import joblib
import pandas as pd
from PIL import Image, ImageOps
from pptx import Presentation
from PySide6.QtCore import QEventLoop, QMimeData, QPoint, QSettings, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from trepan.samples import load_sample
from trepan_gui.app.arguments import parse
from trepan_gui.app.launch import open_window
from trepan_gui.app.system import start_qt
from trepan_gui.app.window import Window
from trepan_gui.features.inputs.label import LabelBanner
from trepan_gui.features.tree.curve_plot import CurvePlot
from trepan_gui.kit.preferences import Preferences

TUTORIAL = Path(__file__).with_name("tutorial")
TRAINING_ROWS = 2000
SMALL_SIZE = 4


def make_folder(folder: Path) -> None:
    """Train a network as its owner might, and save it with its scaler and the rows it never saw."""
    loans = load_sample("loans").table.dropna()
    defaulted = loans.pop("decision") == "decline"
    inputs = pd.get_dummies(loans)[:TRAINING_ROWS]
    scaler = StandardScaler().fit(inputs)
    model = MLPClassifier(32, alpha=1, max_iter=1000, random_state=0)
    model.fit(scaler.transform(inputs), defaulted[:TRAINING_ROWS].astype(int))
    folder.mkdir()
    joblib.dump(model, folder / "model.pkl")
    joblib.dump(scaler, folder / "scaler.pkl")
    loans["Defaulted"] = defaulted.map({True: "Yes", False: "No"})
    loans[TRAINING_ROWS:].to_csv(folder / "loans.csv", index=False, float_format="%.0f")
    with zipfile.ZipFile(TUTORIAL / "handover.zip", "w") as archive:
        for file in sorted(folder.iterdir()):
            # A ZipInfo has no date of its own, so the same files give the same archive.
            archive.writestr(zipfile.ZipInfo(file.name), file.read_bytes(), zipfile.ZIP_DEFLATED)


def wait(milliseconds: int) -> None:
    """Run the window for a while. QTest.qWait would keep the interpreter's lock from the worker."""
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def finish(window: Window) -> None:
    """Wait for the window's work and its animations, and stop at any problem."""
    while window.document.activity:
        wait(50)
    wait(1000)
    if window.document.problems:
        raise SystemExit(next(iter(window.document.problems.values())).sentence)


def keep(picture: Image.Image, name: str) -> None:
    """Save a picture in 256 colours, to keep the file small."""
    colours = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    colours.save(TUTORIAL / f"{name}.png", optimize=True)


def shoot(window: Window, name: str) -> None:
    """Save a picture of the window, once it has finished its work."""
    finish(window)
    keep(Image.fromqpixmap(window.grab()), name)


def drop(window: Window, folder: Path) -> None:
    """Drop a folder on the window."""
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(folder)])
    keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        event = kind(QPoint(600, 300), Qt.DropAction.CopyAction, data, *keys)
        QApplication.sendEvent(window, event)


def drag_to(window: Window, size: int) -> None:
    """Drag along the curve, from the tree shown to the best one of this size."""
    (plot,) = window.findChildren(CurvePlot)
    shown, points = window.document.result.point, window.document.timeline.points
    best = next(point for point in points if point.is_best_at_size and point.snapshot.size == size)
    start, end = (plot.position_of(point).toPoint() for point in (shown, best))
    QTest.mousePress(plot, Qt.MouseButton.LeftButton, pos=start)
    QTest.mouseMove(plot, end)
    QTest.mouseRelease(plot, Qt.MouseButton.LeftButton, pos=end)


def follow(window: Window, folder: Path, slides: Path) -> None:
    """Take the tutorial's steps."""
    drop(window, folder)
    finish(window)
    (question,) = window.findChildren(QMessageBox)
    next(each for each in question.buttons() if each.text() == "Trust and open").click()
    shoot(window, "model")
    (banner,) = window.findChildren(LabelBanner)
    banner.confirm.click()
    finish(window)
    window.commands.grow.trigger()
    shoot(window, "tree")
    drag_to(window, SMALL_SIZE)
    shoot(window, "size")
    window.document.turn_to("Check/Agreement")
    shoot(window, "check")
    window.document.save(slides)
    finish(window)


def render(slides: Path) -> None:
    """Save a picture of the slide that holds the tree."""
    titles = [slide.shapes.title.text for slide in Presentation(str(slides)).slides]
    page = next(number for number, title in enumerate(titles, 1) if title.startswith("The tree"))
    profile = f"-env:UserInstallation={slides.with_name('office').as_uri()}"
    for command in (
        ["soffice", profile, "--headless", "--convert-to", "pdf", slides.name],
        ["pdftoppm", "-png", "-singlefile", "-f", str(page), "-r", "120", "slides.pdf", "slide"],
    ):
        subprocess.run(command, cwd=slides.parent, check=True, stdout=subprocess.DEVNULL)
    keep(ImageOps.expand(Image.open(slides.with_name("slide.png")), 2, "grey"), "slide")


def main() -> None:
    """Write docs/tutorial/."""
    os.environ.setdefault("QT_SCALE_FACTOR", "1.5")
    application = start_qt(screen=True)
    with tempfile.TemporaryDirectory() as name:
        # The user's own preferences and drafts neither show in the pictures nor change.
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, name)
        os.environ.update(XDG_STATE_HOME=name, LOCALAPPDATA=name)
        Preferences().scheme = "Light"
        folder, slides = Path(name, "handover"), Path(name, "slides.pptx")
        make_folder(folder)
        window = open_window(application, parse([]))
        window.resize(1280, 800)
        try:
            follow(window, folder, slides)
        finally:
            window.document.project.give_up()
            window.close()
        render(slides)


if __name__ == "__main__":
    main()
