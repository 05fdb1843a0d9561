"""A conda channel in a folder, whose Python is this one under the name of an older scikit-learn."""

import hashlib
import io
import json
import sys
import tarfile

import joblib
import pytest

_PYTHON = f"""#!/bin/sh
PYTHONPATH="$(dirname "$0")/../site" exec "{sys.executable}" "$@"
"""
_OLDER = "import sklearn.base\nsklearn.__version__ = sklearn.base.__version__ = '1.3.2'\n"
_PACKAGES = {
    ("python", "3.11.0"): {"bin/python": _PYTHON},
    ("scikit-learn", "1.3.2"): {"site/sitecustomize.py": _OLDER},
    **{(name, "1.0"): {} for name in ("scipy", "pandas", "joblib", "pip")},
    ("numpy", "1.26.4"): {},
}

needs_a_shell = pytest.mark.skipif(sys.platform == "win32", reason="its python is a shell script")


def use_channel(folder, monkeypatch):
    """Returns the folder of the channel's packages. Environments are kept beside it."""
    noarch, listed = folder / "mirror" / "conda-forge" / "noarch", {}
    noarch.mkdir(parents=True)
    for (name, version), files in _PACKAGES.items():
        index = {"name": name, "version": version, "build": "0", "build_number": 0}
        index |= {"subdir": "noarch", "depends": []}
        path = noarch / f"{name}-{version}-0.tar.bz2"
        info = {"info/index.json": json.dumps(index), "info/files": "\n".join(files)}
        with tarfile.open(path, "w:bz2") as archive:
            for member, text in (files | info).items():
                entry = tarfile.TarInfo(member)
                entry.size, entry.mode = len(text.encode()), 0o755
                archive.addfile(entry, io.BytesIO(text.encode()))
        listed[path.name] = index | {"sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    (noarch / "repodata.json").write_text(json.dumps({"packages": listed}))
    (folder / "condarc").write_text(f"channels: [{noarch.parent.as_uri()}]")
    monkeypatch.setenv("CONDARC", str(folder / "condarc"))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    return noarch


def save_as_of(version, model, path, dump=joblib.dump, **options):
    """The file then names that release of scikit-learn as its writer."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sklearn.base.__version__", version)
        dump(model, path, **options)
    return path
