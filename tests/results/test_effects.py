import numpy as np
import pandas as pd
import pytest
from PIL import Image

from analysis.dataset.dataset import load_dataset
from analysis.dataset.settings import AnalysisSettings
from analysis.gaze.congruency import by_group
from analysis.report.report import build_report
from analysis.results.gaze_measures import measure_gaze, pooled_mean
from analysis.results.measures import DURATION, LENGTH, TILT
from analysis.results.results import compute_results
from analysis.statistics.anova import between
from tests.results.studies import SCREEN, add_crowd, add_fixations, add_recording, make_study
from tracker.progress import no_progress
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import open_study
from tracker.study.model.settings import ProtocolSettings

VALENCES = np.repeat([2.0, 5.0, 8.0], 8)


def simulated_results(folder, effects):
    """Pleasant pictures are the brighter ones, and unpleasant ones the more arousing."""
    study = make_study(folder, VALENCES, screen=SCREEN, protocol=ProtocolSettings(picture_s=3, mask_s=2))
    rng = np.random.default_rng(0)
    for picture in study.manifest.pictures:
        picture.norms.arousal = 8 - 0.6 * picture.norms.valence + rng.uniform(-1, 1)
        grey = int(14 * picture.norms.valence + rng.uniform(0, 130))
        Image.new("RGB", (800, 600), (grey,) * 3).save(folder / picture.path)
        picture.width_px, picture.height_px = 800, 600
    study.save()
    simulate_study(study, 6, 60, effects=effects)
    return compute_results(load_dataset(study))


def found(results):
    tests = results.tables["tests"]
    return set(tests.loc[tests["found"], "measure"])


def test_planted_effects_are_found(tmp_path):
    results = simulated_results(tmp_path, ("fixation-duration", "saccade-length", "pupil-arousal", "pupil-brightness"))
    assert found(results) >= {"fixation_duration_ms", "saccade_length_deg", "pupil_change_mm"}
    means = results.tables["means"].set_index(["measure", "level"])["mean"]
    assert means["fixation_duration_ms", "pleasant"] > means["fixation_duration_ms", "unpleasant"]
    assert means["saccade_length_deg", "pleasant"] < means["saccade_length_deg", "unpleasant"]
    rise = results.pupil_by_arousal.effects[0].test.trends[0]
    assert rise.slope == pytest.approx(0.06, abs=0.025)


def test_brightness_alone_is_no_valence_effect(tmp_path):
    results = simulated_results(tmp_path, ("pupil-brightness",))
    pictures = results.tables["pictures"]
    assert between(pictures["pupil_change_mm"], pictures["valence_class"], ["unpleasant", "pleasant"]).p < 0.01
    assert "pupil_change_mm" in set(results.tables["tests"].dropna(subset="p")["measure"])
    assert found(results) == set()


def test_picture_means_pool_all_observers_events(study):
    add_fixations(study, "A", {"p0.png": [(100, 100, 100), (160, 180, 200), (160, 80, 300), (-40, 80, 200)]})
    add_fixations(study, "B", {"p0.png": [(100, 100, 600)]})
    row = measure_gaze(load_dataset(study), no_progress).pictures.loc["p0.png"]
    assert row[["fixation_duration_ms", "saccade_length_deg", "fixations_off_picture"]].tolist() == [300, 5, 1]
    assert row["saccade_slope_deg"] == pytest.approx((180 - np.degrees(np.arctan2(80, 60)) + 90) / 2)
    assert row["looking_away_percent"] == 12.5


def test_entropy_does_not_depend_on_the_files_resolution(study):
    add_fixations(study, "A", {name: [(200, 150, 200)] for name in ("p0.png", "p1.png", "p2.png")})
    dataset = load_dataset(study)
    dataset.pictures.loc["p0.png", ["width_px", "height_px", "px_per_degree", "sigma_px"]] *= 2
    dataset.fixations.loc[0, ["x", "y"]] *= 2
    entropy = measure_gaze(dataset, no_progress).pictures["entropy_bits"]
    assert entropy.tolist() == pytest.approx([np.log2(2 * np.pi * np.e * 20**2)] * 3, abs=0.02)


