"""The child's loop: load one model, then answer requests until the application goes."""

from __future__ import annotations

import importlib
import json
import traceback
from io import BufferedIOBase
from pathlib import Path
from typing import Any, Dict, List, Tuple

import numpy as np
import pandas as pd

from .networks import first_sums, layers_of, outline
from .parts import UnreadCompanion, model_among, saved_objects, variants_and_parts
from .predictor import (
    NO_ANSWER,
    InputDraft,
    LoadedPredictor,
    OtherRelease,
    Refusal,
    SourceFile,
    Traces,
    UntrustedContent,
    plain,
)
from .wire import Cells, receive, send

Reply = Tuple[Dict[str, Any], List[Cells]]

_ROUNDING = 1e-4


def serve(requests: BufferedIOBase, replies: BufferedIOBase) -> None:
    """Answer each request on the pipe, until that closes."""
    send(replies, {})
    server = _Server()
    while True:
        try:
            request, columns = receive(requests)
        except EOFError:
            return
        send(replies, *server.answer(request, columns))


class _Server:
    source: SourceFile
    variants: list[LoadedPredictor]
    saved: dict[str, Any]
    recurrent: Any = None

    def answer(self, request: dict[str, Any], columns: list[Cells]) -> Reply:
        try:
            if request["do"] == "load":
                return self._load(request), []
            if request["do"] == "respond":
                return self._respond(request)
            if request["do"] in ("transform", "inverse_transform"):
                step = getattr(self.saved[request["part"]], request["do"])
                return {}, [Cells(np.ravel(step(columns[0].array.reshape(-1, 1).copy())))]
            predictor = self.variants[request["variant"]]
            if request["do"] == "traces":
                return _traces(predictor), []
            wiring = predictor.wiring
            if wiring and request["do"] == "layers":
                return {}, [Cells(array) for layer in layers_of(wiring) for array in layer]
            frame = _frame(request, columns, predictor.inputs or [])
            if wiring and request["do"] == "first sums":
                return {}, [Cells(first_sums(wiring, frame))]
            if request["do"] == "front":
                return {}, [_numbers(predictor.front(frame))]
            if request["do"] == "predict":
                return {}, [_answers(predictor, frame)]
            return {}, [_probabilities(predictor, frame)]
        except BaseException as error:  # A model may raise anything, such as SystemExit.
            return self._failure(error), []

    def _load(self, request: dict[str, Any]) -> dict[str, Any]:
        first, *companions = request["files"]
        others = [each for f in companions for each in saved_objects(*self._read_companion(f))]
        name, content = self._read(first)
        own = [] if isinstance(content, LoadedPredictor) else saved_objects(name, content)
        model = content if isinstance(content, LoadedPredictor) else model_among(own, self.source)
        variants, parts = variants_and_parts(model, own, others, self.source)
        self.saved = {each.title: each.value for each in (*own, *others)}
        self.variants = [predictor for predictor, _ in variants]
        return {
            "variants": [_signature(*each) for each in variants],
            "parts": parts,
            "notices": self.source.notices,
        }

    def _respond(self, request: dict[str, Any]) -> Reply:
        """Run sequences through a recurrent network, which the first request loads."""
        from . import recurrent

        if self.recurrent is None:
            self.source = SourceFile(Path(request["path"]), request["trusted_fingerprint"])
            self.recurrent = recurrent.load(self.source)
        states, answers = recurrent.respond(self.recurrent, request["sequences"])
        return {"answers": answers}, [Cells(states)]

    def _read_companion(self, file: dict[str, Any]) -> tuple[str, Any]:
        """One that cannot be read may well be another model's, so it is only a doubt."""
        try:
            return self._read(file)
        except (UntrustedContent, OtherRelease, MemoryError):
            raise
        except Exception as error:
            if (getattr(error, "name", None) or "") in file["installable"]:
                raise
            return self.source.path.name, [UnreadCompanion(str(error))]

    def _read(self, file: dict[str, Any]) -> tuple[str, Any]:
        """The file's name, and its objects or its one `LoadedPredictor`."""
        self.source = source = SourceFile(Path(file["path"]), file["trusted_fingerprint"])
        if file["format"] == "json":
            return source.path.name, [json.loads(source.path.read_bytes())]
        module = importlib.import_module(f".from_{file['format']}", __package__)
        read = module.load if hasattr(module, "load") else module.objects
        return source.path.name, read(source)

    def _failure(self, error: BaseException) -> dict[str, Any]:
        kinds = {
            UntrustedContent: "changed",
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
            "file": self.source.path.name,
            "versions": self.source.versions,
        }


