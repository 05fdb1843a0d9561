"""joblib and pickle files, compressed or not."""

from __future__ import annotations

import io
import pickle
import re
import struct
from typing import IO, Any

from .compression import decompressor_for
from .predictor import Refusal, SourceFile
from .releases import ReleaseGuard

_FROM_MAIN = re.compile(
    r"""['"]([\w.]+)['"] on <module '__main__'|'__main__' has no attribute '(\w+)'"""
)


def objects(source: SourceFile) -> list[Any]:
    """Everything in the file, which may hold several pickles one after another."""
    content = source.trusted_content()
    if decompressor := decompressor_for(content):
        content = decompressor.decompress(content)
        if not decompressor.eof:
            raise source.damaged()
    # joblib goes back to the start of a stream that it cannot peek into.
    stream = io.BufferedReader(io.BytesIO(content))
    with ReleaseGuard(source).loading(content):
        found = [_unpickle(stream, content, source)]
        while content.startswith(pickle.PROTO, stream.tell()):
            found.append(_unpickle(stream, content, source))
    return found


def _unpickle(stream: IO[bytes], content: bytes, source: SourceFile) -> Any:
    try:
        if b"joblib.numpy_pickle" not in content:
            return pickle.load(stream)
        import joblib

        return joblib.load(stream)
    except (EOFError, pickle.UnpicklingError, struct.error) as error:
        raise source.damaged() from error
    except Exception as error:
        if not content.endswith(pickle.STOP):
            raise source.damaged() from error
        if needed := _FROM_MAIN.search(str(error)):
            name = needed[1] or needed[2]
            raise Refusal(
                f'{source.path.name} needs "{name}" from the script or notebook that saved it '
                "(__main__), and the file holds only its name. Write a .py file that defines "
                f'"{name}", loads the model and has a predict(frame), and open that.'
            ) from error
        raise
