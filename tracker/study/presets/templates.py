"""The presets beyond the papers' three: pairs, arrays, dot-probe, regulation and recognition."""

from collections.abc import Sequence
from typing import Literal

from tracker.study.manifest import Manifest
from tracker.study.model.design import PICTURES, Block, BreakBlock, Condition, Design, Row, TrialsBlock, TrialTable
from tracker.study.model.forms import Form, Question
from tracker.study.model.settings import ProtocolSettings
from tracker.study.model.slides import Element, Slide, Slot
from tracker.study.presets.pairing import Kinds, array_kinds, compared_column, kinds_of, make_arrays, make_pairs
from tracker.study.presets.parts import baseline_slides, free_viewing_block, one_visit, order_rules, picture_slides

_CROSS = [Element(kind="cross")]
_CROSS_LIMIT_S = 5
_CORNERS = ("top-left", "top-right", "bottom-left", "bottom-right")
# A Williams square: each picture takes each corner once, and does not always have the same one beside it.
_LAYOUTS = ((0, 1, 3, 2), (1, 2, 0, 3), (2, 3, 1, 0), (3, 0, 2, 1))
_TEST_SLOTS = {
    "above-answers": Slot(x=0.5, y=0.5, width=1, height=0.82),
    "left-answer": Slot(x=0.3, y=0.955, width=0.38, height=0.08),
    "right-answer": Slot(x=0.7, y=0.955, width=0.38, height=0.08),
}


def pairs(manifest: Manifest) -> Design:
    protocol = manifest.protocol
    kinds = kinds_of(manifest)
    slides = _free_look(protocol, "pair", _pair(kinds), protocol.pair_s)
    block = _block(manifest, "pairs", manifest.text.free_viewing_title, manifest.text.together, slides, "pairs")
    return one_visit(manifest, [block], {"pairs": _pair_table(manifest, kinds)})


def array(manifest: Manifest) -> Design:
    protocol = manifest.protocol
    kinds = kinds_of(manifest)
    places = array_kinds(kinds) or ["first", "second", "third", "fourth"]
    # A role of its own for each place, so that no role's area is twice the size of another's.
    roles = [f"{kind} 2" if kind in places[:index] else kind for index, kind in enumerate(places)]
    columns = [f"picture {number}" for number in range(1, 5)]
    slots = {f"place {index + 1}": [_CORNERS[layout[index]] for layout in _LAYOUTS] for index in range(4)}
    elements = [
        Element(content=f"{{{column}}}", slot=f"{{{slot}}}", role=role)
        for column, slot, role in zip(columns, slots, roles, strict=True)
    ]
    table = TrialTable(
        rows=_rows(manifest, columns, make_arrays(manifest, kinds)),
        conditions=[Condition(name="layout", rule=_rule(protocol), levels=list("ABCD"), within=[], sets=slots)],
        per_participant=_rows_each(protocol, 4),
    )
    slides = _free_look(protocol, "array", elements, protocol.array_s)
    block = _block(manifest, "array", manifest.text.free_viewing_title, manifest.text.together, slides, "arrays")
    return one_visit(manifest, [block], {"arrays": table})


def dot_probe(manifest: Manifest) -> Design:
    protocol = manifest.protocol
    kinds = kinds_of(manifest)
    table = _pair_table(manifest, kinds)
    behind = {"probe side": ["{side}", "{partner side}"], "probe role": [f"{{{kinds.column}}}", kinds.reference]}
    levels = ["congruent", "incongruent"]
    table.conditions.append(
        Condition(name="congruency", rule=_rule(protocol), levels=levels, within=[kinds.column], sets=behind)
    )
    slides = [
        Slide(name="cross", elements=_CROSS, duration_s=protocol.probe_cross_s, jitter_s=protocol.cross_jitter_s),
        Slide(name="pair", elements=_pair(kinds), duration_s=protocol.probe_pair_s),
        Slide(
            name="probe",
            elements=[Element(kind="probe", slot="{probe side}", role="{probe role}")],
            ends="key",
            keys={"Left": "left", "Right": "right"},
            correct="{probe side}",
            duration_s=protocol.key_limit_s,
        ),
        *_gap(protocol),
    ]
    block = _block(manifest, "dot-probe", manifest.text.dot_probe_title, manifest.text.dot_probe, slides, "pairs")
    return one_visit(manifest, [block], {"pairs": table})


