"""One test for every design: a mixed model whose random effects are read from the data."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
from scipy import special
from threadpoolctl import ThreadpoolController

from analysis.statistics.anova import ALPHA
from analysis.statistics.cross_products import CrossProducts, TooLarge
from analysis.statistics.design import ModelDesign, Untestable, read_design, read_units, read_variable
from analysis.statistics.estimates import MixedTest, NoTest, Outcome, RandomTerm
from analysis.statistics.marginal import Margins
from analysis.statistics.r_script import r_formula, r_lines
from analysis.statistics.reml import Fit, fit_linear, fit_logistic
from analysis.statistics.scales import SCALES, choose_scale, possible_scales

_MIN_RARER_ANSWERS = 5
_MAX_CORRELATED_CLASSES = 5


def compare(
    table: pd.DataFrame, outcomes: Sequence[Outcome], term: Sequence[str], covariates: Sequence[str] = ()
) -> dict[str, MixedTest | NoTest]:
    """Test each outcome by a term: one column, two for their interaction, or none for the mean against chance.

    The table has a row for each observation, and whichever columns of `design.UNITS` apply. Numeric columns are
    continuous, and all others are classes. A row that lacks a value is left out of the models that need it.
    """
    units = read_units(table)
    columns = {*term, *covariates, *(name for outcome in outcomes for name in outcome.covariates)}
    variables = {name: read_variable(table[name]) for name in columns}
    models: dict[tuple, _Model] = {}
    results: dict[str, MixedTest | NoTest] = {}
    # The matrices are small, and more threads only wait for each other.
    with _libraries().limit(limits=1, user_api="blas"):
        for outcome in outcomes:
            values = table[outcome.column].to_numpy(float, na_value=np.nan)
            known = np.isfinite(values)
            held = [name for name in (*covariates, *outcome.covariates) if name not in (*term, outcome.column)]
            key = (known.tobytes(), outcome.per, *held)
            try:
                if outcome.column in term:
                    raise Untestable("it is the very thing compared by")
                if not known.any():
                    raise Untestable("it has no values")
                if key not in models:
                    chosen = [{name: variables[name] for name in names} for names in (term, held)]
                    models[key] = _Model(read_design(chosen[0], chosen[1], units, known, outcome.per == "picture"))
                results[outcome.column] = models[key].test(outcome, values)
            except Untestable as error:
                results[outcome.column] = NoTest(error.reason)
            except TooLarge:
                results[outcome.column] = NoTest("the study has too many of both participants and pictures for a model")
            except np.linalg.LinAlgError:
                results[outcome.column] = NoTest("the model fits it exactly, and leaves no chance variation to test by")
    return results


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


class _Model:
    """A design with its cross-products, which all the outcomes on the same rows share."""

    def __init__(self, design: ModelDesign) -> None:
        self.design = design
        self._products: dict[tuple[RandomTerm, ...], CrossProducts] = {}

    def test(self, outcome: Outcome, values: np.ndarray) -> MixedTest:
        design = self.design
        y = values[design.rows]
        if np.ptp(y) <= 1e-12 * np.abs(y).max():
            raise Untestable("it does not vary")
        scale = next((name for name in possible_scales(y) if name == outcome.scale), None) or choose_scale(y)
        # Chance is a plain mean, which the mean of logarithms or roots would fall short of.
        if not design.term and not (scale == "logit" and 0 < outcome.chance < 1):
            scale = "linear"
        random = design.random
        offset = 0.0
        rounds = 0
        if scale == "logit":
            if min(y.sum(), len(y) - y.sum()) < _MIN_RARER_ANSWERS:
                raise Untestable(f"a test needs {_MIN_RARER_ANSWERS} cases of both yes and no")
            # A class with only one answer has an infinite logit, but its proportion can still be compared.
            scale = "linear"
            with suppress(np.linalg.LinAlgError):
                fit, rounds = fit_logistic(design.fixed, design.effects(random), y)
                scale = "logit"
        if scale != "logit":
            y = SCALES[scale].forward(y)
            offset = float(y.mean())
            fit, random = self._fit(y - offset)
        margins = Margins(design, fit, SCALES[scale], offset)
        effects = margins.tests(outcome.chance)
        formula = r_formula(design, random, outcome, scale)
        return MixedTest(
            *effects["*".join(design.term)],
            effects=effects,
            scale=scale,
            formula=formula,
            random=random,
            singular=fit.singular,
            rows=len(y),
            counts={unit: int(codes.max()) + 1 for unit, codes in design.units.items()},
            varies=design.varies,
            left_out=design.left_out,
            means=margins.means(),
            contrasts=margins.contrasts(),
            trends=margins.trends(),
            r_lines=r_lines(design, formula, outcome, scale, rounds),
        )

    def _fit(self, y: np.ndarray) -> tuple[Fit, list[RandomTerm]]:
        """One variance serves all of the participants' contrasts, unless a likelihood-ratio test rejects that.

        People may differ in their response to just one of three classes, and one variance would then flatter F.
        """
        random = self.design.random
        fit = self._fit_terms(random, y)
        for index, term in enumerate(random):
            count = len(self.design.term[term.slope[0]].levels) if len(term.slope) == 1 else 0
            vanished = abs(fit.theta[index - len(random)]) < 0.01 * fit.steps[index - len(random)]
            if term.unit == "participant" and 2 < count <= _MAX_CORRELATED_CLASSES and not vanished:
                richer = [*random[:index], term._replace(correlated=True), *random[index + 1 :]]
                other = self._fit_terms(richer, y)
                gain = fit.solution.deviance - other.solution.deviance
                if gain > special.chdtri(len(other.theta) - len(fit.theta), ALPHA):
                    fit = other
                    random = richer
        return fit, random

    def _fit_terms(self, random: list[RandomTerm], y: np.ndarray) -> Fit:
        key = tuple(random)
        if key not in self._products:
            self._products[key] = CrossProducts(self.design.fixed, self.design.effects(random))
        return fit_linear(self._products[key], y)
