"""Reading rows of an HDF5 table. h5py's indexing works out their type each time, which is most of a small read."""

from functools import cache

import h5py
import numpy as np


@cache
def _hdf5_type(dtype: np.dtype) -> h5py.h5t.TypeID:
    return h5py.h5t.py_create(dtype, logical=True)


def has_type(dataset: h5py.Dataset, dtype: np.dtype) -> bool:
    return dataset.id.get_type() == _hdf5_type(dtype) or dataset.dtype == dtype


def read_rows(rows: h5py.Dataset | np.ndarray, dtype: np.dtype, start: int, stop: int) -> np.ndarray:
    """With at least the columns of `dtype`."""
    if isinstance(rows, np.ndarray):
        return rows[start:stop]
    read = np.empty(stop - start, dtype)
    if len(read):
        space = rows.id.get_space()
        space.select_hyperslab((start,), read.shape)
        rows.id.read(h5py.h5s.create_simple(read.shape), space, read, _hdf5_type(dtype))
    return read
