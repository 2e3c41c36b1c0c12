from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from analysis.learning.gaze_features import gaze_predictors
from analysis.learning.gaze_patterns import gaze_patterns
from analysis.learning.gaze_set import gaze_measures
from analysis.learning.request import GAZE_SETS
from tests.learning.helpers import random_viewing, viewing_of


def vectors(name, viewings):
    labels = np.arange(len(viewings)) % 3
    return gaze_predictors(name, viewings).learn(labels, 1, np.random.default_rng(0))[1]


def test_sets_have_the_papers_sizes():
    rng = np.random.default_rng(0)
    viewings = [random_viewing(rng) for _ in range(6)]
    assert {name: vectors(name, viewings).shape[1] for name in GAZE_SETS} == {
        **{"gaze": 653, "density": 300, "entropy": 1, "duration": 2, "length": 2, "slope": 2, "iovc": 2},
        **{"duration-histogram": 60, "length-histogram": 50, "slope-histogram": 30, "fisher": 180},
    }


def test_means_and_histograms_of_a_known_path():
    viewing = viewing_of([[(100, 100), (400, 100), (400, 500)]], [100, 200, 600])
    assert gaze_predictors("duration", [viewing]).items[0] == pytest.approx([300, np.std([100, 200, 600])])
    assert gaze_predictors("length", [viewing]).items[0] == pytest.approx([350, 50])
    assert gaze_predictors("slope", [viewing]).items[0] == pytest.approx([45, 45])
    assert np.flatnonzero(vectors("slope-histogram", [viewing])[0]).tolist() == [0, 15]
    assert np.flatnonzero(vectors("duration-histogram", [viewing])[0]).tolist() == [0, 12, 59]


def test_a_fixation_cut_short_has_no_duration():
    viewing = replace(viewing_of([[(1, 1), (9, 9), (5, 5)]], [200, 200, 50]), timed=np.array([True, True, False]))
    assert gaze_predictors("duration", [viewing]).items[0] == pytest.approx([200, 0])
    assert gaze_measures(viewing)["duration_sd"] == pytest.approx(0)


def test_agreement_follows_the_stage_and_novelty_the_returns():
    measures = gaze_measures(viewing_of([[(400, 300), (0, 300), (400, 300)], [(400, 300), (800, 300), (400, 300)]]))
    assert measures["agreement_fine_1"] == pytest.approx(np.log(1.01))
    assert measures["agreement_fine_2"] == pytest.approx(np.log(0.01))
    assert measures["spread_2"] == pytest.approx(np.log(0.81))
    assert (measures["novelty_fine_2"], measures["novelty_fine_3"]) == pytest.approx((1, 0))
    assert measures["turn_onward"] == pytest.approx(-1)
    assert np.isnan(measures["agreement_fine_later"])


@pytest.mark.parametrize("name", ["gaze", "entropy", "density", "iovc"])
def test_sets_ignore_the_pictures_resolution(name):
    viewing = random_viewing(np.random.default_rng(0), fixations=10)
    doubled = replace(viewing, size_px=(1600, 1200), sigma_px=48, x_px=2 * viewing.x_px, y_px=2 * viewing.y_px)
    np.testing.assert_allclose(*gaze_predictors(name, [viewing, doubled]).items, atol=1e-9 if name == "gaze" else 0.01)


def test_panels_of_many_observers_give_the_same_agreement():
    path = np.random.default_rng(0).uniform(0, 600, (10, 2))
    few, many = (gaze_measures(viewing_of([path] * count)) for count in (4, 200))
    assert many["agreement_medium_later"] == pytest.approx(few["agreement_medium_later"])


def test_patterns_tell_which_places_got_the_long_fixations():
    paths = [[(100, 300), (700, 300)], [(700, 300), (100, 300)]]
    long_on_left = viewing_of(paths, [600, 150, 150, 600])
    long_on_right = viewing_of(paths, [150, 600, 600, 150])
    reordered = viewing_of(paths[::-1], [150, 600, 600, 150])
    assert gaze_patterns(reordered) == pytest.approx(gaze_patterns(long_on_left), abs=1e-5)
    assert np.abs(gaze_patterns(long_on_right) - gaze_patterns(long_on_left)).mean() > 0.1


places = st.tuples(st.sampled_from([-50, 0, 400, 799]), st.sampled_from([0, 300, 700]))


@settings(max_examples=15)
@given(st.lists(st.lists(places, min_size=1, max_size=4), min_size=1, max_size=3), st.sampled_from([0, 250, np.nan]))
def test_any_scanpaths_give_finite_vectors(paths, duration_ms):
    viewings = [viewing_of(paths, duration_ms), viewing_of([[(5, 5)]]), viewing_of(paths)] * 2
    for name in GAZE_SETS:
        assert np.isfinite(vectors(name, viewings)).all(), name
