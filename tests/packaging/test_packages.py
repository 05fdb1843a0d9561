import hashlib
import shutil
import struct
import subprocess
import sys

import pytest
from installers import icons, linux, windows
from installers.checks import macho
from installers.checks.wine import imported_names
from installers.project import ROOT
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageReader

from trepan_gui.app.system import BASIC_LIBRARIES, X11_LIBRARIES

ARM64, INTEL = 0x0100000C, 0x01000007


def test_the_deb_depends_on_all_that_the_window_asks_for():
    assert {*BASIC_LIBRARIES.values(), *X11_LIBRARIES.values()} <= set(linux.DEPENDS)


def test_the_debs_maintainer_comes_from_pyproject(tmp_path):
    shutil.copytree(ROOT / "packaging", tmp_path / "packaging")
    (tmp_path / "trepan").mkdir()
    shutil.copy(ROOT / "trepan" / "installation.py", tmp_path / "trepan")
    (tmp_path / "pyproject.toml").write_bytes(
        b'[project]\ndescription = "A tool."\n'
        b'maintainers = [{ name = "Ada Byron", email = "ada@example.org" }]\n'
    )
    command = [sys.executable, "-c", "from installers import linux; print(linux._control(1))"]
    control = subprocess.check_output(command, cwd=tmp_path / "packaging", text=True)
    assert "\nMaintainer: Ada Byron <ada@example.org>\n" in control


def test_the_uninstaller_empties_a_folder_before_it_removes_it(tree):
    staged = tree("a/b/$x.txt", "a/b.txt", "a/__pycache__/m.pyc")
    assert windows.removal_script(staged).splitlines() == [
        r'Delete "$INSTDIR\a\b.txt"',
        r'Delete "$INSTDIR\a\b\$$x.txt"',
        r'RMDir "$INSTDIR\a\b"',
        r'Delete "$INSTDIR\a\__pycache__\*.pyc"',
        r'RMDir "$INSTDIR\a\__pycache__"',
        r'RMDir "$INSTDIR\a"',
    ]


def square(size):
    image, buffer = QImage(size, size, QImage.Format.Format_ARGB32), QBuffer()
    image.fill(0xFF5147C9)
    image.save(buffer, "png")
    return bytes(buffer.data().data())


def test_qt_reads_every_size_back_from_the_icon_files(tmp_path):
    for name, sizes, content in (
        ("a.ico", icons.ICO_SIZES, icons.ico({size: square(size) for size in icons.ICO_SIZES})),
        (
            "a.icns",
            icons.ICNS_SIZES.values(),
            icons.icns({kind: square(size) for kind, size in icons.ICNS_SIZES.items()}),
        ),
    ):
        (tmp_path / name).write_bytes(content)
        reader = QImageReader(str(tmp_path / name))
        found = [reader.read().width() for at in range(len(sizes)) if reader.jumpToImage(at)]
        assert found == list(sizes)


def test_only_one_librarys_imports_are_forwarded():
    dump = (
        "\tDLL Name: icuuc.dll\n\tvma:  Hint/Ord Member-Name Bound-To\n"
        "\t5a1c\t   12  ucnv_open\n\t5a2e\t    3  ucnv_close\n\n"
        "\tDLL Name: MPR.dll\n\tvma:  Hint/Ord Member-Name Bound-To\n\t5b00\t    1  WNetOpen\n\n"
    )
    assert imported_names(dump, "icuuc.dll") == ["ucnv_open", "ucnv_close"]


def signed_binary(processor=ARM64):
    """A page and a half of code that links to one library, and then its signature."""
    end = 6144
    header = struct.pack("<8I", 0xFEEDFACF, processor, 0, 6, 3, 0, 0, 0)
    library = struct.pack("<6I24s", 0x0C, 48, 24, 0, 0, 0, b"@rpath/libomp.dylib")
    search_path = struct.pack("<3I20s", 0x8000001C, 32, 12, b"@loader_path/../lib")
    code = (header + library + search_path + struct.pack("<4I", 0x1D, 16, end, 128)).ljust(end)
    hashes = hashlib.sha256(code[:4096]).digest() + hashlib.sha256(code[4096:]).digest()
    directory = struct.pack(">9I4BI", 0xFADE0C02, 108, 0, 0, 44, 0, 0, 2, end, 32, 2, 0, 12, 0)
    return code + struct.pack(">5I", 0xFADE0CC0, 128, 1, 0, 20) + directory + hashes


def test_a_mac_binary_is_read_alone_or_beside_an_intel_one():
    intel, arm = signed_binary(INTEL), signed_binary()
    index = struct.pack(">10I", INTEL, 0, 48, len(intel), 0, ARM64, 0, 48 + len(intel), len(arm), 0)
    universal = struct.pack(">2I", 0xCAFEBABE, 2) + index + intel + arm
    expected = macho.Binary(["@rpath/libomp.dylib"], ["@loader_path/../lib"], True)
    assert macho.read(arm) == macho.read(universal) == expected
    assert macho.read(intel) is None


@pytest.mark.parametrize("at", [1000, 6143])
def test_one_changed_byte_breaks_the_signature(at):
    changed = bytearray(signed_binary())
    changed[at] ^= 1
    assert not macho.read(bytes(changed)).signature_holds
