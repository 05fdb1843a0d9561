import sys
import zipfile

import pytest
from installers import checksums, licences, pruning, staging
from installers.sources import CondaPackage
from installers.systems import LINUX, MACOS, WINDOWS
from installers.tools import Failure, require, run


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("system", "qt"),
    [
        (LINUX, "Qt/lib/libQt6{}.so.6"),
        (WINDOWS, "Qt6{}.dll"),
        (MACOS, "Qt/lib/Qt{}.framework/Versions/A/binary"),
    ],
)
def test_pruning_keeps_what_the_window_and_a_pickle_need(tree, system, qt):
    needed = ("Core", "Gui", "Widgets", "Svg", "PrintSupport", "OpenGL", "OpenGLWidgets")
    kept = [
        *(f"PySide6/{qt.format(module)}" for module in needed),
        *("numpy/testing/__init__.py", "sklearn/datasets/data/iris.csv", "pyarrow/_parquet.so"),
        *("numpy-2.dist-info/METADATA", "numpy-2.dist-info/licenses/include/LICENSE"),
        *("pptx/templates/default.pptx", "lxml/etree.so", "PIL/_imaging.so", "PIL/ImageFont.py"),
        "pillow.libs/libtiff-1.so",
    ]
    dropped = [
        *(f"PySide6/{qt.format(module)}" for module in ("Quick", "Qml", "Designer")),
        *("pandas/tests/test_a.py", "pyarrow/libarrow_flight.so", "pyarrow/include/api.h"),
        *("lxml/objectify.so", "PIL/_avif.so", "pillow.libs/libavif-1.so"),
    ]
    runtime = tree(*(f"{system.site_packages}/{name}" for name in kept + dropped))
    pruning.prune(runtime, system)
    assert files_in(runtime / system.site_packages) == set(kept)


def test_python_is_the_only_program_that_stays(tree):
    runtime = tree("bin/python3.12", "bin/python3.12-config", "bin/openssl")
    pruning.prune(runtime, LINUX)
    assert files_in(runtime) == {"bin/python3.12"}


@pytest.mark.skipif(sys.platform == "win32", reason="wine lacks CopyFile2, and aborts")
def test_a_conda_package_is_copied_without_its_recipe(tree):
    folder = tree("cache/info/recipe", "cache/lib/info/kept")
    CondaPackage("a", "1", "MIT", folder / "cache").copy_into(folder / "runtime")
    assert files_in(folder / "runtime") == {"lib/info/kept"}


def test_a_data_file_that_the_wheel_lacks_is_named(tree):
    source = tree("trepan/a.py", "trepan_gui/help/start.html")
    with zipfile.ZipFile(source / "a.whl", "w") as wheel:
        wheel.writestr("trepan/a.py", "")
    assert staging.left_out(source, source / "a.whl") == ["trepan_gui/help/start.html"]


def wheel_with(tree, licence, *files):
    folder = tree("site/a-1.dist-info/RECORD", *(f"site/{file}" for file in files))
    info = folder / "site" / "a-1.dist-info"
    (info / "METADATA").write_bytes(f"Name: a\nVersion: 1\nLicense: {licence}\n".encode())
    (info / "RECORD").write_bytes("".join(f"{file},,\n" for file in files).encode())
    return folder


def test_a_wheels_licences_are_found_wherever_it_keeps_them(tree):
    files = ("a-1.dist-info/licenses/AUTHORS", "a/ThirdPartyNotices.txt", "a/license.py")
    folder = wheel_with(tree, "MIT", *files)
    licences.gather(licences.of_wheels(folder / "site"), folder / "out")
    assert files_in(folder / "out") == {"README.txt", "a/AUTHORS", "a/ThirdPartyNotices.txt"}
    assert (folder / "out" / "README.txt").read_bytes().endswith(b"\na 1: MIT\n")


def test_the_lesser_gpl_comes_with_the_gpl_that_it_amends(tree, monkeypatch):
    monkeypatch.setattr(licences, "COMMON", tree("LGPL-3", "GPL-3"))
    folder = wheel_with(tree, "LGPL-3.0-only OR GPL-2.0-only")
    licences.gather(licences.of_wheels(folder / "site"), folder / "out")
    assert files_in(folder / "out" / "a") == {"LGPL-3.txt", "GPL-3.txt"}


def test_a_library_without_its_licence_stops_the_build(tree):
    folder = wheel_with(tree, "MIT", "a/__init__.py")
    with pytest.raises(Failure, match="a comes without the text of its licence"):
        licences.gather(licences.of_wheels(folder / "site"), folder / "out")


def test_checksums_list_every_package_and_not_themselves(tree):
    folder = tree("abc")
    checksums.write(folder)
    checksums.write(folder)
    assert (folder / "SHA256SUMS").read_bytes() == (
        b"ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  abc\n"
    )


def test_every_missing_tool_is_named_with_its_source(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(Failure) as caught:
        require("uv", "makensis", "micromamba", "wine", "uv")
    uv, micromamba, debian = str(caught.value).splitlines()
    assert "pipx install uv" in uv
    assert micromamba.startswith("micromamba is missing")
    assert debian == "makensis, wine are missing. Run: sudo apt install nsis wine wine64"


def test_a_program_that_fails_is_quoted():
    with pytest.raises(Failure, match=r"(?s)exit code 1.*\nno room"):
        run(sys.executable, "-c", "raise SystemExit('no room')")
