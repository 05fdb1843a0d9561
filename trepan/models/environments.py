"""Pythons that Trepan sets up for models which its own cannot run.

Files are only searched for library names and version numbers. No code from them runs, and every
package's name comes from this module.
"""

import json
import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from trepan.errors import TrepanError
from trepan.models.child.compression import decompressor_for
from trepan.models.child.releases import OLDEST, minor, scikit_learn_writer, xgboost_writer
from trepan.models.formats import ModelFormat, recognise
from trepan.models.process import tie_to_application
from trepan.progress import Progress, unwatched

Files = Sequence[str | os.PathLike[str]]
"""A model's file, and then its companions."""

_INSTALLER = Path(__file__).with_name("installer.py")
_RECORD = "trepan.json"  # Written last, so a folder without it is not an environment.
_ABANDONED_SECONDS = 24 * 3600
_POLL_SECONDS = 0.1
_CORE_MEGABYTES = 130


@dataclass(frozen=True)
class _Library:
    package: str
    megabytes: int = 1
    from_conda: bool = False
    """conda-forge builds the boosters without CUDA, and brings the OpenMP that they need."""


LIBRARIES = {
    "xgboost": _Library("py-xgboost", 10, from_conda=True),
    "lightgbm": _Library("lightgbm", 3, from_conda=True),
    "catboost": _Library("catboost", 130),
    "imblearn": _Library("imbalanced-learn"),
    "category_encoders": _Library("category_encoders", 12),
    "feature_engine": _Library("feature-engine", 12),
    "mlxtend": _Library("mlxtend", 25),
    "sklearn_pandas": _Library("sklearn-pandas"),
    "skops": _Library("skops"),
    "dill": _Library("dill"),
    "cloudpickle": _Library("cloudpickle"),
    "h5py": _Library("h5py", 5),
    "onnxruntime": _Library("onnxruntime", 20),
    "pyarrow": _Library("pyarrow", 45),
}
# The formats that are not named after the library that reads them.
_READERS = {"onnx": "onnxruntime", "keras": "h5py"}

# These record no version in a file, and do not say which scikit-learn they stop working with.
# Each has the first release that is too new, for the scikit-learn releases up to each key.
_CEILINGS = {
    "python": {(0, 24): "3.9", (1, 1): "3.11", (1, 7): "3.13", (1, 9): "3.14"},
    "numpy": {(0, 23): "1.20", (1, 0): "1.24"},
    "scipy": {(0, 23): "1.6", (1, 1): "1.11", (1, 3): "1.12", (1, 5): "1.15", (1, 7): "1.17"},
    "pandas": {(0, 23): "1.2", (1, 1): "2", (1, 3): "2.2", (1, 7): "3"},
    "joblib": {(1, 3): "1.5"},
    "imbalanced-learn": {(0, 22): "0.7", (0, 23): "0.8", (0, 24): "0.9", (1, 5): "0.13"},
    "category_encoders": {(0, 24): "2.3", (1, 1): "2.6", (1, 5): "2.7", (1, 7): "2.9"},
    "feature-engine": {(0, 24): "1.2", (1, 1): "1.6", (1, 3): "1.7", (1, 5): "1.9"},
    "catboost": {(0, 23): "1.1"},
    "mlxtend": {(1, 2): "0.23", (1, 5): "0.23.4"},
}
# What a pickle's mention of a name shows about the numpy or pandas that wrote it. The first holds.
_SIGNS = {
    "numpy": {b"numpy._core": ">=2", b"__bit_generator_ctor": ">=1.24,<2"},
    "pandas": {
        b"pandas.core.indexes.numeric": "<2",
        b"pandas.core.internals.blocks": "<2",
        b"pandas._libs.internals": ">=1.4,<3",
    },
}


@dataclass(frozen=True)
class EnvironmentPlan:
    """What a Python for some files must hold."""

    title: str
    """Such as "scikit-learn 1.2.2, catboost"."""
    conda: tuple[str, ...]
    pip: tuple[str, ...]
    megabytes: int
    """About how much is downloaded."""

    @property
    def offer(self) -> str:
        """What would be downloaded and from where, in words for the user to agree to."""
        sources = "conda-forge and PyPI" if self.pip else "conda-forge"
        return f"Python with {self.title}: about {self.megabytes} MB from {sources}"

    @property
    def commands(self) -> str:
        """The same set-up, to be typed."""
        conda, pip = (" ".join(f'"{each}"' for each in part) for part in (self.conda, self.pip))
        create = f"conda create -p ./model-python -c conda-forge {conda}"
        return f"{create} && conda run -p ./model-python pip install {pip}" if pip else create


