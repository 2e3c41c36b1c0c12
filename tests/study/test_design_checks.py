from pathlib import Path

import pytest

from analysis.readers.tables.grid import read_grid
from tests.study.test_templates import study_of
from tracker.errors import FovealError
from tracker.study.editing import blanks
from tracker.study.editing.changes import replaced, with_fields, with_table
from tracker.study.editing.checks import flags, problems
from tracker.study.editing.differences import differences
from tracker.study.editing.light import light_step, with_baseline
from tracker.study.editing.typed_tables import form_from_grid, grid_rows, pasted_grid
from tracker.study.model.design import Condition, Design, FormBlock
from tracker.study.presets.designs import PRESETS, design_of

TRIALS = "visits", 0, "blocks", 2


def even_study(name):
    manifest = study_of(name, 12, 12, 12)
    for number, picture in enumerate(manifest.pictures):
        picture.luminance = 0.1 + number % 2 * 0.2
    return manifest


def own(manifest, design):
    return manifest.model_copy(update={"design": design})


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_on_an_even_set_raises_no_flag(name):
    assert problems(even_study(name)) + flags(even_study(name)) == []


def test_a_class_that_keeps_to_one_side_is_flagged():
    manifest = even_study("pairs")
    design = design_of(manifest)
    for element, slot in enumerate(["left", "right"]):
        design = replaced(design, (*TRIALS, "slides", 1, "elements", element, "slot"), slot)
    (flag,) = flags(own(manifest, design))
    assert flag.startswith("Place on the screen goes with valence class")


def test_a_class_that_comes_first_is_flagged():
    manifest = even_study("free-viewing")
    (flag,) = flags(own(manifest, replaced(design_of(manifest), (*TRIALS, "order"), "table")))
    assert "unpleasant comes before pleasant" in flag


def test_a_brighter_class_and_an_uneven_one_are_flagged():
    manifest = even_study("free-viewing")
    for picture in manifest.pictures[24:]:
        picture.luminance += 0.2
    (flag,) = flags(manifest)
    assert "pleasant pictures are 1.9 SD brighter" in flag  # 0.2 against an SD of 0.1 √(12/11).
    assert "50% neutral" in flags(study_of("free-viewing"))[0]


def test_conditions_that_go_together_are_flagged():
    manifest = even_study("free-viewing")
    rows = [
        {"picture": each.name, "cue": "look" if each.norms.valence < 6 else "rethink"} for each in manifest.pictures
    ]
    conditions = [Condition(name="valence class"), Condition(name="cue")]
    found = flags(own(manifest, with_table(design_of(manifest), "pictures", rows=rows, conditions=conditions)))
    assert any("valence class and cue go together" in flag for flag in found)


def test_a_slide_that_names_no_column_is_a_problem():
    manifest = even_study("free-viewing")
    design = replaced(design_of(manifest), (*TRIALS, "slides"), [blanks.SLIDES["Two pictures"]])
    assert "'partner'" in problems(own(manifest, design))[0]


@pytest.mark.parametrize("customised", [False, True])
def test_the_step_in_light_is_known_and_a_baseline_removes_it(customised):
    manifest = even_study("free-viewing")
    for picture in manifest.pictures:
        picture.luminance = 0.05
    manifest = own(manifest, design_of(manifest) if customised else None)
    assert light_step(manifest, design_of(manifest).visits[0].blocks[2]) == pytest.approx(0.2259 / 0.06, abs=0.01)
    manifest = with_baseline(manifest, "mean-luminance", 0, 2)
    assert light_step(manifest, design_of(manifest).visits[0].blocks[2]) is None


def test_only_changes_that_reach_a_session_are_differences():
    manifest = even_study("pairs")
    design = design_of(manifest)

    def setting(**fields):
        return manifest.model_copy(update={"protocol": with_fields(manifest.protocol, **fields)})

    assert differences(manifest, setting(pair_s=2)) == differences(manifest, setting(background="#111111")) != []
    assert "the pictures" in differences(manifest, manifest.model_copy(update={"pictures": manifest.pictures[1:]}))
    assert differences(manifest, setting(cue_s=9)) == []
    assert differences(manifest, own(manifest, with_fields(design, visits=design.visits * 2))) == []


