import random
from collections import Counter, defaultdict
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from analysis.readers.norms.reader import read_norms
from tracker.errors import FovealError
from tracker.study.editing.changes import with_fields
from tracker.study.manifest import Manifest, Norms, Picture
from tracker.study.model.settings import ProtocolName, ProtocolSettings
from tracker.study.model.texts import Texts
from tracker.study.new import create_study
from tracker.study.planning.counterbalancing import next_number, round_size
from tracker.study.planning.plan import check_trials, make_plan
from tracker.study.presets.catalogue import CATALOGUE, pairing_notes, settings_in_use, texts_in_use
from tracker.study.presets.designs import PRESETS, design_of

DEALT = {
    "pairs": ["side"],
    "array": ["layout"],
    "dot-probe": ["side", "congruency"],
    "regulation": ["cue"],
    "recognition": ["status"],
}


def study_of(name, unpleasant=6, neutral=12, pleasant=6, **protocol):
    rng = random.Random(1)
    valences = [2] * unpleasant + [5] * neutral + [8] * pleasant
    pictures = [
        Picture(path=f"{number}.png", norms=Norms(valence=valence), luminance=rng.random())
        for number, valence in enumerate(valences)
    ]
    return Manifest(protocol=ProtocolSettings(name=name, **protocol), pictures=pictures)


def shown(plan, trial):
    return plan.slides_of(trial)[plan.block_of(trial).main_index].elements


def spread(counts, size):
    values = [*counts.values(), *[0] * (size - len(counts))]
    return max(values) - min(values)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    name=st.sampled_from(list(DEALT)),
    sizes=st.tuples(st.integers(1, 12), st.integers(2, 25), st.integers(1, 12)),
    drop_outs=st.lists(st.booleans() | st.just(False), min_size=1, max_size=18),
    seed=st.integers(0, 99),
)
def test_counterbalancing_holds_for_any_pictures_and_people_with_drop_outs(name, sizes, drop_outs, seed):
    manifest = study_of(name, *sizes, seed=seed)
    design = design_of(manifest)
    size = round_size(design)
    held = []
    for drops_out in drop_outs:  # Somebody who was recorded earlier withdraws, or this one never finishes.
        held.append(next_number(design, held))
        if drops_out:
            held.pop(seed % len(held))
    while len(held) % size or spread(Counter(number % size for number in held), size):
        held.append(next_number(design, held))
    assert len(held) < len(drop_outs) + size
    by_row = defaultdict(Counter)
    for number in held:
        trials = [trial for trial in make_plan(manifest, number, number=number).trials if trial.block != "study"]
        by_class = defaultdict(Counter)
        for trial in trials:
            cell = tuple(trial.values[column] for column in DEALT[name])
            by_row[trial.row][cell] += 1
            by_class[trial.values.get("valence class")][cell] += 1
        for index in range(len(DEALT[name])):
            for cells in [*by_class.values(), sum(by_class.values(), Counter())]:
                levels = Counter(cell[index] for cell in cells.elements())
                assert spread(levels, 4 if name == "array" else 2) <= 1
    assert all(spread(cells, size) == 0 for cells in by_row.values())


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("extras", [{}, {"practice_trials": 1, "baseline_s": 1, "baseline": "scrambled", "cross_s": 1}])
def test_every_preset_gives_trials_that_can_run(name, extras):
    manifest = study_of(name, **extras)
    plan = make_plan(manifest, 0)
    check_trials(manifest, plan)
    counts = {"combined": 48, "pairs": 12, "array": 6, "dot-probe": 12, "recognition": 36}
    assert (
        counts.get(name, 24) - 2 * bool(extras)
        <= sum(not trial.practice for trial in plan.trials)
        <= counts.get(name, 24)
    )


@pytest.mark.parametrize("name", get_args(ProtocolName))
def test_the_settings_that_design_hides_have_no_effect(name):
    manifest = study_of(name, baseline_s=1)
    others = {"pair_by": "tag", "pair_with": "pleasant", "match_luminance": False, "baseline": "scrambled"}
    assert name in CATALOGUE
    for setting in ProtocolSettings.model_fields.keys() - {"name", *settings_in_use(manifest)}:
        changed = with_fields(manifest.protocol, **{setting: others.get(setting, 7)})
        assert design_of(manifest.model_copy(update={"protocol": changed})) == design_of(manifest), setting


@pytest.mark.parametrize("name", get_args(ProtocolName))
def test_the_texts_that_design_hides_have_no_effect_and_the_others_are_not_the_presets(name):
    manifest = study_of(name)
    design = design_of(manifest)
    for_any_design = texts_in_use(manifest.model_copy(update={"design": design}))
    for field, text in Texts():
        other = "Other" if isinstance(text, str) else [f"{each}!" for each in text]
        changed = manifest.model_copy(update={"text": with_fields(manifest.text, **{field: other})})
        assert (design_of(changed) != design) == (field in texts_in_use(manifest) and field not in for_any_design), (
            field
        )


