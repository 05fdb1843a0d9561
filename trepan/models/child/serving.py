"""The child's loop: load one model, then answer requests until the application goes."""

from __future__ import annotations

import importlib
import traceback
from io import BufferedIOBase
from pathlib import Path
from typing import Any, Dict, List, Tuple

import numpy as np
import pandas as pd

from .bundles import predictor_for
from .networks import outline
from .predictor import NO_CLASS, Changed, Input, OtherRelease, Predictor, Refusal, Source, plain
from .wire import Cells, receive, send

Reply = Tuple[Dict[str, Any], List[Cells]]

_ROUNDING = 1e-4


def serve(requests: BufferedIOBase, replies: BufferedIOBase) -> None:
    send(replies, {})
    server = _Server()
    while True:
        try:
            request, columns = receive(requests)
        except EOFError:
            return
        send(replies, *server.answer(request, columns))


class _Server:
    source: Source
    predictor: Predictor

    def answer(self, request: dict[str, Any], columns: list[Cells]) -> Reply:
        try:
            if request["do"] == "load":
                return self._load(request), []
            wiring = self.predictor.wiring
            if wiring and request["do"] == "layers":
                return {}, [Cells(array) for layer in wiring.layers() for array in layer]
            frame = _frame(request, columns, self.predictor.inputs or [])
            if wiring and request["do"] == "first sums":
                return {}, [Cells(wiring.first_sums(frame))]
            if request["do"] == "predict":
                return {}, [_labels(self.predictor.predict(frame), len(frame))]
            return {}, [self._probabilities(frame)]
        except (Exception, SystemExit) as error:
            return self._failure(error), []

    def _load(self, request: dict[str, Any]) -> dict[str, Any]:
        self.source = Source(Path(request["path"]), request["trusted_fingerprint"])
        module = importlib.import_module(f".from_{request['format']}", __package__)
        if hasattr(module, "load"):
            predictor = module.load(self.source)
        else:
            predictor = predictor_for(module.objects(self.source)[0], self.source)
        self.predictor = predictor
        return {
            "description": predictor.description,
            "inputs": predictor.inputs and [each.described() for each in predictor.inputs],
            "classes": [plain(value) for value in predictor.classes],
            "has_probabilities": predictor.probabilities is not None,
            "unplaced_categories": predictor.unplaced_categories,
            "respells": predictor.respells,
            "encoded_later": predictor.encoded_later,
            "outline": outline(
                predictor.wiring, predictor.description, len(predictor.inputs or [])
            ),
            "notices": self.source.notices,
            "versions": self.source.versions,
        }

    def _probabilities(self, frame: pd.DataFrame) -> Cells:
        assert self.predictor.probabilities is not None
        table = np.asarray(self.predictor.probabilities(frame), dtype=np.float64)
        expected = (len(frame), len(self.predictor.classes))
        if table.shape != expected or not (np.abs(table - 0.5) <= 0.5 + _ROUNDING).all():
            raise Refusal(
                "The model's scores are not a probability from 0 to 1 for each of its "
                f"{expected[1]} classes. Explain its own label instead."
            )
        return Cells(table.clip(0, 1))

    def _failure(self, error: BaseException) -> dict[str, Any]:
        kinds = {
            Changed: "changed",
            OtherRelease: "release",
            Refusal: "refusal",
            MemoryError: "memory",
            ModuleNotFoundError: "absent package",
        }
        first_line = str(error).strip().partition("\n")[0]
        return {
            "failure": next((kinds[kind] for kind in kinds if isinstance(error, kind)), "error"),
            "message": str(error) if isinstance(error, Refusal) else first_line[:300],
            "type": type(error).__name__,
            "package": getattr(error, "name", None),
            "details": traceback.format_exc(),
            "versions": self.source.versions,
        }


def _frame(request: dict[str, Any], columns: list[Cells], inputs: list[Input]) -> pd.DataFrame:
    decoded = dict(enumerate(map(_column, request["takes"], columns)))
    decoded.update((at, each.restored(decoded[at])) for at, each in enumerate(inputs))
    frame = pd.DataFrame(decoded, copy=False)
    if request["names"]:
        frame.columns = request["names"]
    return frame


def _column(takes: str, cells: Cells) -> Any:
    if cells.values is None:
        return cells.array
    if takes == "category":
        return pd.Categorical.from_codes(cells.array, pd.Index(cells.values))
    # Left to itself, pandas 3 would turn an object column into its string type.
    return pd.Series(cells.decoded(), dtype=object, copy=False)


def _labels(answer: Any, n_rows: int) -> Cells:
    labels = np.asarray(answer)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise Refusal(
            f"The model was given {n_rows:,} rows and answered with the shape {labels.shape}, "
            "not with one class for each row. Write a .py file whose predict(frame) returns "
            "one class for each row."
        )
    labels = labels.reshape(n_rows)
    numbered = labels.dtype.kind in "biuf"
    if labels.dtype.kind == "U":
        # Sorting fixed-width text is quicker than making a Python string of every cell.
        distinct, codes = np.unique(labels, return_inverse=True)
    else:
        codes, distinct = pd.factorize(labels.astype(np.float64) if numbered else labels)
    if (codes < 0).any():
        raise Refusal(NO_CLASS)
    if numbered:
        return Cells(labels)
    values = [plain(value) for value in distinct]
    if any(isinstance(value, str) for value in values):
        return Cells(codes, [str(value) for value in values])
    return Cells(np.array(values)[codes])
