"""joblib and pickle files, compressed or not."""

from __future__ import annotations

import io
import pickle
import re
import struct
from typing import Any

from .bundles import predictor_for
from .compression import decompressor_for
from .predictor import Predictor, Refusal, Source

# The key, a few opcodes, then its value. It is read from the bytes since loading may fail.
_WRITER = re.compile(
    rb"_sklearn_version.{1,16}?(\d+\.\d+(?:\.\d+)?(?:\.?(?:dev|post|rc)\d+)?)", re.S
)
_FROM_MAIN = re.compile(
    r"""['"]([\w.]+)['"] on <module '__main__'|'__main__' has no attribute '(\w+)'"""
)


def load(source: Source) -> Predictor:
    content = source.trusted_content()
    if decompressor := decompressor_for(content):
        content = decompressor.decompress(content)
        if not decompressor.eof:
            raise source.cut()
    if writer := _WRITER.search(content):
        source.note_writer(writer[1].decode())
    return predictor_for(_unpickle(content, source), source)


def _unpickle(content: bytes, source: Source) -> Any:
    try:
        if b"joblib.numpy_pickle" not in content:
            return pickle.loads(content)
        import joblib

        return joblib.load(io.BytesIO(content))
    except (EOFError, pickle.UnpicklingError, struct.error) as error:
        raise source.cut() from error
    except Exception as error:
        if not content.endswith(pickle.STOP):
            raise source.cut() from error
        if needed := _FROM_MAIN.search(str(error)):
            name = needed[1] or needed[2]
            raise Refusal(
                f'{source.path.name} needs "{name}" from the script or notebook that saved it '
                "(__main__), and the file holds only its name. Write a .py file that defines "
                f'"{name}", loads the model and has a predict(frame), and open that.'
            ) from error
        raise
