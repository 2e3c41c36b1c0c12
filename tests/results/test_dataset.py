import os
import shutil

import numpy as np
import pytest
from PIL import Image

from analysis.dataset.dataset import load_dataset, load_pictures
from analysis.dataset.settings import (
    AnalysisSettings,
    Area,
    Exclusion,
    load_settings,
    save_settings,
)
from analysis.events import slides as slide_events
from analysis.gaze.areas import area_measures
from analysis.gaze.maps import picture_map
from tests.results.studies import LOOKS, add_fixations, add_recording, every_picture, make_study
from tracker.errors import FovealError
from tracker.files import sha256_of
from tracker.participants.private import PrivateAnswers, write_private
from tracker.study.screen import Screen


def load(study, **settings):
    return load_dataset(study, AnalysisSettings(**settings))


def test_each_trial_gets_its_reason(study):
    shown = {
        "practice": {"picture": "p0.png", "practice": True},
        "": {"picture": "p0.png"},
        "second viewing": {"picture": "p0.png", "viewing": 2},
        "another task": {"picture": "p0.png", "task": "sam"},
        "broken trial": {"picture": "p1.png", "completed": False},
        "skipped by the participant": {"picture": "p1.png", "completed": False, "skipped": True},
        "loss over 25%": {"picture": "p1.png", "lost": 0.4},
        "by hand: sneezed": {"picture": "p2.png"},
    }
    add_recording(study, "A", shown.values(), error_deg=0.5)
    add_recording(study, "B", [{"picture": "p0.png"}], error_deg=2.5)
    dataset = load(study, exclusions=[Exclusion(reason="sneezed", session="A.h5", trial=7)])
    assert list(dataset.trials["excluded"]) == [*shown, "calibration error over 2°"]
    assert set(dataset.fixations["trial"]) == set(dataset.saccades["trial"]) == {1}


def test_a_fixation_from_before_the_onset_is_in_no_map(study):
    add_recording(study, "A", [{"picture": "p0.png"}])
    dataset = load(study)
    assert list(dataset.fixations["mapped"]) == [False, True, True, True]
    assert list(dataset.fixations["timed"]) == [False, True, True, False]
    assert picture_map(dataset, "p0.png")[150, 200] == 0


def test_a_window_keeps_what_lies_in_it(study):
    add_recording(study, "A", [{"picture": "p0.png"}])
    fixations = load(study, window_ms=(700, 1200)).fixations
    np.testing.assert_allclose(fixations[["x", "y"]], LOOKS[1:3], atol=1)
    assert (fixations["start_ms"].min(), fixations["end_ms"].max(), fixations["timed"].any()) == (700, 1200, False)
    with pytest.raises(FovealError, match="another time window"):
        load(study, window_ms=(5000, 6000))


def test_a_window_on_fixation_tables_is_refused(study):
    add_fixations(study, "A", {"p0.png": [(5, 5, 200)]})
    with pytest.raises(FovealError, match="no time window"):
        load(study, window_ms=(0, 500))


def test_maps_by_duration_and_by_participant(study):
    add_fixations(study, "A", {"p0.png": [(100, 150, 300)]})
    add_fixations(study, "B", {"p0.png": [(300, 150, 100)]})
    assert picture_map(load(study), "p0.png", shape=(1, 2))[0] == pytest.approx([0.5, 0.5])
    assert picture_map(load(study, weight="duration"), "p0.png", shape=(1, 2))[0] == pytest.approx([0.75, 0.25])
    assert picture_map(load(study), "p0.png", ["B"], (1, 2))[0] == pytest.approx([0, 1])


def test_screens_are_combined_in_picture_pixels(study):
    add_recording(study, "A", [{"picture": "p0.png"}])
    large = Screen(width_px=1920, height_px=1080, width_mm=528, height_mm=297, distance_mm=650)
    add_recording(study, "B", [{"picture": "p0.png"}], large, width_deg=25)
    np.testing.assert_allclose(load(study).fixations[["x", "y"]], LOOKS * 2, atol=1)


def test_sittings_are_one_participant_and_a_repeat_keeps_its_rating(study):
    rated = {"picture": "p0.png", "task": "sam"}
    add_recording(study, "A", [rated | {"rating": {"valence": 2}}])
    add_recording(study, "A", [rated | {"rating": {"valence": 4}}, {"picture": "p1.png", "task": "sam"}], sitting=2)
    dataset = load(study, min_raters=1)
    assert list(dataset.trials["excluded"]) == ["", "second viewing", ""]
    assert list(dataset.ratings["excluded"]) == ["", ""]
    assert dataset.pictures.loc["p0.png", ["valence_mean", "valence_n"]].tolist() == [3, 1]