@dataclass(frozen=True)
class Environment:
    """A Python that Trepan has set up."""

    folder: Path
    plan: EnvironmentPlan
    megabytes: int
    """On the disk."""

    @property
    def python(self) -> Path:
        """The path of its interpreter."""
        return self.folder / ("python.exe" if sys.platform == "win32" else "bin/python")

    def remove(self, progress: Progress = unwatched) -> None:
        """Delete its folder. Raises `TrepanError` if the system refuses."""
        progress("Removing the Python", None)
        try:
            (self.folder / _RECORD).unlink(missing_ok=True)
            shutil.rmtree(self.folder)
        except OSError as error:
            raise TrepanError(
                f"{self.folder} cannot be removed: {error.strerror}. Close the models that run "
                "under it, and delete the folder."
            ) from error


def environments_folder() -> Path:
    """Return the folder in the user's data that holds the Pythons."""
    usual = "Library/Application Support" if sys.platform == "darwin" else ".local/share"
    data = os.environ.get("XDG_DATA_HOME") or os.environ.get("LOCALAPPDATA") or Path.home() / usual
    return Path(data, "trepan-gui", "pythons")


def environments() -> list[Environment]:
    """Return the Pythons that have been set up."""
    found = []
    for record in sorted(environments_folder().glob(f"*/{_RECORD}")):
        with suppress(OSError, ValueError, LookupError, TypeError):
            kept = json.loads(record.read_bytes())
            plan = EnvironmentPlan(
                **kept["plan"] | {k: tuple(kept["plan"][k]) for k in ("conda", "pip")}
            )
            found.append(Environment(record.parent, plan, kept["megabytes"]))
    return found


def environment_for(
    files: Files, *, download: bool = False, progress: Progress = unwatched
) -> Environment | None:
    """Return the Python that suits the files, if they need one. `download` may set it up."""
    plan = plan_for(files) if download or environments() else None
    if not plan:
        return None
    return set_up(plan, progress) if download else _holding(plan)


def _holding(plan: EnvironmentPlan) -> Environment | None:
    wanted = {*plan.conda, *plan.pip}
    suited = (each for each in environments() if wanted <= {*each.plan.conda, *each.plan.pip})
    return next((each for each in suited if each.python.exists()), None)


# What the files need


def plan_for(files: Files) -> EnvironmentPlan | None:
    """Return what the files need, or None if Trepan's Python has it or none can be set up."""
    content = b"\n".join(part for file in files for part in _contents(Path(file)))
    modules = [module for module in LIBRARIES if f"{module}.".encode() in content]
    own = version("scikit-learn")
    written, pins = scikit_learn_writer(content), {}
    is_other = not all(map(find_spec, modules)) or b"pandas.core.indexes.numeric" in content
    if b"xgboost.core" in content:
        pins["xgboost"] = booster = xgboost_writer(content)
        is_other |= minor(booster) != minor(_own_xgboost())
        if minor(booster) < (3, 0):
            # These do not work with the tags of scikit-learn 1.6.
            written = written or ("1.0.2" if minor(booster) < (1, 7) else "1.5.2")
    written = written or own
    if minor(written) < OLDEST or not (is_other or minor(written) != minor(own)):
        return None
    return plan_of(written, modules, pins, content)


def plan_of(
    scikit_learn: str,
    modules: Sequence[str] = (),
    pins: dict[str, str] | None = None,
    content: bytes = b"",
) -> EnvironmentPlan:
    """A release of scikit-learn, with libraries of its time unless `pins` or `content` say more.

    `modules` are the libraries' names for import, and `pins` has versions under those names.
    """
    pins, release = pins or {}, minor(scikit_learn)

    def of_its_time(package: str) -> str:
        signs = (wanted for sign, wanted in _SIGNS.get(package, {}).items() if sign in content)
        ceilings = (
            f"<{top}" for upto, top in _CEILINGS.get(package, {}).items() if release <= upto
        )
        is_numpy_1 = package == "numpy" and (release < (1, 5) or b"numpy.core" in content)
        if package == "numpy" and release < (1, 4) and b"numpy._core" in content:
            return "numpy>=1.26.1,<2"  # The only ones that suit it and read numpy 2's pickles.
        return package + (next(signs, "") or next(ceilings, "<2" if is_numpy_1 else ""))

    core = map(of_its_time, ("python", "numpy", "scipy", "pandas", "joblib"))
    conda = ["python>=3.8", *core, "pip", f"scikit-learn={scikit_learn}"]
    pip: list[str] = []
    titles, megabytes = [f"scikit-learn {scikit_learn}"], _CORE_MEGABYTES
    for module in modules:
        library, pin = LIBRARIES[module], pins.get(module)
        if (module, pin) == ("xgboost", "0.90"):
            library = _Library("xgboost", 140)  # conda-forge has it only for Python 3.7.
        exact = f"{library.package}{'=' if library.from_conda else '=='}{pin}"
        wanted = exact if pin else of_its_time(library.package)
        megabytes += library.megabytes
        if module == "lightgbm" and not pin and re.search(rb"\nversion=v[23]\r?\n", content):
            wanted += "<4"
        (conda if library.from_conda else pip).append(wanted)
        titles.append(f"{library.package.removeprefix('py-')} {pin or ''}".strip())
    if minor(pins.get("xgboost", "9")) < (2, 0):
        conda.append("setuptools<80")  # For pkg_resources.
    return EnvironmentPlan(", ".join(titles), tuple(conda), tuple(pip), round(megabytes, -1))


