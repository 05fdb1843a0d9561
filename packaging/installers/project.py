"""Where things are in the checkout, and what the packages say of themselves."""

import runpy
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DIST = ROOT / "dist"
BUILD = ROOT / "build"
TEMPLATES = Path(__file__).with_name("templates")
ICON = ROOT / "trepan_gui" / "resources" / "icon.svg"

VERSION: str = runpy.run_path(str(ROOT / "trepan" / "__init__.py"))["__version__"]
SUMMARY: str = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["description"]
AUTHORS = "The Trepan authors"
