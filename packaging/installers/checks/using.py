"""What an analyst does with an installed Trepan, whatever the system."""

import csv
import json
import re
import shutil
import subprocess
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from installers import checksums
from installers.checks import screen
from installers.project import BUILD, DIST, ROOT
from installers.sources import host_python
from installers.tools import Failure, Word, download, emptied, expect, run, step

TOOLS = ("micromamba", "uv", *screen.TOOLS)
FOLDER = "Mes modèles 年齢"
TABLE, ONNX_MODEL = "mes fleurs é.xlsx", "linéaire.onnx"
OLDER_MODEL = "ancien.joblib"
PROJECT = "prêts.trepan"
SMALL = "--conditions=3"

_HEADLINE = r"(?i)agrees ?with ?the ?model ?on ?\d"
_OTHER_FORMATS = (
    *("svg", "pdf", "txt", "csv", "json", "xlsx"),
    *("html", "report.pdf", "pptx", "trepan"),
)
_IMPORTS = """
import importlib, pkgutil, sklearn.utils, trepan, trepan_gui, pyarrow.parquet, skops.io
import h5py, imblearn.ensemble, imblearn.over_sampling, imblearn.pipeline
sklearn.utils.all_estimators()
from trepan.readable import BayesianNetwork
assert BayesianNetwork().fit([[0, 0], [1, 1]] * 50).query('x0', {'x1': 1})[1] == 1
for package in (trepan, trepan_gui):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + '.'):
        if not module.name.endswith('__main__'):
            importlib.import_module(module.name)
"""


@dataclass(frozen=True)
class Installed:
    """An installed Trepan, with the folders that its checks use."""

    command: Sequence[Word]
    """Starts Trepan in the documents folder."""
    documents: Path
    pictures: Path
    """Where to keep the pictures for a person to look at."""


def check_package(package: Path, system: str, most_megabytes: int | None = None) -> None:
    """Fail unless a package is there, has its listed checksum, and is small enough."""
    expect(package.exists(), f"There is no {package}. Run: python3 packaging/build.py {system}")
    with step(f"Checking the size and checksum of {package.name}"):
        sums = DIST / checksums.NAME
        listed = sums.exists() and checksums.line(package) in sums.read_text("utf-8")
        expect(listed, f"{package.name} is not the file that {sums} lists. Build it again.")
        size = package.stat().st_size / 1e6
        expect(
            size <= (most_megabytes or size),
            f"{package.name} has {size:.0f} MB, and may have {most_megabytes}. "
            "Build it without --quick, or leave more out in packaging/installers/pruning.py.",
        )


def check_licences(folder: Path) -> None:
    """Fail unless a folder holds Trepan's licence, Qt's, and those of some other libraries."""
    expect((folder / "Trepan.txt").is_file(), f"{folder} lacks Trepan's own licence.")
    lesser = folder / "PySide6_Essentials" / "LGPL-3.txt"
    expect(lesser.is_file(), f"{folder} lacks Qt's licence.")
    for library in ("h5py", "imbalanced-learn", "lxml", "pillow", "py-rattler", "python-pptx"):
        expect(any((folder / library).glob("*")), f"{folder} lacks the licence of {library}.")


def pictures_folder(system: str) -> Path:
    """Return an empty folder for a system's screenshots."""
    return emptied(BUILD / system / "pictures")


def write_examples(documents: Path) -> None:
    """Make a folder with the example table and models."""
    with step("Training the example models"):
        documents.mkdir(parents=True)
        download(
            *("uv", "run", "--quiet", "--no-project", "--python", host_python()),
            *("--with-requirements", ROOT / "requirements-dev.txt"),
            *("python", ROOT / "packaging" / "examples.py", documents),
            env={"ORT_DISABLE_TELEMETRY": "1"},
        )


def import_everything(python: Sequence[Word]) -> None:
    """Finds what was pruned and is needed after all, by Trepan or by a user's pickle."""
    with step("Importing all of Trepan and of scikit-learn"):
        run(*python, "-I", "-c", _IMPORTS)


def grow_the_sample(trepan: Installed) -> None:
    """Save the sample's tree in many formats, and read the picture and the slides back."""
    with step("Growing the loans sample, saving it, and reading the words in its PNG"):
        files = [trepan.documents / f"prêts.{suffix}" for suffix in ("png", *_OTHER_FORMATS)]
        for file in files:
            file.unlink(missing_ok=True)
        run(*trepan.command, "--sample", "loans", *(f"--save={file.name}" for file in files))
        for file in files:
            expect(file.exists() and file.stat().st_size, f"{file.name} was not written.")
        picture = shutil.copyfile(files[0], trepan.pictures / "loans.png")
        words = screen.words_in(picture)
        expect(
            re.search(_HEADLINE, words) and "income" in words,
            f"The tree and its caption cannot be read in {picture}. It shows: {words}",
        )
        check_slides(trepan.documents / "prêts.pptx", "income")