def _own_xgboost() -> str:
    return version("xgboost" if sys.platform == "darwin" else "xgboost-cpu")


def _contents(path: Path, *, follow: bool = True) -> Iterator[bytes]:
    """Bytes in which each library that the file needs stands with a dot after it."""
    # What is wrong with a file is said when it is opened.
    with suppress(TrepanError, OSError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        file = recognise(path)
        yield f"{_READERS.get(file.format, file.format)}.".encode()
        if file.format == ModelFormat.PICKLE:
            content = file.path.read_bytes()
            decompressor = decompressor_for(content)
            yield decompressor.decompress(content) if decompressor else content
        elif file.format == ModelFormat.SKOPS:
            with zipfile.ZipFile(file.path) as archive:
                yield from map(archive.read, archive.namelist())
        elif file.format == ModelFormat.SCRIPT and follow:
            code = file.path.read_bytes()
            yield from (name + b"." for name in re.findall(rb"(?:from|import) +(\w+)", code))
            for named in _named_beside(file.path, code.decode(errors="replace")):
                yield from _contents(named, follow=False)


def _named_beside(script: Path, code: str) -> Iterator[Path]:
    """The files in a script's folder, or below it, whose paths it spells out."""
    for text in re.findall(r"""["']([\w-][\w ./-]{0,200})["']""", code):
        if ".." not in text and (script.parent / text).is_file():
            yield script.parent / text


# Setting up


def set_up(plan: EnvironmentPlan, progress: Progress = unwatched) -> Environment:
    """Download what the plan names, unless it is there. A failure or a cancel leaves nothing."""
    if environment := _holding(plan):
        return environment
    root = environments_folder()
    try:
        root.mkdir(parents=True, exist_ok=True)
        _remove_abandoned(root)
        folder = Path(tempfile.mkdtemp(prefix="python-", dir=root))
        try:
            _install(plan, folder, progress)
            size = sum(file.lstat().st_size for file in folder.rglob("*")) // 10**6
            (folder / _RECORD).write_text(json.dumps({"plan": asdict(plan), "megabytes": size}))
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
    except OSError as error:
        raise TrepanError(
            f"No Python can be set up in {root}: {error.strerror}. Make room there, or choose a "
            "Python of your own."
        ) from error
    return Environment(folder, plan, size)


def _remove_abandoned(root: Path) -> None:
    """What a killed Trepan has left. A newer folder may be another window's work in hand."""
    for folder in root.glob("python-*"):
        is_old = time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
        if is_old and not (folder / _RECORD).exists():
            shutil.rmtree(folder, ignore_errors=True)


def _install(plan: EnvironmentPlan, folder: Path, progress: Progress) -> None:
    """In a process of its own, since only that can be stopped at once and for certain."""
    log = folder / "set-up.log"
    order = json.dumps({"folder": str(folder), "conda": plan.conda, "pip": plan.pip})
    with log.open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-I" if sys.flags.isolated else "-P", "-u", _INSTALLER, order],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    cut_lifeline = tie_to_application(process.pid)
    try:
        while process.poll() is None:
            steps = re.findall(r"^Step: (.*?)(?: (\d+)%)?\n", log.read_text(errors="replace"), re.M)
            activity, percent = steps[-1] if steps else ("Looking for the packages", "")
            progress(activity, int(percent) / 100 if percent else None)
            time.sleep(_POLL_SECONDS)
    finally:
        cut_lifeline()
        process.wait()
    if process.returncode:
        details = log.read_text(errors="replace")
        cause = re.search(r"^Failed: (.*)", details, re.M)
        raise TrepanError(
            f"Python with {plan.title} could not be set up: "
            f"{cause[1].strip() if cause else 'the installer stopped'}. On a computer with conda "
            "and a network, this command makes the same Python, which you can then choose:\n"
            f"{plan.commands}",
            details,
        )
