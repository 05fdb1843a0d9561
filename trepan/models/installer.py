"""The script that fills an environment's folder: from conda-forge with rattler, and then with pip.

`environments.py` runs it, and reads the lines that start with "Step:" and "Failed:".
"""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import traceback
from pathlib import Path
from typing import Any

import rattler
import yaml
from rattler.exceptions import GatewayError, InstallerError, SolverError
from rattler.install import InstallerReporter

_CHANNEL = "conda-forge"
# Windows would otherwise get MKL, which is larger than all the rest together.
_CONSTRAINTS = ["libblas * *openblas"]
_LINUX_CERTIFICATES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")
_NETWORK = "Check the network, the proxy and the free disk space"


class Downloads(InstallerReporter):
    """Prints the share of all bytes that has arrived."""

    def __init__(self, total: int) -> None:
        self._total, self._percent = total, -1
        self._arrived: list[int] = []

    def on_download_start(self, cache_entry: int) -> int:
        """Return the number under which rattler is to report this download."""
        self._arrived.append(0)
        return len(self._arrived) - 1

    def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
        """Note one download's bytes so far, and print each new percent of the whole."""
        self._arrived[download_idx] = progress
        percent = min(100, 100 * sum(self._arrived) // max(self._total, 1))
        if percent > self._percent:
            self._percent = percent
            print(f"Step: Downloading and unpacking {self._total / 1e6:.0f} MB {percent}%")


def conda_settings() -> dict[str, Any]:
    """The user's .condarc, which rattler does not read."""
    home = Path.home()
    system = Path("C:/ProgramData/conda" if sys.platform == "win32" else "/etc/conda")
    files = [folder / ".condarc" for folder in (system, home / ".config/conda", home / ".conda")]
    settings: dict[str, Any] = {}
    for file in (*files, home / ".condarc", Path(os.environ.get("CONDARC", ""))):
        if file.is_file():
            settings |= yaml.safe_load(file.read_bytes()) or {}
    if alias := os.environ.get("CONDA_CHANNEL_ALIAS"):
        settings["channel_alias"] = alias
    return settings


def channel(settings: dict[str, Any]) -> str:
    """conda-forge, or the user's mirror of it."""
    for listed in settings.get("channels") or ():
        if listed.rstrip("/").endswith(f"/{_CHANNEL}"):
            return str(listed)
    base = (settings.get("custom_channels") or {}).get(_CHANNEL) or settings.get("channel_alias")
    return f"{base.rstrip('/')}/{_CHANNEL}" if base else _CHANNEL


async def install_from_conda(folder: Path, wanted: list[str]) -> dict[str, str]:
    """Install the packages into `folder`, and return the version of each."""
    settings, cache = conda_settings(), folder / "downloads"
    for scheme, proxy in (settings.get("proxy_servers") or {}).items():
        if scheme in ("http", "https") and proxy:
            os.environ.setdefault(f"{scheme.upper()}_PROXY", proxy)
    if os.path.isfile(certificates := str(settings.get("ssl_verify"))):  # noqa: PTH113
        os.environ.setdefault("SSL_CERT_FILE", certificates)
    config = rattler.Config.load_from_default_locations("pixi")
    gateway = rattler.Gateway.from_config(config, cache_dir=cache)

    async def solve(specs: list[str]) -> list[rattler.RepoDataRecord]:
        # With no GPU in sight, the solver takes no CUDA build.
        system = [each.into_generic() for each in rattler.VirtualPackage.detect()]
        return await rattler.solve(
            [channel(settings)],
            specs,
            gateway,
            virtual_packages=[each for each in system if "cuda" not in each.name.normalized],
            constraints=_CONSTRAINTS,
        )

    try:
        records = await solve(wanted)
    except SolverError:
        # Not every patch release was built for every system.
        records = await solve([re.sub(r"(\w=\d+\.\d+)\.\d+$", r"\1", each) for each in wanted])
    await rattler.install(
        records,
        folder,
        cache_dir=cache,
        config=config,
        execute_link_scripts=False,
        reporter=Downloads(sum(record.size or 0 for record in records)),  # type: ignore[abstract]
    )
    shutil.rmtree(cache, ignore_errors=True)
    return {record.name.normalized: str(record.version) for record in records}


def install_from_pypi(folder: Path, wanted: list[str], installed: dict[str, str]) -> None:
    """Add packages with pip, and keep the `installed` releases of the core libraries."""
    print(f"Step: Downloading {', '.join(re.split('[<>=]', each)[0] for each in wanted)}")
    kept = [f"{name}=={installed[name]}" for name in ("numpy", "scipy", "pandas", "scikit-learn")]
    python = folder / ("python.exe" if sys.platform == "win32" else "bin/python")
    options = ["--no-input", "--no-cache-dir", "--no-user", "--only-binary", ":all:"]
    path = os.pathsep.join([str(folder / "Library" / "bin"), os.environ.get("PATH", "")])
    # On Linux, conda's Python does not know the authorities that the user's company has added.
    for certificates in filter(os.path.isfile, _LINUX_CERTIFICATES):
        os.environ.setdefault("SSL_CERT_FILE", certificates)
    subprocess.run(
        [python, "-I", "-m", "pip", "install", *options, *wanted, *kept],
        env={**os.environ, "PATH": path, "PIP_REQUIRE_VIRTUALENV": "0"},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        stdout=sys.stdout,
        stderr=sys.stderr,
        check=True,
    )


def main(order: dict[str, Any]) -> int:
    """Install what the order lists, and return the exit code."""
    causes = {
        SolverError: "conda-forge does not have these releases for this kind of computer",
        GatewayError: f"conda-forge cannot be reached. {_NETWORK}",
        InstallerError: f"a package could not be downloaded or unpacked. {_NETWORK}",
        subprocess.CalledProcessError: f"pip could not install its part. {_NETWORK}",
        yaml.YAMLError: "your .condarc file is damaged",
    }
    folder = Path(order["folder"])
    try:
        installed = asyncio.run(install_from_conda(folder, order["conda"]))
        if order["pip"]:
            install_from_pypi(folder, order["pip"], installed)
    except tuple(causes) as error:
        traceback.print_exc()
        print("Failed:", next(causes[kind] for kind in causes if isinstance(error, kind)))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1])))
