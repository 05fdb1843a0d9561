import sys
from pathlib import Path

import pytest

# As when build.py is run. The folder has no __init__.py, or it would hide the packaging library.
sys.path.append(str(Path(__file__).parents[2] / "packaging"))


@pytest.fixture
def tree(tmp_path):
    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(name.encode())
        return tmp_path

    return make
