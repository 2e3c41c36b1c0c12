"""What a run found, in plain words. The terminal, the window and the report all say the same."""

from analysis.learning.content_groups import content_share
from analysis.learning.inference import Score
from analysis.learning.request import PAPERS
from analysis.learning.runs import Experiment, Run
from analysis.learning.schemes import SCHEMES
from analysis.report.classifiers.tables import interval_text, row_name
from analysis.report.wording import p_clause, percent
from analysis.statistics.anova import ALPHA

SIMULATED = "SIMULATED DATA: these scores rest on simulated observers, and say nothing about people."


def run_title(run: Run) -> str:
    request = run.request
    if request.paper:
        title = f"The experiments of {PAPERS[request.paper]}"
        details = [request.category or ""]
    else:
        title = f"Classifying {request.target} from {run.experiments[0].name}"
        details = [f"{request.scheme} scheme" if request.scheme != "default" else ""]
    defaults = type(request).model_fields
    details += [
        f"by {run.groups}" if request.group_by else "",
        *(
            f"{name.replace('_', ' ')} {getattr(request, name)}"
            for name in ("valence_cuts", "arousal_cuts", "repeats", "permutations", "seed")
            if getattr(request, name) != defaults[name].default
        ),
        "simulated" if run.simulated else "",
    ]
    return f"{title} ({', '.join(filter(None, details))})" if any(details) else title


def findings(run: Run) -> list[str]:
    said = _table_findings(run) if run.request.paper else _single_findings(run, run.experiments[0])
    return [*([SIMULATED] if run.simulated else []), *said, *run.notes]


def method(run: Run) -> str:
    scheme = SCHEMES[run.request.scheme]
    scores = [each.usual for each in run.experiments if each.usual]
    repeats = "–".join(map(str, sorted({f(score.repeats for score in scores) for f in (min, max)})))
    joined = "concatenated" if scheme.concatenates else "fused by their classifiers' scores"
    gaps = [
        f" Low {target} is under {cuts[0]:g} and high is over {cuts[1]:g}, on 1–9."
        for target in dict.fromkeys(experiment.target for experiment in run.experiments)
        if (cuts := run.request.cuts(target))
    ]
    return (
        f"Method: {scheme.classifier}; {repeats} × {scheme.folds}-fold cross-validation, seed {run.request.seed}; "
        f"Foveal {run.version}. Sets are {joined}. All fitting and tuning stays inside the training fold. Accuracy "
        "is the mean of the class recalls. Intervals and p-values count each picture once, or each content group "
        f"where groups are held out.{''.join(gaps)}"
    )


def skipped(run: Run) -> list[str]:
    """Which of a paper's experiments were skipped, and why: a sentence for each reason."""
    if not run.request.paper:
        return []
    whole_sets: dict[tuple[str, str], list[Experiment]] = {}
    for experiment in run.experiments:
        whole_sets.setdefault((experiment.target, experiment.picture_set), []).append(experiment)
    by_reason: dict[str, list[str]] = {}
    for (target, picture_set), rows in whole_sets.items():
        if len({row.skipped for row in rows}) == 1:
            by_reason.setdefault(rows[0].skipped, []).append(f"{target} of {picture_set}")
        else:
            for row in rows:
                by_reason.setdefault(row.skipped, []).append(row_name(row))
    for experiment in run.experiments:
        by_reason.setdefault(experiment.grouped_skipped, []).append(f"holding out each {run.groups}")
    return [f"Skipped {'; '.join(dict.fromkeys(names))}. {reason}" for reason, names in by_reason.items() if reason]


def _figures(score: Score, corrected: bool = False) -> str:
    evidence = f"corrected {p_clause(score.p_corrected)}" if corrected else p_clause(score.p_value)
    return f"{percent(score.mean_accuracy)} (95% interval {interval_text(score)}, {evidence})"


def _single_findings(run: Run, lead: Experiment) -> list[str]:
    usual = lead.usual
    assert usual is not None
    sizes = ", ".join(f"{size} {name}" for name, size in zip(usual.classes, usual.class_sizes, strict=True))
    verdict = "better than" if usual.p_value < ALPHA else "not reliably better than"
    said = [
        f"Mean accuracy is {_figures(usual)} on {sum(usual.class_sizes)} pictures ({sizes}). "
        f"That is {verdict} chance, which is {percent(usual.chance)}.",
        _content_finding(run, usual, lead),
    ]
    if run.permutation_p is not None:
        said.append(
            f"A test against {run.request.permutations} shuffles of the labels gives p = {run.permutation_p:.3g}."
        )
    return said


def _content_finding(run: Run, usual: Score, experiment: Experiment) -> str:
    grouped = experiment.grouped
    if not run.groups:
        return (
            "It is not known how much of this comes from what is pictured. To find out, give the pictures a content "
            "column such as theme, or measure the classemes set."
        )
    if grouped is None:
        return f"There is no score with each {run.groups} held out. {experiment.grouped_skipped}".strip()
    picked = run.request.paper is not None  # The row was picked from a table for its score.
    figures = _figures(grouped, corrected=picked)
    said = f"With each {run.groups} held out whole, so that the test content is unseen, it is {figures}."
    share = content_share(usual, grouped)
    if share is None:
        return said
    points = 100 * (usual.mean_accuracy - usual.chance)
    if share < 0.05:
        said += " Next to none of the accuracy comes from recognising these groups."
    else:
        said += f" So about {share:.0%} of the {points:.0f} points above chance come from recognising content."
    if (grouped.p_corrected if picked else grouped.p_value) >= ALPHA:
        said += " On unseen content the score is not reliably above chance, so the result may be content bias alone."
    if alone := run.content_only:
        outcome = f"gives {percent(alone.mean_accuracy)}" if alone.p_value < ALPHA else "does no better than chance"
        said += f" Knowing nothing but a picture's {run.groups} {outcome}."
    return said


def _table_findings(run: Run) -> list[str]:
    rows = [row for row in run.experiments if row.observers is None]
    scores = [row.usual for row in rows if row.usual]
    best = next(row for row in rows if row.usual is run.headline)
    passing = sum(score.p_corrected < ALPHA for score in scores)
    said = [
        f"{len(scores)} of {len(rows)} experiments could be run. After correcting for that number, {passing} of them "
        f"beat chance ({percent(run.headline.chance)}). The strongest evidence is for {row_name(best)}, on "
        f"{best.target} of {best.picture_set}: {percent(run.headline.mean_accuracy)}, corrected "
        f"{p_clause(run.headline.p_corrected)}."
    ]
    twin = next(row for row in rows if (row.features, row.target) == (best.features, best.target))
    if passing and twin.usual:
        opening = "" if twin is best else f"On {twin.picture_set} it reaches {percent(twin.usual.mean_accuracy)}. "
        said.append(opening + _content_finding(run, twin.usual, twin))
    return said
