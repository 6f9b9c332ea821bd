"""Hands an Arrow array of strings to the engine as buffers, with no Python object for each string."""

from collections.abc import Iterable
from typing import Any

from tokend._native import ArrowStrings


def unwrap(texts: Any) -> Iterable[object] | ArrowStrings:
    """Takes whatever exports itself to Arrow, such as a column of pyarrow, pandas or Polars. Leaves the rest alone."""
    if not hasattr(texts, "__arrow_c_stream__") and not hasattr(texts, "__arrow_c_array__"):
        return texts  # type: ignore[no-any-return]
    try:
        import pyarrow as pa
    except ImportError:
        return list(texts)
    import numpy as np

    array = pa.chunked_array(texts if hasattr(texts, "__arrow_c_stream__") else [pa.array(texts)])
    if array.null_count or array.type not in (pa.string(), pa.large_string(), pa.string_view()):
        # Structs are items with several keys. For anything else the engine names the first bad item.
        return list(array.to_pylist())
    chunks = []
    for chunk in filter(len, array.cast(pa.large_string()).chunks):
        _, offsets, data = chunk.buffers()
        starts = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
        chunks.append((np.frombuffer(data or b"", np.uint8), starts))
    return ArrowStrings(chunks)