@pytest.mark.parametrize(
    "text",
    [
        "picture,word\na,red car\nb,größer\n",
        "My trials\n\nPicture;word\r\na;red car\r\n;\r\nb;größer\r\n",
        "\ufeffPICTURE\tword\t\na\tred car\t\nb\tgrößer\t\n",
    ],
)
def test_a_trial_table_reads_alike_however_it_was_saved(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    rows = grid_rows(read_grid(tmp_path / "t.csv"), ["picture"], "t")
    assert rows == [{"picture": "a", "word": "red car"}, {"picture": "b", "word": "größer"}]


def test_a_single_column_with_spaces_stays_one_column(tmp_path):
    (tmp_path / "t.csv").write_text("picture\nDog 1.jpg\nDog 2.jpg\nCat 1.jpg\n")
    assert read_grid(tmp_path / "t.csv") == [["picture"], ["Dog 1.jpg"], ["Dog 2.jpg"], ["Cat 1.jpg"]]


def test_a_questionnaire_has_its_scores_and_reversed_items():
    grid = pasted_grid(
        "Item\tQuestion\tLabels\tSubscale\tReverse\tMethod\n"
        "1\tI worry\tNever|Sometimes|Often\tworry|all\t\tMean\n"
        '2\t"I rest,\nand sleep"\tNever|Sometimes|Often\tall\tR\n'
    )
    form = form_from_grid(grid, "mood", "table")
    assert [(each.name, each.span) for each in form.questions] == [("mood 1", (1, 3)), ("mood 2", (1, 3))]
    assert [(each.name, each.items, each.reversed, each.method) for each in form.scores] == [
        ("worry", ["mood 1"], [], "mean"),
        ("all", ["mood 1", "mood 2"], ["mood 2"], "mean"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("text\treversed\nI worry\tyes", "no range"),
        ("text\thigh\treversd\nI worry\t4\tyes", "reversd"),
        ("text\thigh\treversed\nI worry\t4\tperhaps", "yes or no"),
        ("text\ttext\na\tb", "two columns"),
    ],
)
def test_a_questionnaire_that_would_be_scored_by_guesswork_is_refused(text, cause):
    with pytest.raises(FovealError, match=cause):
        form_from_grid(pasted_grid(text), "mood", "table")


def test_the_examples_of_the_manual_work():
    page = (Path(__file__).parents[2] / "docs/designs.md").read_text(encoding="utf-8")
    design = Design.model_validate_json(page.partition("```json")[2].partition("```")[0])
    assert problems(own(even_study("sam"), design)) == []
    lines = page[page.index("name,text,low") :].partition("```")[0].splitlines()
    assert form_from_grid([line.split(",") for line in lines], "mood", "page").scores == design.forms["mood"].scores


def test_a_flag_that_holds_for_every_task_is_raised_once():
    assert sum("uneven" in flag for flag in flags(study_of("recognition"))) == 1


def test_a_form_that_is_never_shown_or_asks_nothing_is_flagged():
    design = with_fields(blanks.DESIGN, forms={"mood": blanks.FORM})
    assert "never shown" in flags(own(even_study("sam"), design))[0]
    design = replaced(design, ("visits", 0, "blocks", 0), FormBlock(name="mood", form="mood"))
    assert "Write the text of item" in flags(own(even_study("sam"), design))[0]


def test_slips_in_a_questionnaire_are_named_by_row_or_do_no_harm():
    header = "text\tlow\thigh\tscore\n"
    for rows, cause in {"a\t0\t3\ts\nb\t\t3\ts": "question 2 has no `low`", "a\tn/a\t3\ts": "question 1: low"}.items():
        with pytest.raises(FovealError, match=cause):
            form_from_grid(pasted_grid(header + rows), "mood", "The table")
    (score,) = form_from_grid(pasted_grid(header + "a\t0\t3\tWorry\nb\t0\t3\tworry"), "mood", "The table").scores
    assert (score.name, score.items) == ("Worry", ["mood 1", "mood 2"])
