"""Finding the model's own file in an MLflow folder."""

import json
import os
from pathlib import Path

from trepan.errors import TrepanError
from trepan.wording import quoted

# For each flavour, the key of MLmodel that names its file.
_FILE_KEYS = {
    "sklearn": "pickled_model",
    **dict.fromkeys(["xgboost", "lightgbm", "catboost", "onnx"], "data"),
}


def read_folder(folder: Path) -> tuple[Path, tuple[tuple[str, str], ...]]:
    """The model's file, and the name and type of each column in its signature.

    The folder only points at the file, which is then recognised and trusted like any other.
    """
    import yaml

    try:
        description = yaml.safe_load((folder / "MLmodel").read_bytes())
        flavours = dict(description["flavors"])
        files = [
            folder / flavours[name][key] for name, key in _FILE_KEYS.items() if name in flavours
        ]
        inputs = json.loads((description.get("signature") or {}).get("inputs") or "[]")
        columns = tuple(
            (str(each["name"]), each["type"])
            for each in inputs
            if "name" in each and each["type"] != "tensor"
        )
    except FileNotFoundError as error:
        raise TrepanError(
            f"{folder.name} is a folder with no MLmodel file, so it is not an MLflow model. "
            "Choose the model's file, or the folder that holds MLmodel."
        ) from error
    except (OSError, yaml.YAMLError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise TrepanError(
            f"The MLmodel file in {folder.name} is damaged or names no model. Copy the folder "
            "again, or choose the model's own file inside it.",
            repr(error),
        ) from error
    if not files:
        raise TrepanError(
            f"{folder.name} is an MLflow model of the flavour {quoted(flavours)}, which is not "
            "built in. Write a .py file whose predict(frame) loads it with mlflow.pyfunc, and "
            "open that under a Python that has MLflow."
        )
    # By its name first: on Windows, resolving the name of a share would reach the network.
    named_inside = Path(os.path.abspath(files[0])).is_relative_to(os.path.abspath(folder))  # noqa: PTH100
    if not (named_inside and files[0].resolve().is_relative_to(folder.resolve())):
        raise TrepanError(
            f"The MLmodel file in {folder.name} points at a file outside its folder. "
            "Choose the model's own file instead."
        )
    return files[0], columns