def test_a_pilot_under_the_same_id_lends_neither_its_answers_nor_a_warning(study):
    for who in "ABC":
        for pilot, gender in ((False, "Woman"), (True, "Man")):
            path = add_recording(study, who, [{"picture": "p0.png"}], pilot=pilot)
            write_private(study, path, PrivateAnswers(participant=who, demographics={"gender": gender}))
    dataset = load(study, exclusions=[Exclusion(reason="a test", session=path.name)])
    assert dataset.groups == dict.fromkeys("ABC", "Woman")
    assert not [note for note in dataset.notes if "exclusion" in note]
    assert load(study, kind="pilot").groups == dict.fromkeys("ABC", "Man")


@pytest.mark.parametrize("condition", ["category=Animal|Scnee", "category!=Scnee"])
def test_a_misspelt_value_in_a_filter_is_refused(study, condition):
    add_fixations(study, "A", {"p0.png": [(5, 5, 200)]})
    with pytest.raises(FovealError, match=r"'scnee'.*Animal.*Scene"):
        load(study, filters=[condition])


def test_kinds_are_never_pooled(study):
    kinds = {"S": {"source": "simulated"}, "P": {"pilot": True}, "M": {"source": "mouse"}, "R": {"source": "replay"}}
    add_recording(study, "S", [{"picture": "p0.png"}], **kinds.pop("S"))
    assert load(study).simulated
    for name, info in (kinds | {"real": {}}).items():
        add_recording(study, name, [{"picture": "p0.png"}], **info)
    dataset = load(study)
    assert (dataset.kind, set(dataset.trials["participant"])) == ("real", {"real"})
    assert sum("never pooled" in note for note in dataset.notes) == 4
    assert set(load(study, kind="pilot").trials["participant"]) == {"P"}


def test_copies_and_damaged_files_are_left_out_and_named(study):
    path = add_recording(study, "A", every_picture(study))
    shutil.copy(path, path.with_name("A (1).h5"))
    path.with_name("cut.h5").write_bytes(path.read_bytes()[:3000])
    dataset = load(study)
    reasons = dataset.sessions.set_index("session")["left_out"]
    assert len(dataset.trials) == 3
    assert reasons["A (1).h5"] == "a copy of A.h5"
    assert reasons["cut.h5"].startswith("cut.h5 is damaged")


def test_another_protocol_is_flagged(study):
    add_recording(study, "A", every_picture(study))
    study.manifest.protocol.picture_s = 3
    add_recording(study, "B", every_picture(study))
    assert list(load(study).sessions["protocol_differences"]) == ["picture_s was 5.0", ""]


def test_a_changed_picture_is_noticed_and_versions_are_not_pooled(tmp_path):
    study = make_study(tmp_path, files=True)
    add_recording(study, "A", every_picture(study))
    Image.new("RGB", (400, 300), "red").save(tmp_path / "p1.png")
    assert load(study).notes == ["The picture file has changed since it was shown, by its hash: p1.png."]
    study.manifest.pictures[1].sha256 = sha256_of(tmp_path / "p1.png")
    assert load(study).pictures.at["p1.png", "file"] == "changed"
    add_recording(study, "B", every_picture(study))
    assert list(load(study).trials["excluded"]) == ["", "a different picture file", "", "", "", ""]


def test_rating_rules_and_classes_from_own_ratings(tmp_path):
    study = make_study(tmp_path, valences=(None, None))
    pages = [
        {"valence": 7, "arousal": 3},
        {"valence": 8},
        {"valence": 9, "awe": True},
        {"valence": 1, "viewing_ms": 2499},
    ]
    for number, page in enumerate([*pages, {"valence": 1, "submitted": False}]):
        second = [{"picture": "p1.png", "task": "sam", "rating": {"valence": 2}}] * (number < 2)
        add_recording(
            study, f"P{number}", [{"picture": "p0.png", "task": "sam", "rating": page}, *second], source="none"
        )
    pictures = load_pictures(study)
    first = pictures.loc["p0.png"]
    assert first[["valence_mean", "valence_sd", "valence_n", "arousal_n", "awe_count"]].tolist() == [8, 1, 3, 1, 1]
    assert (first["valence_class"], pictures.attrs["class_source"]) == ("pleasant", "ratings")
    assert pictures[["arousal_mean"]].isna().all(axis=None)
    assert pictures.loc["p1.png", ["valence_mean", "valence_class"]].isna().all()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"filters": ["Category = animal"]}, [1]),
        ({"filters": ["category!=Animal", "valence>=4,5"]}, [2]),
        ({"filters": ["valence_class=pleasant|neutral"]}, [1, 2]),
        ({"filters": ["valence_men<5"]}, [0, 1]),
        ({"picture_set": "gender-agreed"}, [0]),
    ],
)
def test_picture_sets(study, settings, expected):
    for picture, (men, women) in zip(study.manifest.pictures, [(2, 3), (3.9, 4.1)], strict=False):
        picture.norms.valence_men, picture.norms.valence_women = men, women
    assert list(load_pictures(study, AnalysisSettings(**settings)).index) == [f"p{i}.png" for i in expected]


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("colour=red", "category"),
        ("category>3", "only numbers"),
        ("animals", "comparison"),
        ("valence>9", "No picture"),
    ],
)
def test_a_bad_filter_says_why(study, condition, message):
    with pytest.raises(FovealError, match=message):
        load_pictures(study, AnalysisSettings(filters=[condition]))


