"""A .py file with `predict(frame)`, and perhaps `COLUMNS`, `CLASSES` and `predict_proba(frame)`.

`GIVES_NUMBER = True` says that the answers are amounts, which a few whole numbers do not show.
"""

from __future__ import annotations

import os
import sys
import types
from typing import Any

from .predictor import InputDraft, LoadedPredictor, Refusal, SourceFile, per_class
from .releases import ReleaseGuard


def load(source: SourceFile) -> LoadedPredictor:
    """Run the script, and return the predictor that it defines."""
    # A script may load its pickles at once, or at the first question.
    watching = ReleaseGuard(source).watching
    with watching():
        script = run_script(source)
    name = source.path.name
    if not callable(script.get("predict")):
        raise Refusal(
            f"{name} has no function named predict. Add predict(frame), which takes a DataFrame "
            "and returns one class or number for each row."
        )
    predict = watching()(script["predict"])
    predictor = LoadedPredictor("Python script", None, predict, list(script.get("CLASSES", [])))
    predictor.gives_number = bool(script.get("GIVES_NUMBER")) and not predictor.classes
    if "COLUMNS" in script:
        predictor.inputs = [InputDraft(str(column)) for column in script["COLUMNS"]]
    if "predict_proba" in script and predictor.classes:
        predictor.probabilities = watching()(
            lambda frame: per_class(script["predict_proba"](frame))
        )
    elif "predict_proba" in script:
        source.notices.append(
            f"{name} has predict_proba and no CLASSES, so its probabilities are not used. "
            "List the classes in CLASSES, in the order of the probabilities."
        )
    return predictor


def run_script(source: SourceFile) -> dict[str, Any]:
    """Run a trusted .py file, and return what it defines."""
    code = compile(source.trusted_content(), source.path, "exec", dont_inherit=True)
    module = types.ModuleType("_model_script")
    module.__file__ = str(source.path)
    # A pickle made in a notebook looks for its functions in __main__, so the script stands in for
    # that. It keeps another name, or its own `if __name__ == "__main__"` block would run.
    sys.modules["__main__"] = sys.modules[module.__name__] = module
    # Its author expects to find the weights and the modules that lie beside it.
    os.chdir(source.path.parent)
    sys.path.insert(0, str(source.path.parent))
    exec(code, vars(module))
    return vars(module)
