"""The size of a project, and the processor time to save and reopen it.

Run with: python3 dev.py python benchmarks/projects.py
"""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import trepan

MODEL = """
import numpy as np

CENTRES = np.random.default_rng(1).normal(size=({classes}, 8))
if {classes} > 2:
    # Of one length, so that each class wins somewhere.
    CENTRES *= 4 / np.linalg.norm(CENTRES, axis=1, keepdims=True)
CLASSES = list(range({classes}))

def predict_proba(frame):
    rows = frame.to_numpy(float)
    scores = np.sin(2 * rows) @ CENTRES.T + rows @ CENTRES[:, ::-1].T / 2
    scores = scores if len(CLASSES) == 2 else rows @ CENTRES.T
    scores = np.exp(scores - scores.max(axis=1, keepdims=True))
    return scores / scores.sum(axis=1, keepdims=True)

def predict(frame):
    return predict_proba(frame).argmax(axis=1)
"""
CASES = ((2, 30), (2, 100), (2, 300), (1000, 30))


def write_inputs(folder: Path, classes: int) -> tuple[Path, Path]:
    rows = np.random.default_rng(0).normal(size=(8000, 8)).round(3)
    pd.DataFrame(rows, columns=list("abcdefgh")).to_csv(folder / "rows.csv", index=False)
    (folder / "model.py").write_text(MODEL.format(classes=classes))
    return folder / "model.py", folder / "rows.csv"


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    print("classes conditions trees     KB  save s  open s  peak MB")
    for classes, conditions in CASES:
        with TemporaryDirectory() as name:
            path, inputs = Path(name, "work.trepan"), write_inputs(Path(name), classes)
            settings = {"method": "faithful", "max_feature_references": conditions}
            with trepan.Study(*inputs, trusted=True, **settings) as study:
                study.grow()
                started = time.process_time()
                study.save(path)
                saved = time.process_time()
            result = trepan.open_project(path).result
            opened = time.process_time()
            print(
                f"{len(result.tree.classes):7} {result.tree.size:10} "
                f"{len(result.timeline.points):5} {path.stat().st_size / 1000:6.0f} "
                f"{saved - started:7.2f} {opened - saved:7.2f} {peak_megabytes():8.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
