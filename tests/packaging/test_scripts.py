import subprocess
import sys

import pytest
from installers.project import ROOT, VERSION

import trepan


@pytest.mark.parametrize("script", ["build.py", "verify.py"])
def test_the_scripts_start_with_nothing_but_the_standard_library(script, tmp_path):
    # -S leaves out all that is installed, Trepan included, and -E the PYTHONPATH.
    command = [sys.executable, "-S", "-E", "-B", ROOT / "packaging" / script, "--help"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert f"usage: {script}" in run.stdout


def test_the_packages_carry_the_version_of_the_program():
    assert trepan.__version__ == VERSION
