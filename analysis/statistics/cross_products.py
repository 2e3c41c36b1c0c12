"""A mixed model's cross-products, laid out so that its REML criterion and gradient are quick to evaluate.

The notation is lme4's (Bates et al. 2015): `theta` fills the relative covariance factor of the random effects.
The effects of one unit, such as pictures, fall into small independent blocks, which are eliminated together.
Only the remaining columns need a dense matrix.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

MAX_CELLS = 50_000_000  # Of the largest matrix. A fit holds about ten of that size.


class TooLarge(Exception):
    """The model would not fit in an ordinary computer's memory."""


class RandomEffect(NamedTuple):
    """`(0 + columns | groups)`. Groups are numbered from 0, and several columns may correlate."""

    groups: np.ndarray
    columns: np.ndarray

    @property
    def size(self) -> int:
        return (int(self.groups.max()) + 1) * self.columns.shape[1]

    @property
    def triangle(self) -> tuple[np.ndarray, np.ndarray]:
        """The row and column of each of its parameters in the covariance factor."""
        return np.tril_indices(self.columns.shape[1])


class Solution(NamedTuple):
    deviance: float
    gradient: np.ndarray
    variance: float  # Of the residuals.
    coefficients: np.ndarray
    covariance: np.ndarray  # Of the coefficients.


class Response(NamedTuple):
    """The cross-products with one outcome as their last column."""

    between: np.ndarray
    dense: np.ndarray