def test_pairs_match_on_luminance_use_no_picture_twice_and_keep_the_classes_even():
    manifest = study_of("pairs", 40, 20, 60)
    luminance = {picture.name: picture.luminance for picture in manifest.pictures}
    plan = make_plan(manifest, 0)
    pairs = [shown(plan, trial) for trial in plan.trials]
    assert Counter(each.role for pair in pairs for each in pair) == {"neutral": 20, "pleasant": 10, "unpleasant": 10}
    assert len({each.content for pair in pairs for each in pair}) == 40
    assert max(abs(luminance[a.content] - luminance[b.content]) for a, b in pairs) < 0.05
    assert "leave 80 over" in pairing_notes(manifest)[0]


def test_a_probe_takes_the_place_and_role_of_one_picture():
    plan = make_plan(study_of("dot-probe"), 0)
    for trial in plan.trials:
        _, pair, probe, _ = plan.slides_of(trial)
        (behind,) = [each for each in pair.elements if each.slot == probe.elements[0].slot]
        assert (behind.role, behind.slot) == (probe.elements[0].role, probe.correct)
        assert (behind.role == "neutral") == (trial.values["congruency"] == "incongruent")


def test_an_array_has_four_roles_in_four_places():
    plan = make_plan(study_of("array"), 0)
    for trial in plan.trials:
        assert [each.role for each in shown(plan, trial)] == ["pleasant", "unpleasant", "neutral", "neutral 2"]
        assert len({each.slot for each in shown(plan, trial)}) == 4


def test_the_old_pictures_are_those_that_were_viewed():
    trials = make_plan(study_of("recognition"), 0).trials
    viewed = {trial.values["picture"] for trial in trials if trial.block == "study"}
    assert viewed == {t.values["picture"] for t in trials if t.block == "test" and t.values["status"] == "old"}


def test_a_table_of_tags_makes_pairs_and_new_names_what_it_leaves_out(tmp_path):
    folder = tmp_path / "pictures"
    folder.mkdir()
    for name, grey in {"a": 10, "b": 200, "c": 12, "d": 190}.items():
        Image.new("L", (8, 8), grey).save(folder / f"{name}.png")
    Image.new("L", (8, 8)).save(folder / "e.gif", save_all=True, append_images=[Image.new("L", (8, 8), 99)])
    (folder / "clip.MP4").touch()
    (tmp_path / "tags.csv").write_text("picture,kind,id\na,food,k\nb,food,l\nc,Neutral,m\nd,Neutral,n\n")
    study, notes = create_study(
        tmp_path / "s", pictures=folder, norms=read_norms(tmp_path / "tags.csv"), protocol="pairs"
    )
    plan = make_plan(study.manifest, 0)
    pairs = {tuple((each.content, each.role) for each in shown(plan, trial)) for trial in plan.trials}
    assert pairs == {(("a.png", "food"), ("c.png", "Neutral")), (("b.png", "food"), ("d.png", "Neutral"))}
    assert "clip.MP4" in notes[0]
    assert "first frame" in notes[1]
    assert "e.gif" in notes[1]


def test_a_set_with_no_neutral_partner_says_why_it_has_no_trials():
    assert "too few of 'calm'" in pairing_notes(study_of("pairs", pair_with="calm"))[0]


@pytest.mark.parametrize("name", ["pairs", "array", "dot-probe"])
def test_pictures_that_come_back_go_through_every_combination(name):
    plan = make_plan(study_of(name, times=4), 0)
    cells = Counter((trial.row, *(trial.values[column] for column in DEALT[name])) for trial in plan.trials)
    assert len(plan.trials) == (24 if name == "array" else 48)
    assert set(cells.values()) == {2 if name == "pairs" else 1}
    assert all(len({each.slot for each in shown(plan, trial)}) == len(shown(plan, trial)) for trial in plan.trials)


def test_a_block_keeps_the_levels_that_it_picked_its_rows_by():
    manifest = study_of("dot-probe", times=2)
    manifest.design = design_of(manifest)
    manifest.design.visits[0].blocks[-1].when = {"side": ["left"]}
    cells = Counter((trial.values["side"], trial.values["congruency"]) for trial in make_plan(manifest, 0).trials)
    assert cells == {("left", "congruent"): 6, ("left", "incongruent"): 6}


@pytest.mark.parametrize("number", range(1, 5))
def test_the_probe_is_as_often_left_as_right_when_classes_do_not_divide_by_four(number):
    trials = make_plan(study_of("dot-probe"), 0, number=number).trials
    assert Counter(trial.values["probe side"] for trial in trials) == {"left": 6, "right": 6}


@pytest.mark.parametrize("seed", range(3))
def test_a_short_run_calls_only_what_it_showed_old(seed):
    trials = make_plan(study_of("recognition"), seed, trials=12).trials
    viewed = {trial.row for trial in trials[:6]}
    assert [trial.values["status"] == "old" for trial in trials[6:]] == [trial.row in viewed for trial in trials[6:]]


def test_a_template_with_nothing_to_pair_does_not_ask_for_rows():
    with pytest.raises(FovealError, match="Add pictures, or a table of norms or tags"):
        make_plan(study_of("pairs", unpleasant=0, neutral=6, pleasant=0), 0)
