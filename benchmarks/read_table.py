"""Time and peak memory of `read_table` against plain `pandas.read_csv`, on a generated CSV.

    python benchmarks/read_table.py [--rows N] [--repeats N]

Each read runs in a fresh process. Exits with 1 if either ratio is above the target.
"""

import argparse
import json
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET = 2.0
READERS = ("pandas.read_csv", "read_table")
JOBS = ["admin", "technician", "self employed", "retired", "student", "management"]


def write_table(path: Path, rows: int) -> None:
    """50 columns: 20 of rounded floats (5 with gaps), 5 of full floats, 15 whole, 10 of text."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    random = np.random.default_rng(0)
    columns = {}
    for i in range(20):
        gaps = random.random(rows) < (0.05 if i < 5 else 0)
        columns[f"amount {i}"] = pa.array(random.normal(50, 30, rows).round(2), mask=gaps)
    for i in range(5):
        columns[f"score {i}"] = pa.array(random.normal(size=rows))
    for i in range(15):
        columns[f"count {i}"] = pa.array(random.integers(0, 10 ** (1 + i % 5), rows))
    for i in range(10):
        columns[f"job {i}"] = pa.array(JOBS).take(random.integers(0, len(JOBS), rows))
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def peak_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


def measure(reader: str, path: Path) -> dict[str, float]:
    import pandas as pd

    from trepan.tables.reading import read_table

    start, start_cpu = time.perf_counter(), time.process_time()
    frame = read_table(path) if reader == "read_table" else pd.read_csv(path)
    return {
        "seconds": time.perf_counter() - start,
        "CPU seconds": time.process_time() - start_cpu,
        "peak MB": peak_bytes() / 1e6,
        "cells": frame.size,
    }


def in_fresh_process(*arguments: object) -> str:
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def compare(rows: int, repeats: int) -> bool:
    runs: dict[str, list[dict[str, float]]] = {reader: [] for reader in READERS}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        # A child starts with its parent's peak memory, so the parent must stay small.
        in_fresh_process("--write", path, "--rows", rows)
        print(f"{rows:,} × 50, {path.stat().st_size / 1e6:.0f} MB, on {platform.platform()}")
        for _ in range(repeats):
            for reader in READERS:
                runs[reader].append(json.loads(in_fresh_process("--read", reader, path)))
    assert {run["cells"] for reader in READERS for run in runs[reader]} == {rows * 50}
    print(f"{f'best of {repeats}':<12}{READERS[0]:>17}{READERS[1]:>12}{'ratio':>8}")
    ratios = {}
    for figure in ("seconds", "CPU seconds", "peak MB"):
        theirs, ours = (min(run[figure] for run in runs[reader]) for reader in READERS)
        ratios[figure] = ours / theirs
        print(f"{figure:<12}{theirs:>17.2f}{ours:>12.2f}{ratios[figure]:>8.2f}")
    return max(ratios["seconds"], ratios["peak MB"]) <= TARGET


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.write:
        write_table(arguments.write, arguments.rows)
    elif arguments.read:
        print(json.dumps(measure(arguments.read[0], Path(arguments.read[1]))))
    elif not compare(arguments.rows, arguments.repeats):
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
