"""The verdict under ordinary designs, and comparing by anything."""

import subprocess

import numpy as np
import pandas as pd
import pytest

from analysis.dataset.dataset import load_dataset
from analysis.dataset.settings import AnalysisSettings, Area
from analysis.report.report import build_report
from analysis.report.sections.verdicts import verdicts
from analysis.results.correlations import correlations
from analysis.results.results import compute_results
from analysis.statistics.anova import between
from tests.needs import missing
from tests.results.studies import add_fixations, add_recording, every_picture, make_study
from tests.statistics.in_r import has_r

DURATION = "fixation_duration_ms"


def watch(study, people, duration_ms=lambda who, at: 250, sees=lambda who, at: True, spread=(35, 35)):
    """`duration_ms` and `sees` take the numbers of a person and a picture. `spread` may be such a function too."""
    rng = np.random.default_rng(0)
    for who in range(people):
        counts = rng.integers(5, 9, len(study.manifest.pictures))
        looks = {
            picture.name: np.column_stack(
                [
                    rng.normal((200, 150), spread(who, at) if callable(spread) else spread, (counts[at], 2)),
                    duration_ms(who, at) * rng.lognormal(0, 0.15, counts[at]),
                ]
            )
            for at, picture in enumerate(study.manifest.pictures)
            if sees(who, at)
        }
        add_fixations(study, f"P{who}", looks)


def analysed(study, **settings):
    return compute_results(load_dataset(study, AnalysisSettings(**settings)))


def row_of(results, measure=DURATION):
    return results.tables["tests"].set_index("measure").loc[measure]


def methods_of(results):
    return " ".join(build_report(results).closing[-1].items)


def paper_p(results):
    return results.tables["anova"].set_index("measure").loc[DURATION, "p"]


@pytest.fixture
def two_classes(tmp_path):
    return make_study(tmp_path / "study", np.repeat([2, 8], 12))


