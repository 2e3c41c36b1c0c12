"""Who holds which pictures, so that raters who arrive together are not all given the same ones."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from tracker.study.manifest import Manifest
from tracker.study.model.design import Design
from tracker.study.planning.orders import first_of_each
from tracker.study.rows import Stock


class Places:
    def __init__(self, manifest: Manifest, design: Design, stocks: Mapping[str, Stock]) -> None:
        self._index = {picture.name: at for at, picture in enumerate(manifest.pictures)}
        self._holders = np.zeros(len(self._index) + 1, np.int64)  # The last stands for no picture.
        self._held: dict[str, list[int]] = {}
        self._tables = [
            _Table(stock, size, self._index)
            for name, stock in stocks.items()
            if (size := design.table(name).per_participant) and size < len(stock.rest)
        ]

    def hold(self, person: str, pictures: Iterable[str]) -> None:
        """In place of whatever they held before."""
        self._holders[self._held.get(person, [])] -= 1
        self._held[person] = [self._index[name] for name in set(pictures) if name in self._index]
        self._holders[self._held[person]] += 1

    def retire(self, picture: str) -> None:
        """One that cannot be shown is never rated, and would otherwise be dealt to everybody."""
        if picture in self._index:
            self._holders[self._index[picture]] += 10**6

    def subsets(self, seed: int) -> dict[str, list[str]]:
        """For a new rater's plan: the least held rows of each table that is not shown whole."""
        return {table.stock.name: table.least_held(self._holders, seed) for table in self._tables}


class _Table:
    def __init__(self, stock: Stock, size: int, index: Mapping[str, int]) -> None:
        self.stock = stock
        self._size = size
        self._pictures = np.full((len(stock.rows), max(map(len, stock.pictures.values()))), len(index))
        classes = defaultdict(list)
        for row, names in stock.pictures.items():
            self._pictures[row, : len(names)] = [index[name] for name in names]
            classes[stock.classes[row]].append(row)
        self._classes = {name: np.array(rows) for name, rows in classes.items()}
        stock.labelled([])  # Builds its index now, and not while the first rater waits.

    def least_held(self, holders: np.ndarray, seed: int) -> list[str]:
        held = holders[self._pictures].sum(axis=1)
        rank = held + np.random.default_rng(seed).random(len(held))
        groups = {name: rows[np.argsort(rank[rows])] for name, rows in self._classes.items()}
        chosen = first_of_each(groups, self._size, lambda row: int(held[row]), random.Random(seed))
        return [self.stock.label(int(row)) for row in chosen]
