"""Slow steps remembered by what went into them, so that a changed setting redoes only what it touches."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, is_dataclass
from functools import cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import ConfigDict, TypeAdapter

Value = TypeVar("Value")


@dataclass
class Memo:
    """Values are kept as JSON, so opening somebody else's study runs no code of theirs."""

    earlier: dict[str, str] = field(default_factory=dict)
    used: dict[str, str] = field(default_factory=dict)

    def call(self, kind: Any, function: Callable[..., Value], *arguments: object) -> Value:
        """`function` must depend on nothing but its arguments. `kind` is the type of its value."""
        digest = hashlib.sha256(function.__qualname__.encode())
        _feed(digest.update, arguments)
        key = digest.hexdigest()[:32]
        text = self.used.get(key) or self.earlier.get(key) or _adapter(kind).dump_json(function(*arguments)).decode()
        self.used[key] = text
        return _adapter(kind).validate_json(text)


@cache
def _adapter(kind: Any) -> TypeAdapter:
    return TypeAdapter(kind, config=ConfigDict(ser_json_inf_nan="constants"))


def _feed(update: Callable[[Any], None], value: object) -> None:
    if isinstance(value, np.ndarray) and value.dtype != object:
        update(f"{value.dtype.str}{value.shape}".encode())
        update(value.tobytes())
    elif isinstance(value, pd.DataFrame):
        _feed(update, list(value.items()))
    elif isinstance(value, pd.Series | pd.Index):
        classes = value.dtype.categories.tolist() if isinstance(value.dtype, pd.CategoricalDtype) else str(value.dtype)
        _feed(update, (classes, pd.util.hash_pandas_object(value, index=False).to_numpy()))
    elif is_dataclass(value):
        _feed(update, list(vars(value).items()))
    elif isinstance(value, list | tuple | np.ndarray):
        update(b"[")
        for each in value:
            _feed(update, each)
        update(b"]")
    else:
        update(f"{value!a},".encode())