def _signature(predictor: LoadedPredictor, parts: list[int]) -> dict[str, Any]:
    """The fields of `trepan.models.signature.Signature`."""
    return {
        "description": predictor.description,
        "inputs": [each.described() for each in predictor.inputs or []] or None,
        "classes": [plain(value) for value in predictor.classes],
        "has_probabilities": predictor.probabilities is not None,
        "gives_number": predictor.gives_number,
        "unplaced_categories": predictor.unplaced_categories,
        "respells": predictor.respells,
        "encoded_later": list(predictor.encoded_later.items()),
        "outline": outline(predictor.wiring, predictor.description, len(predictor.inputs or [])),
        "variant": predictor.variant,
        "open_fact": predictor.open_fact,
        "front": parts,
    }


def _traces(predictor: LoadedPredictor) -> dict[str, Any]:
    try:
        traces = predictor.traces()
    except Exception:  # An odd estimator may keep them otherwise, and must still open.
        traceback.print_exc()
        traces = Traces()
    traces.thresholds = {at: sorted(set(cuts)) for at, cuts in traces.thresholds.items()}
    return vars(traces)


def _numbers(table: Any) -> Cells:
    if not hasattr(table, "toarray"):
        numbers = pd.DataFrame(table).apply(pd.to_numeric, errors="coerce")
        return Cells(numbers.to_numpy(np.float64))
    # Only XGBoost is given a sparse matrix, and it takes what that leaves out for empty cells.
    dense = table.toarray().astype(np.float64)
    return Cells(np.where(dense == 0, np.nan, dense))


def _probabilities(predictor: LoadedPredictor, frame: pd.DataFrame) -> Cells:
    assert predictor.probabilities is not None
    table = np.asarray(predictor.probabilities(frame), dtype=np.float64)
    expected = (len(frame), len(predictor.classes))
    if table.shape != expected or not (np.abs(table - 0.5) <= 0.5 + _ROUNDING).all():
        raise Refusal(
            "The model's scores are not a probability from 0 to 1 for each of its "
            f"{expected[1]} classes. Explain its own label instead."
        )
    return Cells(table.clip(0, 1))


def _frame(request: dict[str, Any], columns: list[Cells], inputs: list[InputDraft]) -> pd.DataFrame:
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


def _answers(predictor: LoadedPredictor, frame: pd.DataFrame) -> Cells:
    answers = _labels(predictor.predict(frame), len(frame))
    if predictor.gives_number and answers.values is not None:
        raise Refusal("The model should give numbers, and answers with text. Check its predict.")
    return answers


def _labels(answer: Any, n_rows: int) -> Cells:
    labels = np.asarray(answer)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise Refusal(
            f"The model was given {n_rows:,} rows and answered with the shape {labels.shape}, "
            "and a tree explains one output. Write a .py file whose predict(frame) returns one "
            "class or number for each row."
        )
    labels = labels.reshape(n_rows)
    numbered = labels.dtype.kind in "biuf"
    if labels.dtype.kind == "U":
        # Sorting fixed-width text is quicker than making a Python string of every cell.
        distinct, codes = np.unique(labels, return_inverse=True)
    else:
        codes, distinct = pd.factorize(labels.astype(np.float64) if numbered else labels)
    if (codes < 0).any():
        raise Refusal(NO_ANSWER)
    if numbered:
        return Cells(labels)
    values = [plain(value) for value in distinct]
    if any(isinstance(value, str) for value in values):
        return Cells(codes, [str(value) for value in values])
    return Cells(np.array(values)[codes])