def test_detection_is_redone_only_for_what_changed(study, monkeypatch):
    detected, real = [], slide_events.session_events

    def counting(session, detector):
        detected.append(session.path.stem)
        return real(session, detector)

    monkeypatch.setattr(slide_events, "session_events", counting)
    path = add_recording(study, "A", [{"picture": "p0.png"}])
    first = load(study)
    other = add_recording(study, "B", [{"picture": "p0.png"}])
    assert load(study).fingerprint != first.fingerprint
    assert detected == ["A", "B"]

    stamp = path.stat()
    path.unlink()
    add_recording(study, "A", [{"picture": "p0.png", "lost": 0.5}])
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert list(load(study).analysed["participant"]) == ["B"]
    other.unlink()
    load(study)
    (entry,) = (study.results_dir / "cache" / "events").iterdir()
    entry.write_bytes(entry.read_bytes()[:500])
    load(study)
    load(study, detector="idt")
    assert detected == ["A", "B", "A", "A", "A"]


def test_areas(study):
    add_fixations(study, "A", {"p0.png": [(200, 150, 90), (10, 10, 100), (20, 20, 200), (-5, 9, 50), (30, 30, 300)]})
    add_fixations(study, "B", {"p0.png": [(95, 95, 400)]})
    areas = [
        Area(name="box", shape="rectangle", points=[(100, 100), (0, 0)]),
        Area(name="oval", shape="ellipse", points=[(0, 0), (100, 100)]),
        Area(name="wedge", shape="polygon", points=[(0, 0), (50, 0), (0, 50)]),
    ]
    by_trial, summary = area_measures(load(study, areas={"p0.png": areas}))
    rows = by_trial.set_index(["area", "participant"]).loc[:, "fixations_before":]
    assert rows.loc["box", "A"].tolist() == [1, 100, 3, 600, 2, 1]
    assert rows.loc["oval", "A"].tolist() == [2, 200, 2, 500, 2, 1]
    np.testing.assert_array_equal(rows.loc["wedge", "B"], [np.nan, np.nan, 0, 0, 0, 0])
    assert list(summary["share_of_observers"]) == [1, 0.5, 0.5]


def test_time_to_first_fixation_ignores_where_the_eyes_already_were(study):
    add_recording(study, "A", [{"picture": "p0.png"}])
    areas = [Area(name=str(x), shape="rectangle", points=[(x - 20, y - 20), (x + 20, y + 20)]) for x, y in LOOKS[:3]]
    by_trial, _ = area_measures(load(study, areas={"p0.png": areas}))
    np.testing.assert_allclose(by_trial["time_to_first_fixation_ms"], [np.nan, 500, 1000], atol=40)


def test_settings_survive_saving(study):
    exclusions = [Exclusion(reason="ill", participant="A"), Exclusion(reason="x", session="A.h5", trial=1)]
    save_settings(study, AnalysisSettings(sigma_px=9, exclusions=exclusions, groups={"A": "x", "B": "y"}))
    assert load_settings(study) == AnalysisSettings(sigma_px=9, exclusions=exclusions, groups={"A": "x", "B": "y"})
    with pytest.raises(FovealError, match="window"):
        save_settings(study, AnalysisSettings().model_copy(update={"window_ms": (5, 1)}))


def test_an_uncalibrated_eye_does_not_count_against_a_one_eyed_participant(study):
    add_recording(study, "A", [{"picture": "p0.png"}], error_deg=(0.5, 6), eyes="left")
    assert list(load(study).analysed["calibration_error_deg"]) == [0.5]


def test_an_area_that_nobody_looked_at_has_no_time_to_first_fixation(study):
    add_fixations(study, "A", {"p0.png": [(200, 150, 90)]})
    corner = [Area(name="corner", shape="rectangle", points=[(0, 0), (9, 9)])]
    dataset = load(study, areas={"p0.png": corner, "p1.png": corner, "typo.png": corner})
    (row,) = area_measures(dataset)[1].to_dict("records")
    assert (row["share_of_observers"], row["fixation_count"], np.isnan(row["first_fixation_ms"])) == (0, 0, True)
    assert "typo.png" in dataset.notes[0]
