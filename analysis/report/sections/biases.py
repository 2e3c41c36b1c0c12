"""Which of the pictures shown together drew attention."""

import numpy as np
import pandas as pd

from analysis.report.content import CLASS_COLOURS, Chart, ReportTable, Section, Series
from analysis.report.sections.verdicts import f_clause, untested
from analysis.report.wording import MISSING, in_sentence, listing, number, p_clause, p_value, percent, with_interval
from analysis.results.biases import SCORES, Bias, Biases, Score
from analysis.results.contests import FASTEST_MS, SLOWEST_SDS
from analysis.statistics.anova import ALPHA
from analysis.statistics.scores import SPLITS, over_people

_MEANINGS = {
    "first_look": "First look is its share of the first looks that went to either.",
    "first_look_ms": "Time to first look is how much sooner those looks came than first looks at the reference.",
    "dwell_share": "Dwell is its share of the fixation time on both.",
    "reaction_time_ms": "Reaction time is that to a probe behind the reference, less that to one behind the picture.",
}
_ROLE_COLUMNS = {
    "first_look": ("First look (%)", 100),
    "time_to_first_fixation_ms": ("Time to first fixation (ms)", 1),
    "dwell_share": ("Share of dwell (%)", 100),
    "dwell_ms": ("Dwell (ms)", 1),
}


def biases_section(found: Biases) -> Section:
    scores = _scores(found)
    meanings = " ".join(_MEANINGS[score.column] for score in scores)
    paragraphs = [
        " ".join([*bias_findings(found), *untested(found.tests) * bool(found.tests.effects)]),
        f"Each kind of picture is set against the reference that it stood beside. {meanings}",
        _probes(found),
    ]
    section = Section("Attention bias", list(filter(None, paragraphs)))
    section.items += [*_charts(found), _bias_table(found)]
    if len(found.roles):
        section.items.append(_role_table(found.roles))
    return section


def bias_findings(found: Biases) -> list[str]:
    sentences = []
    for bias in found.biases:
        if (effect := found.effect_of(bias)) and effect.found:
            test = effect.test
            towards = test.contrasts[0].difference < 0 if bias.score.place else test.means[0].mean > bias.unbiased
            winner, loser = (bias.role, bias.reference) if towards else (bias.reference, bias.role)
            mean = bias.people.mean()
            size = f"by {number(abs(mean))} ms"
            if not bias.score.place:
                size = f"{bias.role} got {percent(mean, 0)}, where {percent(bias.unbiased, 0)} is no bias"
            evidence = f"({f_clause(test)}, Holm {p_clause(effect.p_holm)})"
            lead = f"{bias.score.name} favours {winner} over {loser}"
            sentences.append(f"{lead}{' ' if bias.score.place else ': '}{size} {evidence}.")
    rest = [effect for effect in found.tests.effects if not effect.found]
    if rest:
        near = sum(effect.test.p < ALPHA for effect in rest)
        which = f"the other {len(rest)} of {len(found.tests.effects)}" if sentences else f"any of the {len(rest)}"
        sentences.append(
            f"There is no evidence of a bias in {which} scores" + ", after Holm's correction" * bool(near) + "."
        )
    return sentences or untested(found.tests)


def overview_chart(found: Biases) -> Chart:
    """Each score's mean in SDs between people, so that shares and times share one axis."""
    scores = pd.concat([(bias.people - bias.unbiased) / (bias.people.std() or np.nan) for bias in found.biases], axis=1)
    means = over_people(scores.set_axis(range(len(found.biases)), axis=1))
    faint = np.array([not ((effect := found.effect_of(bias)) and effect.found) for bias in found.biases])
    y, low, high = means[["mean", "low", "high"]].to_numpy().T
    series = Series("means", "", means.index.to_numpy(float), y, low, high, faint=faint)
    references = {bias.reference for bias in found.biases}
    names = [f"{bias.score.name}: {bias.role}" if len(references) == 1 else bias.measure.name for bias in found.biases]
    caption = (
        f"Above zero, a picture drew more attention than the {listing(sorted(references), 'or')} one beside it. Means "
        "with 95% intervals over participants. Full colour marks a bias that its test found."
    )
    label = "Bias in SDs between people"
    return Chart("Attention bias", "", label, [series], names, ("", 0), caption=caption, horizontal=True)


