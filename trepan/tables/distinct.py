"""A column as its different texts, so that each is looked at once."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Mask = NDArray[np.bool_]

_BLANKS = " \t\n\r\v\f\0\x1a\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Distinct:
    as_written: pa.Array
    texts: pa.Array
    codes: NDArray[np.int32]
    marked: Mask
    filled: Mask

    @staticmethod
    def of(cells: pa.ChunkedArray, marks: tuple[str, ...]) -> "Distinct":
        encoded = pc.dictionary_encode(cells, null_encoding="encode")
        codes = np.concatenate([chunk.indices.to_numpy() for chunk in encoded.chunks])
        as_written = encoded.chunks[-1].dictionary
        texts = pc.utf8_trim(as_written.fill_null(""), _BLANKS)
        if not pc.all(pc.string_is_ascii(texts)).as_py():
            # macOS stores an accent apart from its letter, and the two spellings look the same.
            texts = pa.array([unicodedata.normalize("NFC", text) for text in texts.to_pylist()])
        marked = mask(pc.is_in(texts, pa.array(marks, pa.string())))
        filled = ~marked & mask(pc.not_equal(texts, ""))
        return Distinct(as_written, texts, codes, marked, filled)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.codes, minlength=len(self.texts))

    def cells(self, which: Mask) -> int:
        return int(self.counts[which].sum())

    def kept(self, which: Mask) -> pa.Array:
        return pc.if_else(pa.array(which), self.texts, None)


def mask(found: pa.Array) -> Mask:
    return np.asarray(found.to_numpy(zero_copy_only=False), bool)
