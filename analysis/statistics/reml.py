"""Fitting a linear mixed model by REML, and testing it with Satterthwaite's degrees of freedom.

The tests are those of lmerTest (Kuznetsova, Brockhoff and Christensen 2017).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special
from scipy.optimize import minimize

from analysis.statistics.cross_products import CrossProducts, RandomEffect, Response, Solution
from analysis.statistics.estimates import FTest

# Parameters move in rough standard errors, so these hold for any size of study.
_TOLERANCE = 1e-4
_STEP = 1e-4
_FLAT = 1e-6
_SINGULAR = 1e-2
_LOGIT_ROUNDS = 30
_LOGIT_TOLERANCE = 1e-3


@dataclass
class Fit:
    products: CrossProducts
    response: Response
    theta: np.ndarray
    steps: np.ndarray  # Each parameter's rough standard error.
    solution: Solution

    @property
    def singular(self) -> bool:
        """Whether a variance is estimated as zero, or a correlation as perfect."""
        diagonal = [row == column for each in self.products.random for row, column in zip(*each.triangle, strict=True)]
        return bool((np.abs(self.theta / self.steps) < _SINGULAR)[np.array(diagonal, bool)].any())

    @property
    def total_sd(self) -> float:
        """The SD of one observation about the fixed effects (Westfall, Kenny and Judd 2014)."""
        relative = 1.0
        theta = self.theta
        for effect in self.products.random:
            count = len(effect.triangle[0])
            factor = np.zeros((effect.columns.shape[1],) * 2)
            factor[effect.triangle] = theta[:count]
            theta = theta[count:]
            relative += ((effect.columns @ factor) ** 2).sum(axis=1).mean()
        return float(np.sqrt(relative * self.solution.variance))

    def estimate(self, weights: np.ndarray) -> tuple[float, float, float]:
        """A weighted sum of the coefficients, its standard error, and its degrees of freedom."""
        variance = weights @ self.solution.covariance @ weights
        shifts = self._covariance_shifts @ weights @ weights / variance
        df = 1 / (shifts @ shifts + 1 / self.products.df_residual)
        return float(weights @ self.solution.coefficients), float(np.sqrt(variance)), float(df)

    def test(self, contrasts: np.ndarray) -> FTest:
        """Whether all the rows' weighted sums are zero (Fai and Cornelius 1996)."""
        axes = np.linalg.eigh(contrasts @ self.solution.covariance @ contrasts.T)[1].T @ contrasts
        value, error, df = np.array([self.estimate(axis) for axis in axes]).T
        f = float(np.mean((value / error) ** 2))
        if np.ptp(df) < 1e-8:
            df_error = df.mean()
        elif df.min() <= 2:
            df_error = 2.0
        else:
            df_error = 2 + 1 / np.mean(1 / (df - 2))
        return FTest(f, float(len(axes)), float(df_error), float(special.fdtrc(len(axes), df_error, f)))

    @cached_property
    def _covariance_shifts(self) -> np.ndarray:
        """How the coefficients' covariance moves along each independent direction of doubt about theta."""
        if not len(self.theta):
            return np.empty((0, *self.solution.covariance.shape))
        nearby = [self.products.solve(self.theta + _STEP * step, self.response) for step in np.diag(self.steps)]
        hessian = np.array([near.gradient - self.solution.gradient for near in nearby]) * self.steps / _STEP
        slopes = np.array([near.covariance - self.solution.covariance for near in nearby]) / _STEP
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        curved = curvatures > _FLAT
        return np.tensordot((directions[:, curved] / np.sqrt(curvatures[curved])).T, slopes, 1)


def fit_linear(products: CrossProducts, y: np.ndarray, start: np.ndarray | None = None) -> Fit:
    """Raises LinAlgError if the model leaves no residual."""
    response = products.response(y)
    guess, steps = _first_guess(products, y)
    theta = guess if start is None else np.where(np.abs(start) < steps, steps, start)

    def criterion(position: np.ndarray) -> tuple[float, np.ndarray]:
        solution = products.solve(position * steps, response)
        return solution.deviance, solution.gradient * steps

    # The criterion is even in each column of the factor, so a variance of zero is an ordinary minimum, not a bound.
    if len(theta):
        options = {"gtol": _TOLERANCE, "ftol": 1e-15, "maxcor": 20, "maxfun": 500}
        theta = minimize(criterion, theta / steps, jac=True, method="L-BFGS-B", options=options).x * steps
    return Fit(products, response, theta, steps, products.solve(theta, response))


def fit_logistic(fixed: np.ndarray, random: Sequence[RandomEffect], y: np.ndarray) -> tuple[Fit, int]:
    """Logistic regression by marginal quasi-likelihood (Breslow and Clayton 1993), and the rounds it took.

    Each round is a weighted linear mixed model, so the test is the same as for any other outcome, and the means are
    proportions over all units. Weights that followed the random effects too would overfit units with few trials.
    Raises LinAlgError if it does not settle, as when some class has only one answer.
    """
    logits = np.full(len(y), special.logit(y.mean()))
    theta = None
    for rounds in range(1, _LOGIT_ROUNDS + 1):
        chance = special.expit(logits)
        weights = chance * (1 - chance)
        if weights.min() < 1e-6:
            break
        products = CrossProducts(fixed, random, weights)
        fit = fit_linear(products, logits + (y - chance) / weights, theta)
        theta = fit.theta
        change = fixed @ fit.solution.coefficients - logits
        logits += change
        if np.abs(change).max() < _LOGIT_TOLERANCE:
            return fit, rounds
    raise np.linalg.LinAlgError("The logistic model does not settle.")


def _first_guess(products: CrossProducts, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Theta from the spread of each effect's group means, and its rough standard errors."""
    weights = products.weights
    residuals = y - products.fixed @ np.linalg.lstsq(products.fixed, y, rcond=None)[0]
    floor = 1e-4 * np.mean(weights * residuals**2)
    moments = []
    for effect in products.random:
        for row, column in zip(*effect.triangle, strict=True):
            values = effect.columns[:, row]
            information = np.bincount(effect.groups, weights * values**2) + 1e-12
            means = np.bincount(effect.groups, weights * values * residuals) / information
            moments.append((information @ means**2 / len(means), information.mean(), len(means), row == column))
            if row == column:
                residuals = residuals - means[effect.groups] * values * (1 - 1 / (1 + information[effect.groups]))
    if not floor > 0:
        raise np.linalg.LinAlgError("The model leaves no residual.")
    squares, information, groups, diagonal = np.array(moments).reshape(-1, 4).T
    ratio = np.maximum(squares / max(np.mean(weights * residuals**2), floor), 1.3)
    return diagonal * np.sqrt((ratio - 1) / information), np.sqrt(ratio / information / groups) / 2
