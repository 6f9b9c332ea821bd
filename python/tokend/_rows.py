"""Pads rows of different lengths, and turns them into lists or tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Rows:
    """Row `i` is `values[starts[i] : starts[i + 1]]`."""

    values: NDArray[Any]
    starts: NDArray[np.int64]

    @classmethod
    def of(cls, lists: Sequence[Sequence[int]]) -> Rows:
        return cls(np.fromiter(chain.from_iterable(lists), np.int64), np.cumsum([0, *map(len, lists)]))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def ones(self) -> Rows:
        return Rows(np.ones_like(self.values), self.starts)

    def padded(self, width: int, filler: int, side: str) -> Rows:
        """A row that is longer than `width` stays as it is."""
        missing = np.maximum(width - self.lengths, 0)
        added = np.concatenate(([0], np.cumsum(missing)))
        shifts = added[1:] if side == "left" else added[:-1]
        values = np.full((len(self.values) + added[-1], *self.values.shape[1:]), filler, np.int64)
        values[np.arange(len(self.values)) + np.repeat(shifts, self.lengths)] = self.values
        return Rows(values, self.starts + added)

    def to_lists(self) -> list[Any]:
        values = self.values.tolist() if self.values.ndim == 1 else list(map(tuple, self.values.tolist()))
        return [values[start:end] for start, end in pairwise(self.starts.tolist())]

    def convert(self, tensor_type: str | None) -> Any:
        if tensor_type is None:
            return self.to_lists()
        lengths = self.lengths
        width = lengths.max(initial=0)
        if (lengths != width).any():
            raise ValueError("a tensor needs rows of one length; give `padding=True`, and perhaps `truncation=True`")
        matrix = self.values.reshape(len(lengths), width, *self.values.shape[1:])
        return to_tensor(matrix.astype(np.int64, copy=False), tensor_type)


def to_tensor(values: Any, tensor_type: str) -> Any:
    if tensor_type == "np":
        return np.asarray(values)
    if tensor_type != "pt":
        raise ValueError(f"`return_tensors` is 'np', 'pt' or None, not {tensor_type!r}")
    import torch

    return torch.as_tensor(values)