def test_the_methods_say_who_was_excluded_and_which_task_counts(study):
    for who in "AB":
        add_recording(study, who, [{"picture": "p0.png"}, {"picture": "p0.png", "task": "sam"}])
    settings = AnalysisSettings(exclusions=[{"participant": "B", "reason": "asleep"}])
    methods = " ".join(build_report(compute_results(load_dataset(study, settings))).sections[-1].items)
    assert "Of 2 trials, 1 (50.0%) had to be excluded, among them all those of 1 participant." in methods
    assert "excluded 1 of them by hand" in methods
    assert "from the task “free-viewing” only" in methods


def test_a_group_difference_is_found_and_small_groups_are_not_named(study):
    add_crowd(study, 5)
    for number in range(4):
        looks = {f"p{at}.png": [(200, 150, 700 + 9 * number * at), (100 + number, 90, 720)] for at in range(3)}
        add_fixations(study, f"Q{number}", looks)
    groups = {f"P{n}": "quick" for n in range(4)} | {"P4": "alone"} | {f"Q{n}": "slow" for n in range(4)}
    results = compute_results(load_dataset(study, AnalysisSettings(group_by="groups", groups=groups)))
    assert "fixation_duration_ms" in found(results)
    assert results.comparisons[-1].groups.sizes == {"quick": 4, "slow": 4}
    report = build_report(results)
    assert any(finding.startswith("Fixation duration differs by group") for finding in report.findings)
    quick, slow = (item for section in report.sections for item in section.items if "map: " in str(item)[:40])
    assert quick.value_range == slow.value_range == (0, slow.values.max())


def split_p(values, rng):
    labels = pd.Series(rng.permutation(len(values)) % 2, values.index).astype(str)
    return between(values, labels, ["0", "1"]).p


def test_random_splits_of_osie_differ_about_one_time_in_twenty(data, foveal, tmp_path):
    foveal("new", tmp_path / "s", "--picture-px", "800x600", "--px-per-degree", 24)
    foveal("import", tmp_path / "s", data / "osie" / "fixations.csv")
    trials, rng = measure_gaze(load_dataset(open_study(tmp_path / "s")), no_progress).trials, np.random.default_rng(0)
    means = [pooled_mean(trials, measure, ["participant"]) for measure in (DURATION, LENGTH, TILT)]
    assert 0.025 < np.mean([split_p(values, rng) < 0.05 for values in means for _ in range(200)]) < 0.075


def test_the_tested_group_iovc_does_not_depend_on_who_is_in_which_group(study):
    add_crowd(study, 6)
    dataset = load_dataset(study)
    one, other = (
        by_group(dataset, {f"P{n}": group for n, group in enumerate(split)}, no_progress)
        for split in ("aaabbb", "ababab")
    )
    pd.testing.assert_series_equal(one["all"], other["all"])
    assert not one["own"].equals(other["own"])
    assert set(by_group(dataset, {f"P{n}": group for n, group in enumerate("aaaabb")}, no_progress)["observers"]) == {2}


def test_the_pupil_needs_no_valence_classes(tmp_path):
    study = make_study(
        tmp_path, [None] * 4, files=True, screen=SCREEN, protocol=ProtocolSettings(picture_s=2, mask_s=1)
    )
    simulate_study(study, 2, 60)
    assert compute_results(load_dataset(study)).tables["pupil"]["adjusted_mm"].notna().any()


def test_the_pupil_is_adjusted_for_the_background_that_was_shown(tmp_path):
    protocol = ProtocolSettings(picture_s=2, mask_s=1, background="#ff0000")
    study = make_study(tmp_path, (2, 2, 8, 8), files=True, screen=SCREEN, protocol=protocol)
    simulate_study(study, 1, 60)
    study.manifest.protocol.background = "#ffffff"
    study.save()
    gaze = measure_gaze(load_dataset(study), no_progress)
    # The picture fills a quarter of the screen, and pure red has a luminance of 0.2126.
    level = np.log10(0.02 + 0.75 * 0.2126 + 0.25 * gaze.trials["picture"].map(gaze.pictures["luminance"]))
    np.testing.assert_allclose(gaze.brightness.covariates["brightness_1"], level - level.mean(), atol=1e-5)