def test_where_each_person_sees_one_class_their_differences_are_no_finding(two_classes):
    pace = [200, 330, 250, 300, 240, 360]
    watch(two_classes, 6, lambda who, at: pace[who], lambda who, at: who // 3 == at // 12)
    results = analysed(two_classes)
    assert paper_p(results) < 0.001
    assert row_of(results)["df_error"] == pytest.approx(4, abs=0.2)
    assert not results.tables["tests"]["found"].any()
    assert "random intercepts for participants and pictures." in methods_of(results)


def test_two_people_get_no_verdict_and_the_methods_claim_no_model(two_classes):
    watch(two_classes, 2, lambda who, at: 200 + 200 * (at // 12))
    results = analysed(two_classes)
    assert set(results.tables["tests"]["verdict"]) == {"not tested"}
    assert not results.tables["tests"]["found"].any()
    assert "because a test needs 3 participants" in build_report(results).findings[0]
    assert not any(word in methods_of(results) for word in ("mixed", "Holm"))


def test_pictures_of_one_theme_count_as_one(two_classes):
    for at, picture in enumerate(two_classes.manifest.pictures):
        picture.tags["Theme"] = f"Theme {at // 4}".lower() if at % 2 else f"Theme {at // 4} "
    watch(two_classes, 5, lambda who, at: [200, 330, 250, 320, 250, 370][at // 4])
    results = analysed(two_classes)
    assert paper_p(results) < 0.1
    assert (row_of(results)["themes"], round(row_of(results)["df_error"])) == (6, 4)
    assert row_of(results)["p"] > 0.3


def test_people_who_differ_in_their_effect_are_no_finding(two_classes):
    own = [0.5, -0.3, 0.4, -0.2, 0.3]
    watch(two_classes, 5, lambda who, at: 250 * np.exp(own[who] * (at // 12)))
    results = analysed(two_classes)
    assert paper_p(results) < 0.001
    assert row_of(results)["p"] > 0.3
    assert "slopes for participants" in methods_of(results)


def test_a_class_that_loses_trials_has_no_other_entropy(two_classes):
    lost = np.random.default_rng(1).random((12, 24)) < 0.65
    watch(two_classes, 12, sees=lambda who, at: at < 12 or not lost[who, at], spread=(110, 80))
    results = analysed(two_classes)
    pictures = results.tables["pictures"]
    assert between(pictures["entropy_bits"], pictures["valence_class"], ["unpleasant", "pleasant"]).p < 0.001
    assert min(row_of(results, name)["p"] for name in ("entropy_equal_bits", "iovc_equal")) > 0.05


def test_level_saccades_are_told_from_upright_ones(two_classes):
    watch(two_classes, 4, spread=lambda who, at: (50, 2) if at < 12 else (2, 50))
    results = analysed(two_classes)
    level, upright = results.tables["means"].query("measure == 'saccade_tilt_deg'")["mean"]
    assert row_of(results, "saccade_tilt_deg")["found"]
    assert level < 10 and upright > 80


def test_the_gender_agreed_anovas_come_with_the_others(two_classes):
    for at, picture in enumerate(two_classes.manifest.pictures):
        picture.norms.valence_men = picture.norms.valence
        picture.norms.valence_women = picture.norms.valence if at % 6 else 5
    watch(two_classes, 3)
    anova = analysed(two_classes).tables["anova"]
    assert anova.groupby("picture_set")["df_error"].max().to_dict() == {"all": 22, "gender-agreed": 18}


@pytest.fixture(scope="module")
def rich(tmp_path_factory):
    """Fixations last 10 ms longer for each point of arousal, and 60 ms longer on animals for P0 to P3 alone."""
    study = make_study(tmp_path_factory.mktemp("rich"), np.repeat([2, 8], 8), files=True)
    for at, picture in enumerate(study.manifest.pictures):
        picture.norms.arousal = 1 + at / 2
    study.save()
    watch(study, 8, lambda who, at: 250 + 10 * (1 + at / 2) + 60 * (at % 2) * (who < 4))
    return study


GROUPS = {f"P{who}": "keen" if who < 4 else "calm" for who in range(8)}


def test_a_norm_is_a_trend_or_two_halves(rich):
    results = analysed(rich, compare=["Arousal", "arousal class"], covariates=["category"])
    trend = results.tables["trends"].set_index("measure").loc[DURATION]
    assert (trend["factor"], trend["low"] < 10 < trend["high"]) == ("Arousal", True)
    halves = results.tables["means"].query("factor == 'arousal class' and measure == @DURATION")
    assert dict(zip(halves["level"], halves["n"], strict=True)) == {"lower half": 64, "upper half": 64}
    assert build_report(results).findings[0].startswith("Fixation duration rises with arousal, by ")


def test_a_covariate_takes_away_what_only_went_with_it(rich):
    assert row_of(analysed(rich))["found"]
    assert not row_of(analysed(rich, covariates=["arousal"]))["found"]


def test_an_interaction_has_its_means_contrasts_and_figure(rich):
    results = analysed(rich, compare=["category*groups"], groups=GROUPS)
    assert row_of(results)[["factor", "found"]].tolist() == ["category*groups", True]
    pairs = results.tables["pairs"].query("measure == @DURATION").set_index("within")
    assert pairs.loc["keen", "difference"] - pairs.loc["calm", "difference"] == pytest.approx(-60, abs=20)
    chart = next(item for item in build_report(results).body[0].items if hasattr(item, "series"))
    assert (chart.categories, [series.name for series in chart.series]) == (["Animal", "Scene"], ["calm", "keen"])


def test_a_picture_feature_is_measured_when_it_is_asked_for(rich):
    assert row_of(analysed(rich, compare=["luminance"], covariates=["category"]))["found"]


def test_an_effect_that_only_the_correction_removes_is_not_called_absent(rich):
    (comparison,) = analysed(rich).comparisons
    comparison.effects = comparison.effects[:2]
    for effect, p in zip(comparison.effects, (0.04, 0.3), strict=True):
        effect.test.p = p
    comparison.adjust()
    assert verdicts(comparison) == [
        "For fixation duration, a difference by valence class does not survive Holm's correction.",
        "There is no evidence of a difference by valence class in fixation count.",
    ]


@pytest.mark.parametrize(
    ("term", "message"),
    [("arousl", "arousal"), ("a*b*c", "two different ones"), ("category trend", "not a number"), ("*", "one name")],
)
def test_a_bad_term_gets_one_message(rich, foveal, term, message):
    outcome = foveal("analyze", rich.folder, "--compare", term)
    assert (outcome.status, outcome.out, message in outcome.err) == (1, "", True)


def test_a_saved_term_that_is_gone_does_not_block_the_rest(rich):
    results = analysed(rich, compare=["gender", "category"])
    assert set(results.tables["tests"]["factor"]) == {"category"}
    assert "nothing called 'gender'" in build_report(results).findings[0]


def test_the_r_script_gives_the_same_tests(rich, foveal, no_drawing):
    if not has_r():
        missing("R with lmerTest and emmeans")
    foveal("analyze", rich.folder, "--compare", "valence class*category", "--compare", "arousal")
    last = "write.csv(do.call(rbind, lapply(results, function(r) tail(r[['Pr(>F)']], 1))), 'r.csv')"
    ran = subprocess.run(["Rscript", "-e", f"source('models.R'); {last}"], cwd=rich.results_dir, capture_output=True)
    assert ran.returncode == 0, ran.stderr
    ours = pd.read_csv(rich.results_dir / "tests.csv").dropna(subset="p")
    theirs = pd.read_csv(rich.results_dir / "r.csv", index_col=0).iloc[:, 0]
    assert list(theirs.index) == list(ours["measure"] + " by " + ours["factor"])
    assert list(theirs) == pytest.approx(list(ours["p"]), rel=0.01)


def test_an_area_is_tested_over_all_the_pictures_that_have_it(two_classes):
    watch(two_classes, 4, spread=lambda who, at: (15, 15) if at < 12 else (60, 60))
    face = [Area(name="face", shape="ellipse", points=[(160, 110), (240, 190)])]
    results = analysed(two_classes, areas={f"p{at}.png": face for at in range(0, 24, 2)})
    assert row_of(results, "face_dwell_ms")[["found", "pictures"]].tolist() == [True, 12]


def test_ratings_are_outcomes_but_not_of_classes_made_from_them(tmp_path):
    study = make_study(tmp_path, np.repeat([2, 8], 3))
    for who in range(4):
        shown = every_picture(study, task="sam")
        for at, trial in enumerate(shown):
            trial["rating"] = {"valence": 2 + 5 * (at // 3) + (who + at) % 2, "arousal": 3 + (who * at) % 4}
        add_recording(study, f"P{who}", shown, source="none")
    assert row_of(analysed(study), "valence_rating")["found"]
    for results in (analysed(study, classes="ratings"), analysed(study, compare=["own valence"])):
        assert "made from these very answers" in row_of(results, "valence_rating")["reason"]
        assert row_of(results, "arousal_rating")["verdict"] == "no evidence"


def test_a_typed_distance_is_not_called_measured(study):
    add_recording(study, "A", every_picture(study))
    methods = methods_of(analysed(study))
    assert "at a stated 600 mm" in methods
    assert "measured eye distance" not in methods


def test_a_correlation_that_rests_on_a_few_themes_is_no_finding():
    rng = np.random.default_rng(3)
    themes = np.repeat(np.arange(8), 10)
    of_theme = rng.normal(size=(8, 2))[themes]
    pictures = pd.DataFrame(of_theme + rng.normal(0, 0.2, (80, 2)), columns=["roundness", "valence"])
    pictures = pictures.assign(angularity=0.0, simplicity=0.0)
    assert correlations(pictures)["p"].item() < 0.001
    assert correlations(pictures.assign(theme=themes.astype(str)))["p"].item() > 0.05