def check_slides(path: Path, column: str) -> None:
    """Fail unless a .pptx file has a tree of shapes and a table that both name `column`."""
    with zipfile.ZipFile(path) as file:
        names = (name for name in file.namelist() if name.startswith("ppt/slides/slide"))
        slides = [file.read(name).decode() for name in names]
    for what, mark in (("tree", "<a:stCxn"), ("table of rules", "<a:tbl>")):
        found = any(mark in slide and column in slide for slide in slides)
        expect(found, f"{path.name} has no {what} that speaks of {column}.")


def explain_sequences(trepan: Installed) -> None:
    """Fail unless an automaton is drawn, a network in a file is run, and pairs are learnt."""
    with step("Extracting automata, and learning pairs"):
        run(*trepan.command, "--automaton", "--sample=customers", "--save=clients é.png")
        picture = trepan.pictures / "automaton.png"
        words = screen.words_in(shutil.copyfile(trepan.documents / "clients é.png", picture))
        expect("complain" in words, f"The automaton cannot be read in {picture}. It shows: {words}")
        network = "--network=verrou é.onnx", "--save=verrou é.json"
        run(*trepan.command, "--automaton", "--sample=tomita-5", *network)
        found = json.loads((trepan.documents / "verrou é.json").read_bytes())["automaton"]
        expect(
            found["moves"] == [[0, 1], [1, 1]], f"verrou é.onnx gives another automaton: {found}"
        )
        run(*trepan.command, "--pairs", "--sample=roman", "--save=règles.txt")
        rules = (trepan.documents / "règles.txt").read_text("utf-8")
        expect("X<x> → <x>teen" in rules, "règles.txt lacks the rule for the teens.")


def open_each_model(trepan: Installed) -> None:
    """Fail unless each example model answers as it does in its own library."""
    for model in sorted(_answers(trepan).keys() - {OLDER_MODEL}):
        with step(f"Opening {model} with an Excel table"):
            _check_answers(trepan, model)


def set_up_a_python(trepan: Installed) -> None:
    """Fail unless an older model is refused at first, and runs in a Python set up for it."""
    with step(f"Setting up a Python for {OLDER_MODEL}, and using it again"):
        words = (OLDER_MODEL, TABLE, "--trust", SMALL, "--save=scored.csv")
        refusal = subprocess.run([*trepan.command, *words], capture_output=True).stderr
        expect(b"--set-up-python" in refusal, f"No set-up was offered: {refusal!r}")
        download(*trepan.command, *words, "--set-up-python")
        _check_answers(trepan, OLDER_MODEL)


def _answers(trepan: Installed) -> dict[str, list[str]]:
    return dict(json.loads((trepan.documents / "answers.json").read_bytes()))


def _check_answers(trepan: Installed, model: str) -> None:
    run(*trepan.command, model, TABLE, "--trust", SMALL, "--save=scored.csv")
    with (trepan.documents / "scored.csv").open(encoding="utf-8-sig", newline="") as rows:
        given = [row["model"] for row in csv.DictReader(rows)]
    expect(given == _answers(trepan)[model], f"{model} answers otherwise than in its own library.")


def see_a_tree(
    command: Sequence[Word],
    display: str,
    screenshot: Path,
    *,
    grow: bool,
    meanwhile: Callable[[], None] = lambda: None,
    end: Callable[[], None] = lambda: None,
) -> None:
    """Waits until the window shows a tree. `end` is for a window that outlives its command."""
    process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )

    def close() -> str:
        end()
        process.kill()
        return process.communicate()[0].decode(errors="replace")

    try:
        screen.wait_for_words(display, _HEADLINE, screenshot, "ctrl+g" if grow else None)
        meanwhile()
    except Failure as failure:
        raise Failure(f"{failure}\n{close()}") from None
    finally:
        if process.returncode is None:
            close()


def starts_with(path: Path, *magics: bytes) -> bool:
    """Return whether a file begins with one of these sets of four bytes."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) in magics


def files_under(folder: Path) -> set[Path]:
    """Return the paths of all that is in a folder, from that folder."""
    return {path.relative_to(folder) for path in folder.rglob("*")}


def expect_same_files(found: set[Path], wanted: set[Path]) -> None:
    """Fail if any file was left behind or lost."""
    left, lost = sorted(map(str, found - wanted)), sorted(map(str, wanted - found))
    expect(not left, f"{len(left)} files were left behind, such as {left[:10]}")
    expect(not lost, f"{len(lost)} files that were not Trepan's are gone, such as {lost[:10]}")
