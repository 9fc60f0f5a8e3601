"""Tensors or files by name, known by their content."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TypeVar

import numpy as np

from playground.core.graph import Array

T = TypeVar("T", bytes, Array)


class Bundle(Mapping[str, T]):
    """It is hashed and stored once, however many documents hold it."""

    def __init__(self, items: Mapping[str, T] | None = None, key: str = "") -> None:
        """Give the `key` only if it is known to be theirs."""
        self._items: dict[str, T] = dict(items or {})
        if key:
            self.key = key

    @staticmethod
    def of(items: Mapping[str, T]) -> "Bundle[T]":
        return items if isinstance(items, Bundle) else Bundle(items)

    @cached_property
    def key(self) -> str:
        """Empty for an empty bundle."""
        digest = hashlib.sha256()
        for name, item in sorted(self._items.items()):
            if isinstance(item, bytes):
                digest.update(f"{name!a} {len(item)}".encode())
                digest.update(item)
            else:
                digest.update(f"{name!a} {item.dtype} {item.shape}".encode())
                digest.update(np.ascontiguousarray(item).data)
        return digest.hexdigest() if self._items else ""

    def __getitem__(self, name: str) -> T:
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and self.key == Bundle.of(other).key

    def __hash__(self) -> int:
        return hash(self.key)