def regulation(manifest: Manifest) -> Design:
    protocol = manifest.protocol
    text = manifest.text
    words = {"cue word": [text.cue_look, text.cue_reappraise]}
    table = _rotating(manifest, Condition(name="cue", levels=["look", "reappraise"], sets=words))
    slides = [
        Slide(name="cue", elements=[Element(kind="text", content="{cue word}")], duration_s=protocol.cue_s),
        *picture_slides(protocol, protocol.regulation_s, protocol.background),
        Slide(name="rating", form="feeling", duration_s=protocol.rating_limit_s),
    ]
    rating = Question(name="valence", style="valence", ends=text.valence_ends, required=True)
    block = _block(manifest, "regulation", text.regulation_title, text.regulation, slides)
    return one_visit(
        manifest, [block], {PICTURES: table}, {"feeling": Form(title=text.rating_feelings, questions=[rating])}
    )


def recognition(manifest: Manifest) -> Design:
    protocol = manifest.protocol
    text = manifest.text
    viewing = free_viewing_block(manifest).model_copy(update={"name": "study", "when": {"status": ["old"]}})
    viewing.run_column = compared_column(manifest)
    question = Slide(
        name="recognition",
        elements=[
            Element(content="{picture}", slot="above-answers", role="picture"),
            Element(kind="text", content=text.answer_old, slot="left-answer", role="old"),
            Element(kind="text", content=text.answer_new, slot="right-answer", role="new"),
        ],
        ends="key",
        keys={"Left": "old", "Right": "new"},
        correct="{status}",
        duration_s=protocol.key_limit_s,
    )
    test = _block(manifest, "test", text.recognition_title, text.recognition, [question, *_gap(protocol)])
    blocks: list[Block] = [viewing, BreakBlock(name="break"), test]
    table = _rotating(manifest, Condition(name="status", levels=["old", "new"]))
    return one_visit(manifest, blocks, {PICTURES: table}, slots=_TEST_SLOTS)


def _block(
    manifest: Manifest, name: str, title: str, text: str, slides: list[Slide], table: str = PICTURES
) -> TrialsBlock:
    rules = order_rules(manifest.protocol) | {"run_column": compared_column(manifest)}
    times = 1 if table == PICTURES else manifest.protocol.times
    return TrialsBlock(name=name, title=title, text=text, table=table, slides=slides, times=times, **rules)


def _rule(protocol: ProtocolSettings) -> Literal["balance", "rotate"]:
    """Pictures that come back must change places, which only balanced conditions do."""
    return "balance" if protocol.times > 1 else "rotate"


def _gap(protocol: ProtocolSettings) -> list[Slide]:
    return [Slide(name="gap", duration_s=protocol.gap_s)] if protocol.gap_s else []


def _free_look(protocol: ProtocolSettings, name: str, pictures: list[Element], duration_s: float) -> list[Slide]:
    """Gaze starts from the centre, as far from one picture as from another."""
    baseline = baseline_slides(protocol, pictures, protocol.background)
    under = baseline[0].elements if baseline else []
    cross = Slide(name="cross", elements=[*under, *_CROSS], ends="gaze", duration_s=_CROSS_LIMIT_S)
    return [*baseline, cross, Slide(name=name, elements=pictures, duration_s=duration_s), *_gap(protocol)]


def _pair(kinds: Kinds) -> list[Element]:
    return [
        Element(content="{picture}", slot="{side}", role=f"{{{kinds.column}}}"),
        Element(content="{partner}", slot="{partner side}", role=kinds.reference),
    ]


def _pair_table(manifest: Manifest, kinds: Kinds) -> TrialTable:
    opposite = {"partner side": ["right", "left"]}
    rule = _rule(manifest.protocol)
    side = Condition(name="side", rule=rule, levels=["left", "right"], within=[kinds.column], sets=opposite)
    return TrialTable(
        rows=_rows(manifest, ["picture", "partner"], make_pairs(manifest, kinds)),
        conditions=[Condition(name=kinds.column), side],
        per_participant=_rows_each(manifest.protocol, 2),
    )


def _rotating(manifest: Manifest, condition: Condition) -> TrialTable:
    column = compared_column(manifest)
    rotated = condition.model_copy(update={"rule": "rotate", "within": [column]})
    conditions = [Condition(name=column), rotated]
    return TrialTable(conditions=conditions, per_participant=manifest.protocol.pictures_per_participant)


def _rows(manifest: Manifest, columns: list[str], sets: Sequence[Sequence[str]]) -> list[Row]:
    """The sets, and then the practice pictures in sets of their own, whatever their kind."""
    rows = [dict(zip(columns, names, strict=True)) for names in sets]
    practice = [picture.name for picture in manifest.pictures if picture.practice]
    for start in range(0, len(practice), len(columns)):
        cells = {column: practice[(start + index) % len(practice)] for index, column in enumerate(columns)}
        rows.append(cells | {"practice": "yes"})
    return rows


def _rows_each(protocol: ProtocolSettings, pictures_in_a_row: int) -> int | None:
    wanted = protocol.pictures_per_participant
    return None if wanted is None else max(1, wanted // pictures_in_a_row)
