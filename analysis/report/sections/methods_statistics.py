"""The part of the methods that tells which tests were run. Each sentence comes from a model that was fitted."""

from collections import defaultdict

from analysis.report.sections.biases import bias_methods
from analysis.report.sections.memory import MEMORY_METHOD
from analysis.report.sections.time_courses import time_course_methods
from analysis.report.sections.verdicts import term_name, untested
from analysis.report.wording import in_sentence, listing
from analysis.results import measures
from analysis.results.anovas import GENDER_AGREED
from analysis.results.comparisons import Comparison, Effect
from analysis.results.results import Results
from analysis.statistics.estimates import MixedTest

_SCALES = {
    "log": "as logarithms",
    "sqrt": "as square roots",
    "logit": "by logistic regression (marginal quasi-likelihood)",
}


def statistics(results: Results, with_private: bool) -> list[str]:
    comparisons = [*results.task_tests, *results.shown_comparisons(with_private)]
    effects = [effect for comparison in comparisons for effect in comparison.effects]
    sentences = [*(bias_methods(results.biases) if results.biases else ()), *[MEMORY_METHOD] * bool(results.memory)]
    if any(effect.test.random for effect in effects):
        sentences.append(
            "Effects were tested with linear mixed models, fitted by REML, by type III F tests with Satterthwaite's "
            "degrees of freedom. The random effects followed from the design."
        )
    for comparison in comparisons:
        sentences += [*_comparison(comparison), *untested(comparison)]
    scaled: dict[str, list[Effect]] = defaultdict(list)
    for effect in effects:
        scaled[effect.test.scale].append(effect)
    if parts := [f"{_names(scaled[scale])} {how}" for scale, how in _SCALES.items() if scale in scaled]:
        sentences.append(f"The models took {'; '.join(parts)}. Estimates are given in the measures' own units.")
    if any(len(comparison.effects) > 1 for comparison in comparisons):
        sentences.append("P-values were adjusted over the measures of each comparison by Holm's method.")
    if any(len({(pair.first, pair.second) for pair in effect.test.contrasts}) > 1 for effect in effects):
        sentences.append("Pairs of classes were compared with Bonferroni's correction.")
    if whole := [effect for effect in effects if effect.measure.per]:
        count = results.gaze.pictures["equal_observers"].max()
        sentences.append(
            f"For {_names(whole)}, the picture was the unit, with the same number of observers, {count:g}, for each."
        )
    if results.gaze.brightness and any(effect.measure == results.gaze.pupil for effect in effects):
        sentences.append("Tests of the pupil held a polynomial in the log of the screen's mean luminance constant.")
    if any(effect.measure is measures.TILT for effect in effects):
        sentences.append("A saccade's tilt is its angle from the level, from 0 to 90°.")
    sentences += time_course_methods(results, with_private)
    if results.anovas:
        again = any(each.picture_set == GENDER_AGREED for each in results.anovas)
        sentences.append(
            "For comparison with Tavakoli et al., valence classes were also compared by one-way ANOVA on picture "
            f"means, with Tukey-Kramer tests{', and again on the gender-agreed pictures' * again}."
        )
    return sentences


def _names(effects: list[Effect]) -> str:
    return listing(dict.fromkeys(in_sentence(effect.measure.name) for effect in effects))


def _comparison(comparison: Comparison) -> list[str]:
    by_model = defaultdict(list)
    for effect in comparison.effects:
        by_model[_random_effects(effect.test)].append(effect)
    parts = [f"{_names(effects)}, with {model}" for model, effects in by_model.items()]
    held = f", holding {listing(factor.name for factor in comparison.covariates)} constant," * bool(
        comparison.covariates
    )
    what = "interaction" if len(comparison.factors) > 1 else "effect"
    subject = f"The {what} of {term_name(comparison)}" if comparison.factors else comparison.term.capitalize()
    return [f"{subject}{held} was tested on {'; on '.join(parts)}."] if parts else []


def _random_effects(test: MixedTest) -> str:
    intercepts = listing(dict.fromkeys(f"{term.unit}s" for term in test.random if not term.slope))
    slopes = listing(dict.fromkeys(f"{term.unit}s" for term in test.random if term.slope))
    if not intercepts and not slopes:
        return f"an ordinary linear model across {listing(f'{unit}s' for unit in test.counts) or 'observations'}"
    parts = [f"intercepts for {intercepts}" * bool(intercepts), f"slopes for {slopes}" * bool(slopes)]
    return f"random {' and '.join(filter(None, parts))}"
