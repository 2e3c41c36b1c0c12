"""The presets as a user chooses among them: their names, their settings, and what they make of a set of pictures."""

from typing import NamedTuple

from tracker.study.manifest import Manifest
from tracker.study.model.design import VALENCE_CLASS
from tracker.study.model.settings import QUESTIONS, ProtocolSettings
from tracker.study.model.texts import Texts
from tracker.study.presets.designs import design_of
from tracker.study.presets.pairing import Kinds, kinds_of
from tracker.study.rows import is_practice
from tracker.wording import counted, some_of


class Entry(NamedTuple):
    title: str
    summary: str
    settings: tuple[str, ...]  # Those of the protocol that it reads, and that not every preset does.
    texts: tuple[str, ...]  # Likewise, the texts.


_SHARED = ("pictures_per_participant", "practice_trials", "max_class_run", "break_every", "demographics")
_BASELINE = ("baseline_s", "baseline")
_ONE_PICTURE = (*_BASELINE, "cross_s", "cross_jitter_s")
_VIEWING = (*_ONE_PICTURE, "picture_s", "mask_s", "repeats")
_RATING = (*_ONE_PICTURE, "sam_lead_in_s", "sam_picture_s", "rating_limit_s")
_TOGETHER = ("pair_by", "pair_with", "match_luminance", "gap_s", "times")
_DEMOGRAPHICS = (
    *("demographics_title", "demographics", *QUESTIONS),
    *("gender_choices", "education_choices", "income_choices"),
)
_LOOK = ("free_viewing_title", "free_viewing")
_LOOK_AT_ALL = ("free_viewing_title", "together")
_VALENCE = ("rating_feelings", "valence_ends")
_RATE = (
    *("sam_title", "sam", *_VALENCE, "arousal_ends", "dominance_ends"),
    *("rating_emotions", "emotion_names", "other_emotion", "rating_liking", "liking_steps"),
)
CATALOGUE = {
    "free-viewing": Entry("Free viewing", "Each picture, then a grey mask.", _VIEWING, _LOOK),
    "sam": Entry("Ratings", "Each picture, then a rating page.", _RATING, _RATE),
    "combined": Entry("Combined", "Free viewing of all, then ratings.", (*_VIEWING, *_RATING), (*_LOOK, *_RATE)),
    "pairs": Entry("Pairs", "Emotional beside neutral.", (*_TOGETHER, *_BASELINE, "pair_s"), _LOOK_AT_ALL),
    "array": Entry("Array", "Four pictures at once.", (*_TOGETHER, *_BASELINE, "array_s"), _LOOK_AT_ALL),
    "dot-probe": Entry(
        "Dot-probe",
        "A brief pair, then a dot to find.",
        (*_TOGETHER, "probe_cross_s", "cross_jitter_s", "probe_pair_s", "key_limit_s"),
        ("dot_probe_title", "dot_probe"),
    ),
    "regulation": Entry(
        "Regulation",
        "Look or reappraise, then rate.",
        (*_ONE_PICTURE, "pair_by", "cue_s", "regulation_s", "rating_limit_s"),
        ("regulation_title", "regulation", "cue_look", "cue_reappraise", *_VALENCE),
    ),
    "recognition": Entry(
        "Recognition",
        "View half, then old or new on all.",
        (*_VIEWING, "pair_by", "key_limit_s", "gap_s"),
        (*_LOOK, "recognition_title", "recognition", "answer_old", "answer_new"),
    ),
}


def settings_in_use(manifest: Manifest) -> list[str]:
    """The protocol's settings that have any effect. Blocks of the study's own replace those of the presets."""
    of_presets = {"name", *_SHARED, *(name for entry in CATALOGUE.values() for name in entry.settings)}
    own = () if manifest.design else (*_SHARED, *CATALOGUE[manifest.protocol.name].settings)
    return [name for name in ProtocolSettings.model_fields if name in own or name not in of_presets]


def texts_in_use(manifest: Manifest) -> list[str]:
    """The texts that have any effect. Blocks and forms of the study's own hold their words themselves."""
    of_presets = {*_DEMOGRAPHICS, *(name for entry in CATALOGUE.values() for name in entry.texts)}
    own = () if manifest.design else (*_DEMOGRAPHICS, *CATALOGUE[manifest.protocol.name].texts)
    return [name for name in Texts.model_fields if name in own or name not in of_presets]


def pairing_notes(manifest: Manifest) -> list[str]:
    """Why a template that shows pictures together can use none or only some of them."""
    in_use = settings_in_use(manifest)
    if "pair_by" not in in_use or not manifest.pictures:
        return []
    kinds = kinds_of(manifest)
    if not kinds.pictures and kinds.column != VALENCE_CLASS:
        tags = sorted({tag for picture in manifest.pictures for tag in picture.tags})
        return [f"No picture has the tag {kinds.column!r}. " + (f"The tags are {some_of(tags)}." if tags else "")]
    if "pair_with" not in in_use:
        return []
    (table,) = design_of(manifest).tables.values()
    rows = [row for row in table.rows or () if not is_practice(row)]
    if not kinds.pictures:
        return ["No pictures can be shown together yet. Add a table of norms or tags."]
    if not rows:
        return [
            f"No pictures can be shown together yet, as there are too few of {kinds.reference!r} or of the other "
            f"kinds ({_counts(kinds)}). Add pictures, or pair them by a tag."
        ]
    spare = sum(not picture.practice for picture in manifest.pictures) - sum(map(len, rows))
    sets = counted(len(rows), "pair" if len(rows[0]) == 2 else "array")
    why = f"Partners must be {kinds.reference}, none is used twice, and there are {_counts(kinds)}."
    return [f"The pictures make {sets} and leave {spare:,} over. {why}"] if spare else []


def _counts(kinds: Kinds) -> str:
    return some_of([f"{len(names)} {kind}" for kind, names in kinds.pictures.items()])
