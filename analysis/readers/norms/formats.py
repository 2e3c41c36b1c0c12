"""The published sets of norms that Foveal knows, as data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from analysis.readers.tables.cells import name_key

Names = tuple[str, ...]

# The columns that a user may map, with what each holds.
NORMS_ROLES = {
    "picture": "Picture",
    "valence": "Valence",
    "arousal": "Arousal",
    "dominance": "Dominance",
    "valence_men": "Valence, men",
    "valence_women": "Valence, women",
    "participant": "Rater, if each rating has a row",
}


def means(*stems: str) -> Names:
    forms = ("{}", "{} mean", "mean {}", "{} mean sd", "{} m", "all {} m")
    return tuple(form.format(stem) for stem in stems for form in forms)


MEASURES = {
    "valence": (*means("valence"), "valmn", "val mean"),
    "arousal": (*means("arousal"), "aromn", "aro mean"),
    "dominance": (*means("dominance", "dominance 1"), "dom1mn", "dommn"),
    "valence_men": ("valence men", "valence mean men", "valence male", "valence mean male", "men valence m"),
    "valence_women": (
        "valence women",
        "valence mean women",
        "valence female",
        "valence mean female",
        "women valence m",
    ),
}
# The lowest and highest possible rating, in a table that says so itself.
SCALE_COLUMNS = ("scale_low", "scale_high")
RATER = ("participant", "participant id", "rater", "rater id", "subject", "subject id", "observer")


@dataclass(frozen=True)
class NormsFormat:
    name: str
    picture: Names
    needs: Names = ()
    """It is this format only if it has one of these columns."""
    scale: tuple[float, float] | None = None
    suffix: str = ""
    """The set's files end in this, and its table leaves it out."""
    rated_twice: bool = False
    """The set lists a picture once for each study that rated it."""
    tags: dict[str, str] = field(default_factory=dict)
    """New names for free columns. An empty one leaves the column out."""
    tag_prefix: str = ""
    """A pattern for the headings that its header sets above free columns."""


OASIS = NormsFormat("OASIS", ("Theme",), ("Valence_N", "Valence_N_men", "Valence_N_women"), (1, 7), ".jpg")
IAPS = NormsFormat(
    "IAPS",
    ("IAPS", "IAPS no", "IAPS number", "Slide No"),
    scale=(1, 9),
    suffix=".jpg",
    rated_twice=True,
    tags={"desc": "theme", "description": "theme"},
)
NAPS = NormsFormat(
    "NAPS",
    ("ID",),
    ("All Valence M", "V/H"),
    (1, 9),
    tags={"description": "theme", "acronym": ""},
    tag_prefix=r"all_(resolution_|phy\w+_parameters_)?",
)
EMOMADRID = NormsFormat("EmoMadrid", ("EM code",), scale=(-2, 2))
PLAIN = NormsFormat(
    "plain", ("picture", "picture name", "image", "image name", "file", "file name", "stimulus", "name")
)
# OASIS with its counts of raters deleted might be any set, so its scale is not taken for granted.
BY_THEME = NormsFormat("by theme", ("Theme",), ("Valence_mean", "Valence_mean_men", "Valence_mean_women"))
# Its six tables have no heading over the pictures, so only their names tell the set.
GAPED = NormsFormat("GAPED", (), scale=(0, 100))
_GAPED_NAME = re.compile(r"(A|H|N|P|Sn|Sp)\d{3}(\.\w{3})?", re.IGNORECASE)


def has_column(header: Sequence[str], *names: str) -> bool:
    return not set(map(name_key, header)).isdisjoint(map(name_key, names))


def has_valence(header: Sequence[str]) -> bool:
    return any(has_column(header, *MEASURES[measure]) for measure in ("valence", "valence_men", "valence_women"))


def format_of(header: Sequence[str]) -> NormsFormat | None:
    """The set whose column of pictures the header has."""
    for kind in (PLAIN,) if has_column(header, "picture") else (OASIS, IAPS, NAPS, EMOMADRID, PLAIN, BY_THEME):
        if has_column(header, *kind.picture) and (not kind.needs or has_column(header, *kind.needs)):
            return kind
    return None


def is_gaped(names: Sequence[str], valence: Sequence[float]) -> bool:
    """A copy that somebody has put on a shorter scale is not."""
    own = sum(bool(_GAPED_NAME.fullmatch(name)) for name in names)
    return own > 0.8 * len(names) and any(value > 10 for value in valence)