def _charts(found: Biases) -> list[Chart]:
    return [_chart(score, [bias for bias in found.biases if bias.score == score]) for score in _scores(found)]


def bias_methods(found: Biases) -> list[str]:
    scores = listing(in_sentence(score.name) for score in _scores(found))
    sentences = [f"Bias scores for {scores} set each kind of picture against the reference shown with it."]
    if len(found.probes):
        sentences.append(
            f"Reaction times were those of right answers, without any under {FASTEST_MS} ms or more than "
            f"{SLOWEST_SDS} SDs above the participant's mean."
        )
    if found.tests.effects:
        sentences.append(
            "Shares were tested against chance, with the picture's place held constant, and times by whether they "
            "belonged to the picture or to the reference."
        )
    if any(np.isfinite(bias.reliability.r) for bias in found.biases):
        sentences.append(f"Reliability is the mean of {SPLITS} random split halves, with Spearman-Brown's correction.")
    return sentences


def _scores(found: Biases) -> list[Score]:
    return [score for score in SCORES if any(bias.score == score for bias in found.biases)]


def _times(score: Score) -> int:
    return 1 if score.place else 100


def _unit(score: Score) -> str:
    return "ms" if score.place else "%"


def _chart(score: Score, biases: list[Bias]) -> Chart:
    """Against zero, as chance need not be the same for every role."""
    one_reference = len({bias.reference for bias in biases}) == 1
    names = [bias.role if one_reference else f"{bias.role} against {bias.reference}" for bias in biases]
    series = [
        Series(
            "box",
            name,
            np.full(len(bias.people), place),
            _times(score) * (bias.people.to_numpy() - bias.unbiased),
            colour=CLASS_COLOURS.get(bias.role),
        )
        for place, (name, bias) in enumerate(zip(names, biases, strict=True))
    ]
    x_label = f"Against {biases[0].reference}" if one_reference else ""
    y_label = "Sooner than the reference (ms)" if score.place else "Share above chance (points)"
    caption = "A point for each participant. Above zero, it drew more attention than the reference."
    return Chart(f"Bias in {in_sentence(score.name)}", x_label, y_label, series, names, ("no bias", 0), caption=caption)


def _bias_table(found: Biases) -> ReportTable:
    rows = []
    for bias in found.biases:
        effect = found.effect_of(bias)
        mean = _times(bias.score) * bias.mean
        rows.append(
            {
                "Score": f"{bias.measure.name} ({_unit(bias.score)})",
                "Mean [95% CI]": with_interval(mean["mean"], mean["low"], mean["high"]),
                "No bias": number(_times(bias.score) * bias.unbiased, 0),
                "Test": f_clause(effect.test) if effect else MISSING,
                "Holm p": p_value(effect.p_holm) if effect else MISSING,
                "Split-half": with_interval(*bias.reliability, decimals=2),
            }
        )
    caption = (
        "The interval is over participants; the test, a mixed model, also allows for the choice of pictures. "
        "Split-half is the score's reliability, with the range of 95% of the splits. Under about 0.7, a score says "
        "little about one person, even if the group's bias is clear."
    )
    return ReportTable("Bias scores", pd.DataFrame(rows), caption)


def _role_table(roles: pd.DataFrame) -> ReportTable:
    rows = [
        {"Picture": role}
        | {
            heading: with_interval(*times * roles.loc[(role, column), ["mean", "low", "high"]])
            for column, (heading, times) in _ROLE_COLUMNS.items()
        }
        for role in roles.index.unique(0)
    ]
    caption = "For one picture of each kind, among all those on its slide, with 95% intervals over participants."
    return ReportTable("Looking at each kind of picture", pd.DataFrame(rows), caption)


def _probes(found: Biases) -> str:
    people = found.probes
    if people.empty:
        return ""
    timed = f"{people['timed'].sum():,} of {people['probes'].sum():,} probes gave a reaction time that counts."
    accuracy = people["accuracy"].dropna()
    if accuracy.empty:
        return timed
    return f"Accuracy on the probe was {percent(accuracy.mean())}, and the lowest {percent(accuracy.min())}. {timed}"
