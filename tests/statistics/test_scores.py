import numpy as np
import pandas as pd
import pytest

from analysis.statistics.scores import over_people, person_scores, sensitivity, split_half


@pytest.mark.parametrize(("sd", "expected"), [(0, 0), (0.2, 0.29), (1, 0.91)])
def test_split_half_finds_the_share_of_a_score_that_is_the_persons_own(sd, expected):
    rng = np.random.default_rng(0)
    people = pd.Series(np.repeat(np.arange(400), 40))
    subtracted = pd.Series(np.arange(len(people)) % 2 == 0)
    values = 5 * rng.normal(size=400)[people] + sd * rng.normal(size=400)[people] * subtracted
    values += rng.normal(size=len(people))
    assert split_half(people, values, subtracted).r == pytest.approx(expected, abs=0.12)
    assert split_half(people, values).r > 0.99


def test_too_few_people_or_no_variation_gives_no_reliability():
    people = pd.Series(np.repeat(np.arange(6), 4))
    assert np.isnan(split_half(people, pd.Series(np.full(24, 0.1))).r)
    assert np.isnan(split_half(people, pd.Series(np.arange(24.0)).where(people < 4)).r)


def test_scores_and_their_interval():
    people = pd.Series(list("aaabbb"))
    scores = person_scores(people, pd.Series([5, 7, 1, 9, np.nan, 2]), pd.Series([False, False, True] * 2))
    assert scores.to_dict() == {"a": 5, "b": 7}
    assert list(over_people(scores.to_frame()).iloc[0]) == pytest.approx([2, 6, 6 - 12.706, 6 + 12.706], abs=1e-3)


def test_d_prime_stays_finite_for_a_perfect_score():
    found = sensitivity(*(pd.Series(counts) for counts in ([20, 15, 0], [20, 20, 0], [0, 5, 1], [20, 20, 4])))
    assert list(found["d_prime"]) == pytest.approx([3.9615, 1.2750, np.nan], abs=1e-3, nan_ok=True)
    assert list(found["criterion"][:2]) == pytest.approx([0, 0])
