"""The smallest type on a 16:9 slide of each table's default tree, with its caption and key.

Run with: python3 dev.py python benchmarks/slide_type.py FOLDER

FOLDER holds CSV files whose label is the column "class". The model is the network that Trepan
trains. With --keep, each tree and its slide are saved there, and a saved tree is not grown again.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from trepan import Study, open_project
from trepan.study.presentation import PageSize, PictureOptions, Presentation
from trepan_gui.app.system import start_qt
from trepan_gui.canvas.pictures import PicturePage

SLIDE = Presentation(picture=PictureOptions(page=PageSize.SLIDE))


def grown(table: Path, method: str, keep: Path | None) -> Study:
    project = keep / f"{table.stem}-{method}.trepan" if keep else None
    if project and project.exists():
        study = open_project(project)
    else:
        study = Study(None, table, label="class", method=method).grow()
        if project:
            study.save(project)
    if project:
        study.save(project.with_suffix(".png"), page="slide")
    return study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", default="recommended")
    parser.add_argument("--keep", type=Path, help="a folder for the projects and the slides")
    arguments = parser.parse_args()
    start_qt(screen=False)
    print("| Table | Conditions | Leaves | Weak | Smallest type, pt |\n|---|---|---|---|---|")
    for table in sorted(arguments.folder.glob("*.csv")):
        result = replace(grown(table, arguments.method, arguments.keep).result, presentation=SLIDE)
        rows, size = result.rules.rows, PicturePage(result).smallest_type
        weak = sum(row.weak for row in rows)
        print(
            f"| {table.stem} | {result.tree.size} | {len(rows)} | {weak} | {size:.1f} |", flush=True
        )


if __name__ == "__main__":
    main()
