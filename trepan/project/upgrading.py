"""Brings the `project.json` of an earlier version up to the present one."""

from trepan.project.fields import Data


def upgraded(data: Data, version: int) -> Data:
    """What is damaged is left as it is, for the reader to refuse."""
    presentation = data.get("presentation")
    if version == 1 and isinstance(presentation, dict):
        charts = presentation.get("charts")
        if isinstance(charts, list):
            charts = [{"listing": None} | c if isinstance(c, dict) else c for c in charts]
            return data | {"presentation": presentation | {"charts": charts}}
    return data
