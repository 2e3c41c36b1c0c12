import random
from collections import Counter, namedtuple
from itertools import groupby, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.errors import FovealError
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.model.names import fill
from tracker.study.model.settings import CalibrationSettings, ProtocolSettings
from tracker.study.model.texts import Texts
from tracker.study.planning import plan as planning
from tracker.study.planning.duration import expected_seconds
from tracker.study.planning.orders import capped_order, shortest_run
from tracker.study.planning.plan import order_seed


def manifest(valences, **protocol):
    pictures = [Picture(path=f"p{n}.jpg", norms=Norms(valence=valence)) for n, valence in enumerate(valences)]
    return Manifest(pictures=pictures, protocol=ProtocolSettings(**protocol))


Planned = namedtuple("Planned", "picture task viewing practice")


def make_plan(*arguments, **options):
    trials = planning.make_plan(*arguments, **options).trials
    return [Planned(trial.values["picture"], trial.block, trial.viewing, trial.practice) for trial in trials]


def test_each_participant_has_an_order_of_their_own_that_can_be_made_again():
    study = manifest([2, 5, 8] * 10)
    first, again, other = (make_plan(study, order_seed(0, name)) for name in ("P01", "P01", "P02"))
    assert first == again != other
    assert sorted(first) == sorted(other)
    assert order_seed(1, "P01") != order_seed(0, "P01")


@given(st.lists(st.integers(0, 25), min_size=4, max_size=4), st.integers(1, 4), st.integers(0, 999))
def test_runs_of_a_class_are_capped_or_as_short_as_they_can_be(sizes, cap, seed):
    counts = dict(zip(["a", "b", "c", None], sizes, strict=True))
    classes = {f"{key}{n}": key for key, size in counts.items() for n in range(size)}
    order = capped_order(list(classes), classes, cap, random.Random(seed))
    assert sorted(order) == sorted(classes)
    runs = [len(list(run)) for key, run in groupby(order, classes.get) if key is not None]
    assert max(runs, default=0) <= max(cap, shortest_run(counts))


def test_the_shortest_possible_run():
    assert shortest_run({"a": 10, "b": 1}) == 5
    assert shortest_run({"a": 3, "b": 2}) == 1
    assert shortest_run({None: 9}) == 1


def test_a_large_class_is_spread_over_the_whole_session():
    classes = {f"p{n}": "pleasant" if n < 60 else "neutral" if n < 85 else "unpleasant" for n in range(100)}
    orders = [capped_order(list(classes), classes, 3, random.Random(seed)) for seed in range(150)]
    shares = [sum(classes[name] == "pleasant" for order in orders for name in order[at : at + 25]) for at in (0, 75)]
    assert [share / 150 / 25 for share in shares] == pytest.approx([0.6, 0.6], abs=0.02)


def test_repeats_are_second_viewings_and_never_follow_the_first_at_once():
    for seed in range(20):
        plan = make_plan(manifest([2, 5, 8] * 4, repeats=5), seed)
        assert Counter(planned.viewing for planned in plan) == {1: 12, 2: 5}
        assert all(first.picture != second.picture for first, second in pairwise(plan))


def test_combined_rates_what_it_showed_and_trials_does_not_count_practice():
    plan = make_plan(manifest([2, 5, 8] * 4, name="combined", practice_trials=2), 0, trials=5)
    tasks = [(planned.task, planned.practice) for planned in plan]
    assert [(*key, len(list(run))) for key, run in groupby(tasks)] == [
        ("free-viewing", True, 2),
        ("free-viewing", False, 3),
        ("sam", True, 2),
        ("sam", False, 2),
    ]
    assert {planned.picture for planned in plan[7:]} < {planned.picture for planned in plan[2:5]}


def test_practice_never_spoils_a_first_look():
    study = manifest([2, 5.1, 8, 4.5], practice_trials=1)
    plan = make_plan(study, 0)
    assert [planned.picture for planned in plan if planned.practice] == ["p1.jpg"]
    assert len({planned.picture for planned in plan}) == len(plan) == 4
    study.pictures[0].practice = True
    assert [planned.picture for planned in make_plan(study, 0) if planned.practice] == ["p0.jpg"]


def test_subsets_keep_the_mix_of_classes_and_show_every_picture_equally_often():
    study, shown = manifest([2] * 10 + [5] * 20 + [8] * 30, pictures_per_participant=15), Counter()
    valence = {picture.name: picture.norms.valence for picture in study.pictures}
    for seed in range(12):
        names = [planned.picture for planned in make_plan(study, seed, shown=shown)]
        mix = Counter(map(valence.get, names))
        assert (len(set(names)), mix[5]) == (15, 5)
        assert mix[2] in (2, 3)
        shown.update(names)
    assert set(shown.values()) == {3}


def test_a_study_with_no_pictures_says_so():
    with pytest.raises(FovealError, match="no pictures"):
        make_plan(manifest([]), 0)


def test_the_expected_length_of_the_papers_session():
    study = manifest([5] * 382, repeats=15)
    assert expected_seconds(study.protocol, planning.make_plan(study, 0)) == 180 + 2 + 397 * 7


@pytest.mark.parametrize("model", [ProtocolSettings, CalibrationSettings, Texts])
def test_every_setting_explains_itself(model):
    assert [name for name, field in model.model_fields.items() if not field.description] == []


def test_braces_in_a_users_text_stay_text():
    assert fill("{key} {0} {a.b} {", {"key": "X"}) == "X {0} {a.b} {"