class CrossProducts:
    """Everything that does not depend on the outcome, so that one set serves many."""

    def __init__(self, fixed: np.ndarray, random: Sequence[RandomEffect], weights: np.ndarray | None = None) -> None:
        self.fixed = fixed
        self.random = random
        self.weights = np.ones(len(fixed)) if weights is None else weights
        self.df_residual = fixed.shape[0] - fixed.shape[1]
        places, bins, width = _layout(random, fixed.shape[1])
        self._blocked = bins * width
        size = max([self._blocked, *(int(place.max()) + 1 for place in places)]) + fixed.shape[1]
        if size * (size - self._blocked) > MAX_CELLS:
            raise TooLarge
        matrix = _model_matrix(fixed, random, places, size)
        self._weighted = sparse.csr_array(matrix.T.multiply(self.weights))
        products = self._weighted @ matrix
        inner = products[: self._blocked, : self._blocked].tocoo()
        self._blocks = np.zeros((bins, width, width))
        self._blocks[inner.row // width, inner.row % width, inner.col % width] = inner.data
        self._outer = products[:, self._blocked :].toarray()

        row, column, parameter = _factor_entries(random, places)
        first = row < self._blocked
        self._block_entries = (row[first] // width, row[first] % width, column[first] % width)
        self._block_parameters = parameter[first]
        self._rows = row[~first] - self._blocked
        self._columns = column[~first] - self._blocked
        self._parameters = parameter[~first]
        # The dense factor holds, for now, indices into theta followed by a 1 for the fixed effects.
        dense = size - self._blocked
        ones = np.arange(dense - fixed.shape[1], dense)
        indices = np.r_[self._parameters, np.full(len(ones), -1)]
        entries = (np.r_[self._rows, ones], np.r_[self._columns, ones])
        self._factor = sparse.csr_array((indices.astype(float), entries), shape=(dense, dense))
        self._transposed = sparse.csr_array(self._factor.T)
        self._fillings = [(part, part.data.astype(int)) for part in (self._factor, self._transposed)]

    def response(self, y: np.ndarray) -> Response:
        whole = np.column_stack([self._outer, self._weighted @ y])
        last = np.r_[whole[self._blocked :, -1], self.weights @ y**2]
        between = whole[: self._blocked].reshape(*self._blocks.shape[:2], len(last))
        return Response(between, np.vstack([whole[self._blocked :], last]))

    def solve(self, theta: np.ndarray, response: Response) -> Solution:
        """The profiled REML criterion, less its constant. Raises LinAlgError where rounding leaves no solution."""
        count = self.fixed.shape[1]
        width = len(response.dense)
        factor = np.zeros_like(self._blocks)
        factor[self._block_entries] = theta[self._block_parameters]
        scaled = self._blocks @ factor
        inner = factor.mT @ scaled + np.eye(factor.shape[1])
        inner_inverse = np.linalg.inv(inner)
        solved = (inner_inverse @ factor.mT) @ response.between
        explained = (factor @ solved).reshape(-1, width)
        rest = response.dense - response.between.reshape(-1, width).T @ explained

        for part, indices in self._fillings:
            part.data = np.append(theta, 1.0)[indices]
        half = self._transposed @ rest[:-1]
        system = self._transposed @ half[:, :-1].T
        penalised = np.arange(width - 1 - count)
        system[penalised, penalised] += 1
        inverse, log_determinant = _invert(system)
        spherical = inverse @ half[:, -1]
        squares = rest[-1, -1] - spherical @ half[:, -1]
        if not squares > 0:
            raise np.linalg.LinAlgError("The model leaves no residual.")
        variance = squares / self.df_residual
        deviance = np.linalg.slogdet(inner)[1].sum() + log_determinant + self.df_residual * np.log(squares)

        residual = np.append(-(self._factor @ spherical), 1.0)  # The columns' weights in the residual.
        dense_slope = np.einsum("ij,ij->i", half.T[self._rows], inverse[self._columns])
        dense_slope -= (rest @ residual)[self._rows] * spherical[self._columns] / variance
        pull = np.outer(residual, residual / variance)  # The criterion's derivative by `rest`.
        pull[:-1, :-1] += self._factor @ (self._factor @ inverse).T
        pulled = (solved.reshape(-1, width) @ pull).reshape(solved.shape)
        block_slope = scaled @ (inner_inverse + solved @ pulled.mT) - response.between @ pulled.mT
        gradient = np.bincount(
            np.r_[self._parameters, self._block_parameters],
            2 * np.r_[dense_slope, block_slope[self._block_entries]],
            len(theta),
        )
        covariance = variance * inverse[-count:, -count:]
        return Solution(float(deviance), gradient, float(variance), spherical[-count:], covariance)


def _invert(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """The inverse and the log determinant of a positive definite matrix."""
    lower, failed = lapack.dpotrf(matrix, lower=True)
    if failed:
        raise np.linalg.LinAlgError("The model's equations are singular.")
    triangle = lapack.dpotri(lower, lower=True)[0]
    inverse = triangle + triangle.T
    np.fill_diagonal(inverse, triangle.diagonal())
    return inverse, 2 * float(np.log(lower.diagonal()).sum())


def _layout(random: Sequence[RandomEffect], fixed_count: int) -> tuple[list[np.ndarray], int, int]:
    """Where each effect's columns go, with the number and width of the bins that hold the blocks."""
    if not random:
        return [], 0, 1

    def cost(owners: list[np.ndarray | None]) -> float:
        dense = fixed_count + sum(effect.size for effect, owner in zip(random, owners, strict=True) if owner is None)
        sizes = np.bincount(np.concatenate([owner for owner in owners if owner is not None]))
        return float(sizes.sum()) * (dense + sizes.max()) ** 2 + float(dense) ** 3

    owners = min(([_owners(effect, outer.groups) for effect in random] for outer in random), key=cost)
    blocks = np.concatenate([owner for owner in owners if owner is not None])
    sizes = np.bincount(blocks)
    width = int(sizes.max())
    starts = np.empty(len(sizes), int)
    end = 0
    for block in np.argsort(-sizes, kind="stable"):
        if end % width + sizes[block] > width:
            end += -end % width
        starts[block] = end
        end += sizes[block]
    order = np.argsort(blocks, kind="stable")
    blocked: np.ndarray = np.empty(len(blocks), int)
    blocked[order] = np.arange(len(blocks)) + np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    bins = -(-int(end) // width)
    dense_start = bins * width
    places = []
    for effect, owner in zip(random, owners, strict=True):
        if owner is None:
            places.append(dense_start + np.arange(effect.size))
            dense_start += effect.size
        else:
            places.append(blocked[: effect.size])
            blocked = blocked[effect.size :]
    return places, bins, width


def _owners(effect: RandomEffect, outer: np.ndarray) -> np.ndarray | None:
    """The outer group of each of the effect's columns. None unless its groups nest in the outer ones."""
    owner = np.zeros(effect.groups.max() + 1, int)
    owner[effect.groups] = outer
    return np.repeat(owner, effect.columns.shape[1]) if (owner[effect.groups] == outer).all() else None


def _model_matrix(
    fixed: np.ndarray, random: Sequence[RandomEffect], places: list[np.ndarray], size: int
) -> sparse.csr_array:
    values = np.hstack([*(effect.columns for effect in random), fixed])
    columns = [
        place.reshape(-1, effect.columns.shape[1])[effect.groups] for effect, place in zip(random, places, strict=True)
    ]
    columns.append(np.broadcast_to(np.arange(size - fixed.shape[1], size), fixed.shape))
    starts = np.arange(len(fixed) + 1) * values.shape[1]
    return sparse.csr_array((values.ravel(), np.hstack(columns).ravel(), starts), shape=(len(fixed), size))


def _factor_entries(random: Sequence[RandomEffect], places: list[np.ndarray]) -> np.ndarray:
    """The rows, columns and parameters of the covariance factor's entries."""
    entries: list[np.ndarray] = [np.empty((3, 0), int)]
    parameter = 0
    for effect, place in zip(random, places, strict=True):
        own = place.reshape(-1, effect.columns.shape[1])
        for row, column in zip(*effect.triangle, strict=True):
            entries.append(np.stack([own[:, row], own[:, column], np.full(len(own), parameter)]))
            parameter += 1
    return np.hstack(entries)
