import numpy as np
import pytest
from scipy.special import ndtri

from analysis.dataset.dataset import load_dataset
from analysis.dataset.settings import AnalysisSettings
from analysis.report.figures import render
from analysis.report.report import build_report
from analysis.results.comparison_tables import model_files
from analysis.results.results import compute_results
from tests.results.studies import make_study
from tests.statistics.in_r import found_in_r
from tests.statistics.scripted import write_session

PEOPLE = 8


def analysed(study, **settings):
    return compute_results(load_dataset(study, AnalysisSettings(**settings)))


def section(results, title):
    return next(each for each in build_report(results).sections if each.title == title)


@pytest.fixture(scope="module")
def probe_study(tmp_path_factory):
    """Spiders get three first looks in four, at 250 ms against 350, and a probe is answered 40 ms sooner there."""
    study = make_study(tmp_path_factory.mktemp("probe"), [2] * 8 + [5] * 8)
    rng = np.random.default_rng(0)
    for person in range(PEOPLE):
        trials = []
        for number in range(16):
            spider, flower = ("west", "east") if (number // 8 + person) % 2 else ("east", "west")
            drawn = (number + person) % 4 > 0
            start_ms = (250 if drawn else 350) + rng.choice([-20, 0, 20])
            behind = (number // 2 + person // 2) % 2 == 0
            trials.append(
                {
                    "pictures": [
                        (spider, "spider", f"p{number % 8}.png"),
                        (flower, "flower", f"p{8 + number % 8}.png"),
                    ],
                    "looks": [(start_ms, spider if drawn else flower), (1000, flower if person % 2 else spider)],
                    "probe": spider if behind else flower,
                    "key": ("x", 500 + 20 * person - 40 * behind + rng.normal(0, 5), 1),
                }
            )
        trials[0]["key"] = ("y", 900, 0)
        trials[1]["key"] = ("x", 90, 1)
        write_session(study, f"P{person}", trials, groups={"fear": "high" if person % 2 else "low"})
    return study


@pytest.fixture(scope="module")
def probe(probe_study):
    return analysed(probe_study, compare=["fear"])


def test_bias_scores_have_their_scripted_values(probe):
    biases = probe.tables["biases"].set_index("measure")
    assert set(biases["role"] + " " + biases["reference"]) == {"spider flower"}
    assert biases.loc["first_look", ["mean", "unbiased"]].tolist() == [0.75, 0.5]
    assert biases.at["first_look_ms", "mean"] == pytest.approx(100, abs=10)
    assert biases.at["reaction_time_ms", "mean"] == pytest.approx(40, abs=3)
    assert biases.at["dwell_share", "split_half"] > 0.9
    dwell = probe.tables["bias_scores"].query("measure == 'dwell_share'").set_index("participant")["score"]
    assert dwell[["P0", "P1"]].tolist() == pytest.approx([0.75 + 0.25 * 1000 / 1650, 0.75 * 750 / 1750], abs=0.02)
    assert probe.tables["probes"].iloc[0][["probes", "accuracy", "timed"]].tolist() == [16, 15 / 16, 14]


def test_biases_are_tested_and_told(probe):
    tests = probe.tables["tests"].set_index(["factor", "measure"])["found"]
    found = {measure.removesuffix("_spider_against_flower") for measure, yes in tests["attention bias"].items() if yes}
    assert found == {"first_look", "first_look_ms", "reaction_time_ms"}
    assert tests["fear", "dwell_share_spider_against_flower"]
    findings = " ".join(build_report(probe).findings)
    assert "First look favours spider over flower: spider got 75%" in findings
    assert "Reaction time favours spider over flower by 4" in findings


def test_r_fits_the_biases_again(probe, r_folder):
    tables, script = model_files([probe.biases.tests])
    (r_folder / "models").mkdir()
    for path, rows in tables.items():
        rows.to_csv(r_folder / path, index=False)
    in_r = found_in_r(r_folder, script)["p"].sort_values()
    assert sorted(effect.test.p for effect in probe.biases.tests.effects) == pytest.approx(
        list(in_r), rel=0.01, abs=1e-9
    )


def test_looking_over_time_and_its_clusters(probe):
    curve = probe.tables["time_courses"].query("factor == '' and area == 'spider'").set_index("time_ms")["mean"]
    assert curve[[125, 725, 1525]].tolist() == pytest.approx([0, 75, 50])
    found = probe.tables["clusters"].query("found").set_index(["factor", "area"])[["start_ms", "end_ms"]]
    assert found.loc[("", "spider")].tolist() == pytest.approx([250, 1000], abs=50)
    assert found.loc[("fear", "spider")].tolist() == pytest.approx([1000, 2000], abs=50)
    chart = section(probe, "Time courses").items[1]
    assert "There is a difference between spider and flower" in chart.caption
    assert render(chart)


def test_a_time_window_bounds_the_curves(probe_study):
    times_ms = analysed(probe_study, window_ms=(500, 900)).tables["time_courses"]["time_ms"]
    assert (times_ms.min(), times_ms.max()) == (525, 875)


def test_two_pictures_of_the_reference_lower_what_chance_gives(tmp_path):
    study = make_study(tmp_path, [2] * 3 + [5] * 6)
    slots = ("west", "east", "north")
    roles = ("neutral", "sad", "neutral 2")
    for person in range(3):
        trials = [
            {
                "pictures": [(slots[at], roles[at], f"p{(3, 0, 6)[at] + number}.png") for at in range(3)],
                "looks": [(300, slots[(number + person) % 3])],
            }
            for number in range(3)
        ]
        write_session(study, f"P{person}", trials)
    biases = analysed(study).tables["biases"].set_index("measure")
    assert biases.loc["first_look", ["role", "mean", "unbiased"]].tolist() == ["sad", *[pytest.approx(1 / 3)] * 2]


def test_the_pupil_over_time_by_a_condition(tmp_path):
    study = make_study(tmp_path, [5] * 8)
    rng = np.random.default_rng(0)
    for person in range(PEOPLE):
        trials = []
        for number in range(8):
            effort = (number + person) % 2
            drift = rng.normal(0, 0.03)

            def pupil(times_ms, effort=effort, drift=drift):
                return (
                    4
                    + drift * np.sin(times_ms / 300)
                    + 0.3 * effort * np.interp(times_ms, [1000, 1300, 2400, 2900], [0, 1, 1, 0])
                )

            conditions = {"goal": ("rest", "work")[effort]}
            trials.append({"pictures": [("centre", "", f"p{number}.png")], "pupil": pupil, "conditions": conditions})
        write_session(study, f"P{person}", trials)
    results = analysed(study)
    curves = results.tables["time_courses"].query("factor == 'goal' and time_ms == 1700").set_index("level")["mean"]
    assert curves[["rest", "work"]].tolist() == pytest.approx([0, 0.3], abs=0.03)
    (cluster,) = results.tables["clusters"].query("found").itertuples()
    assert (cluster.start_ms, cluster.end_ms) == pytest.approx((1050, 2000), abs=100)
    assert "sign flips of participants and pictures" in " ".join(section(results, "Methods").items)


@pytest.mark.parametrize("is_memory", [True, False])
def test_recognition_is_found_in_the_answers_themselves(tmp_path, is_memory):
    """Three old pictures in four are recognised, and were looked at more. One new one in four is called old."""
    study = make_study(tmp_path, [2, 8] * 8)
    for person in range(4):
        order = np.roll(np.arange(16), 5 * person)
        trials = [
            {
                "pictures": [("west", "", f"p{number}.png")],
                "looks": [(200, "west"), ((600 if at % 4 == 0 else 1600) + 30 * at + 20 * person, "east")],
            }
            for at, number in enumerate(order[:8])
        ]
        for at, number in enumerate(order):
            right = ("alt", "neu")[at >= 8 if is_memory else number % 2]
            answer = right if at % 4 else {"alt": "neu", "neu": "alt"}[right]
            pictures = [("centre", "", f"p{number}.png")]
            trials.append({"pictures": pictures, "task": "later", "key": (answer, 700 + at, answer == right)})
        write_session(study, f"P{person}", trials)
    results = analysed(study)
    assert ("recognition" in results.tables) == is_memory
    if is_memory:
        own = results.tables["recognition"].query("pictures == 'all'").iloc[0]
        assert own[["hits", "old", "false_alarms", "new"]].tolist() == [6, 8, 2, 8]
        assert own["d_prime"] == pytest.approx(2 * ndtri(6.5 / 9))
        away = results.tables["means"].query("factor == 'later memory' and measure == 'looking_away_percent'")
        assert away.set_index("level")["mean"].idxmax() == "forgotten"
        assert "recognised 75% of the old pictures" in section(results, "Recognition").items[0]
