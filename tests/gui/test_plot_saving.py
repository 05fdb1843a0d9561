"""Every plot can be saved and copied."""

from xml.etree import ElementTree

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QLineEdit

from trepan.tree.names import Names
from trepan_gui.kit.plot_saving import PlotMenu

AWKWARD = {"setosa": "<15.75", "versicolor": "a & \x01b", "virginica": "年齢"}


@pytest.fixture
def user(launch):
    user = launch("--sample", "iris")
    user.document.choose("min_sample", 20)
    user.press("grow")
    return user


def texts(user, menu, path):
    menu.save_as(path)
    user.wait()
    root = ElementTree.parse(path).getroot()
    assert not root.findall(".//{*}image")
    return [text.text for text in root.findall(".//{*}text")]


def test_each_plot_makes_sense_alone_and_its_text_stays_text(user, tmp_path):
    path = tmp_path / "plot.svg"
    user.click(user.curve.keep)
    user.document.presenter.rename(Names(AWKWARD))
    user.menu_action("&Dark").trigger()
    curve = set(texts(user, user.curve.saving, path))
    assert {"Conditions in the tree", "Agreement", "held-back rows", "100%"} <= curve
    assert "Run 1 · the same settings" in curve
    assert "#a29bff" not in path.read_text(encoding="utf-8")

    user.turn_to("Agreement")
    matrix = texts(user, user.page("Agreement").matrix.saving, path)
    assert {"Model against tree", "The model's class", "<15.75", "年齢"} <= set(matrix)
    assert "a & \ufffdb" in "".join(matrix)
    assert "年齢" in texts(user, user.page("Agreement").classes.bars.saving, path)

    user.turn_to("Training")
    loss = texts(user, user.page("Training").findChild(PlotMenu), path)
    assert {"Training loss by epoch", "Training loss", "Epoch"} <= set(loss)

    user.turn_to("Model")
    user.document.aim(edges=(0.3,), scored=0)
    user.wait()
    found = [
        text
        for menu in user.page("Model").findChildren(PlotMenu)
        for text in texts(user, menu, path)
    ]
    assert found.count("The model's classes") == 2
    assert any(text.startswith("Above 30%: ") and text.endswith("50 of 150") for text in found)


def test_the_menu_saves_copies_and_explains_a_failure(user, qtbot, tmp_path):
    window, curve = user.window, user.curve
    user.click(curve.saving.button)
    user.menu_entry("&Save plot…").trigger()
    dialog = user.dialog(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "curve"))
    dialog.accept()
    user.wait()
    assert window.activity.text.text() == "Saved curve.png."

    curve.saving.copy.trigger()
    copied, saved = QGuiApplication.clipboard().image(), QImage(str(tmp_path / "curve.png"))
    QGuiApplication.clipboard().clear()
    assert copied.convertToFormat(saved.format()) == saved
    assert saved.width() > 1400
    assert curve.contextMenuPolicy() == Qt.ActionsContextMenu

    curve.saving.save_as(tmp_path / "curve.PDF")
    user.wait()
    content = (tmp_path / "curve.PDF").read_bytes()
    assert b"/FontFile" in content
    assert b"/Subtype /Image" not in content

    for path, cause in (("gone/curve.svg", "could not be saved"), ("curve.csv", ".png, .svg or")):
        curve.saving.save_as(tmp_path / path)
        user.wait()
        assert window.saving_notice.isVisible()
        assert cause in window.saving_notice.sentence.text()
        assert not (tmp_path / path).exists()
