"""skops files."""

from __future__ import annotations

import io
import re
import zipfile

from .bundles import predictor_for
from .predictor import Changed, Predictor, Source

_WRITER = re.compile(rb'"_sklearn_version": \{[^{}]*?"content": "\\"([\w.]+)\\""')


def load(source: Source) -> Predictor:
    import skops.io

    trusted = source.trusted_fingerprint is not None
    content = source.trusted_content() if trusted else source.path.read_bytes()
    # Asked again here, since the file may have been replaced, or this skops may know other types.
    unknown = skops.io.get_untrusted_types(data=content)
    if unknown and not trusted:
        raise Changed(
            f"{source.path.name} holds types that can run code ({', '.join(unknown)}), so none "
            "of it was run. Open it again, and trust it only if you trust whoever made it."
        )
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if writer := _WRITER.search(archive.read("schema.json")):
            source.note_writer(writer[1].decode())
    return predictor_for(skops.io.loads(content, trusted=unknown), source)
