"""What a comparison found, in sentences."""

from collections import defaultdict

from analysis.report.wording import decimals_for, in_sentence, listing, number, p_clause
from analysis.results.comparisons import Comparison, Effect
from analysis.results.measures import Measure
from analysis.statistics.anova import ALPHA
from analysis.statistics.estimates import FTest, MixedTest

NOTHING_COMPARED = (
    "Nothing is compared: the pictures do not fall into two valence classes. Classes come from norms in the manifest, "
    "or from the study's own ratings. Anything else can be chosen under Compare by, or with --compare."
)
ONLY_PRIVATE = "Every comparison uses private answers, so they are in private/results and in the window."
_UNSPOKEN_UNITS = ("ROC area", "share", "points")


def term_name(comparison: Comparison) -> str:
    return " × ".join(factor.name for factor in comparison.factors) or comparison.term


def f_clause(test: MixedTest | FTest) -> str:
    return f"F({round(test.df_effect, 1):g}, {round(test.df_error, 1):g}) = {number(test.f, 2)}"


def summary_of(comparison: Comparison) -> list[str]:
    """Why a measure was not tested is said here only if that befell them all."""
    return verdicts(comparison) or untested(comparison)


def verdicts(comparison: Comparison, in_brief: bool = False) -> list[str]:
    """A sentence for each effect that was found, or in brief one for them all, and one for the rest."""
    effects = comparison.effects
    found = [effect for effect in effects if effect.found]
    sentences = [_finding(comparison, effect) for effect in found]
    # Figures show the plain p-values, so an effect that only the correction removed is not called absent.
    near = [effect.measure for effect in effects if not effect.found and effect.test.p < ALPHA]
    rest = [effect.measure for effect in effects if effect.test.p >= ALPHA]
    name = term_name(comparison)
    what = f"an interaction of {name}" if len(comparison.factors) > 1 else f"a difference by {name}"
    if in_brief and len(found) > 2:
        sentences = [f"There is {what} in {_names([effect.measure for effect in found])}."]
    if near:
        sentences.append(f"For {_names(near)}, {what} does not survive Holm's correction.")
    if rest:
        sentences.append(f"There is no evidence of {what} in {_names(rest, 'or')}.")
    return sentences


def untested(comparison: Comparison) -> list[str]:
    name = term_name(comparison)
    if comparison.problem:
        return [f"Nothing is compared by {name}. {comparison.problem}"]
    if not comparison.effects and not comparison.untested:
        return [f"Nothing is compared by {name}, because no analysed trial has both it and a measure."]
    by_reason = defaultdict(list)
    for measure, reason in comparison.untested.items():
        by_reason[reason].append(measure)
    by = f" by {name}" * bool(comparison.factors)
    return [f"There is no verdict on {_names(own, 'or')}{by}, because {why}." for why, own in by_reason.items()]


def _names(measures: list[Measure], last_word: str = "and") -> str:
    return listing([in_sentence(measure.name) for measure in measures], last_word)


def _finding(comparison: Comparison, effect: Effect) -> str:
    test = effect.test
    measure = effect.measure
    first, *others = (factor.name for factor in comparison.factors)
    evidence = f"({f_clause(test)}, Holm {p_clause(effect.p_holm)})"
    unit = "" if measure.unit in _UNSPOKEN_UNITS or " to " in measure.unit else f" {measure.unit}".replace(" %", "%")
    if others:
        return f"How {in_sentence(measure.name)} goes with {first} depends on {others[0]} {evidence}."
    if test.trends:
        trend = test.trends[0]
        size = number(abs(trend.slope), decimals_for(trend.high - trend.low))
        direction = "rises" if trend.slope > 0 else "falls"
        return f"{measure.name} {direction} with {first}, by {size}{unit} for each unit of it {evidence}."
    lowest, *_, highest = sorted(test.means, key=lambda mean: mean.mean)
    decimals = decimals_for(highest.mean - lowest.mean)
    return (
        f"{measure.name} differs by {first}: {number(highest.mean, decimals)}{unit} for {highest.at[0]} against "
        f"{number(lowest.mean, decimals)} for {lowest.at[0]} {evidence}."
    )
