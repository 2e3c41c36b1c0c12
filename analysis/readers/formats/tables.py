"""Every format that is a table, and how a table's header tells which it is."""

import re
from dataclasses import replace
from pathlib import Path

from analysis.readers.columns.fixations import read_fixations
from analysis.readers.columns.formats import Format, Names
from analysis.readers.columns.layout import Layout, find_roles, finder, point_columns, with_answers
from analysis.readers.columns.ratings import read_ratings
from analysis.readers.columns.samples import read_samples
from analysis.readers.formats.data_viewer import FIXATION_REPORT, SAMPLE_REPORT
from analysis.readers.formats.eprime import GAZEDATA, GAZEDATA_PRO
from analysis.readers.formats.gazepoint import GAZEPOINT, GAZEPOINT_LOG
from analysis.readers.formats.plain import FIXATIONS, RATINGS, SAMPLES
from analysis.readers.formats.pygaze import PSYCHOPY_TOBII, PYGAZE_EYETRIBE, PYGAZE_TOBII
from analysis.readers.formats.tobii import MESSAGES, PRO_LAB, SDK, STUDIO_3, STUDIO_OLD, TITTA
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.tables.cells import name_key
from analysis.readers.tables.table import Table, open_table
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.wording import some_of

# The first that fits a header counts.
FORMATS = (
    *(STUDIO_3, PYGAZE_TOBII, PRO_LAB, STUDIO_OLD, SDK, TITTA, PSYCHOPY_TOBII, PYGAZE_EYETRIBE),
    *(GAZEPOINT_LOG, GAZEPOINT, GAZEDATA, GAZEDATA_PRO, FIXATION_REPORT, SAMPLE_REPORT, FIXATIONS, SAMPLES, MESSAGES),
)

_REEXPORT = "In Pro Lab choose Analyze > Data export, and tick Recording timestamp and the Gaze point columns."
# Tables that hold no gaze samples: any one of the columns, and what to say.
WRONG_KINDS: tuple[tuple[Names, str], ...] = (
    (
        ("TOI", "Total_duration_of_fixations", "Number_of_fixations", "Duration_of_interval", "Bin_duration"),
        f"is a Tobii Pro Lab metrics export, which holds no gaze samples. {_REEXPORT}",
    ),
    (
        ("StudioProjectName", "GazeEventType", "FixationPointX MCSpx", "MappedFixationPointX", "StudioEvent"),
        "is a Tobii Studio export without time stamps or gaze points. Export it again with the GazePoint columns.",
    ),
    (
        ("Presented Stimulus name", "Eye movement type", "Gaze point X", "Gaze point left X", "Recording timestamp"),
        f"is a Tobii Pro Lab export without time stamps or gaze points. {_REEXPORT}",
    ),
    (
        ("IA_ID", "IA_LABEL", "IA_DWELL_TIME", "CURRENT_SAC_AMPLITUDE", "CURRENT_FIX_INDEX", "RECORDING_SESSION_LABEL"),
        "is a Data Viewer report without what Foveal needs. Make a fixation report with RECORDING_SESSION_LABEL, "
        "TRIAL_INDEX, CURRENT_FIX_X, _Y, _START and _DURATION and the picture's variable, or import the ASC file.",
    ),
    (
        ("opensesame_version", "opensesame_codename", "psychopyVersion"),
        "is the experiment's log of trials, which holds no gaze. Give the tracker's file, which lies beside it.",
    ),
    (
        ("L POR X [px]", "R POR X [px]", "B POR X [px]", "Point of Regard Right X [px]", "Point of Regard Left X [px]"),
        "is an SMI export, which Foveal reads only as a plain table. Keep its rows of samples, delete the others, and "
        'map the columns, such as --column time=Time --column "x=L POR X [px]" --column "y=L POR Y [px]".',
    ),
    (("valence", "Valence_mean", "Valence_mean_men", "valmn"), "is a table of norms. Give it to `foveal new --norms`."),
)


def read_table(path: Path, options: ReadOptions, progress: Progress) -> list[Recording]:
    layout = read_layout(path, options)
    if layout.format.kind == "messages":
        raise FovealError(f"{path} is a table of messages, and holds no gaze. Give it together with its gaze table.")
    if layout.format.kind == "fixations":
        return read_fixations(layout, options, progress)
    if layout.format.kind == "ratings":
        return read_ratings(layout, options)
    if "fixation" in layout.roles:
        numbers = layout.table.head_cells(layout.roles["fixation"].number)
        if len(set(numbers)) > max(2, 0.9 * len(numbers)):
            raise FovealError(f"{path} has one row for each fixation, not for each sample. Give the `all_gaze` file.")
    return read_samples(layout, options, progress)


def read_layout(path: Path, options: ReadOptions) -> Layout:
    """The layout of a table that can be read as it is."""
    layout = draft_layout(path, options)
    if layout.missing:
        if layout.missing != ["picture"] and layout.format is not RATINGS:
            refuse_wrong_kind(layout)
        columns = some_of([repr(name[:40]) for name in layout.table.columns], 8)
        raise NeedsAnswer(
            f"{path} is not a gaze file that Foveal knows: it has no column for {', '.join(layout.missing)}.",
            f"Its columns are {columns}. "
            "Samples are `time_ms,x,y` and fixations `participant,picture,x,y,duration_ms`. "
            f"Rename the columns, or map each with --column {layout.missing[0]}=NAME.",
            "columns",
        )
    return layout


def refuse_wrong_kind(layout: Layout) -> None:
    for names, advice in WRONG_KINDS:
        if finder(layout.table.columns)(*names) is not None:
            raise FovealError(f"{layout.table.path} {advice}")


def draft_layout(path: Path, options: ReadOptions) -> Layout:
    """As much of the layout as can be found. Roles may still be missing."""
    mapped = {name_key(name) for name in options.columns.values() if name}

    def recognises(header: list[str]) -> bool:
        return (
            _format_of(header) is not None
            or _is_ratings(header, options)
            or (len(mapped) > 1 and mapped <= set(map(name_key, header)))
        )

    table = open_table(path, recognises)
    title = " ".join(cell for row in table.preamble for cell in row).casefold()
    kind = _format_of(table.columns, title) or _format_without_clock(table.columns)
    if kind in (None, SAMPLES, FIXATIONS):
        kind = _plain_format(table, options)
    assert kind is not None
    if kind.message_mark:
        table = replace(
            table, row_mark=kind.message_mark, head=[row for row in table.head if row[0] != kind.message_mark]
        )
    return with_answers(find_roles(table, kind), options)


def _plain_format(table: Table, options: ReadOptions) -> Format:
    """Fixations have durations and pictures, and samples have times. Two signs out of the three decide."""
    if _is_ratings(table.columns, options):
        return RATINGS
    if options.columns.get("duration"):
        return FIXATIONS
    if options.columns.get("time") or options.columns.get("duration") == "":
        return SAMPLES
    has_duration, has_time = (table.find(*(clock.name for clock in kind.clocks)) for kind in (FIXATIONS, SAMPLES))
    has_picture = table.find(*FIXATIONS.needs) is not None
    return FIXATIONS if [has_duration is not None, has_picture, has_time is None].count(True) >= 2 else SAMPLES


def _is_ratings(header: list[str], options: ReadOptions) -> bool:
    """It names people and has a scale, and nothing in it looks like gaze. A table with no people is one of norms."""
    find = finder(header)
    mapped = {role for role, name in options.columns.items() if name}
    if mapped & {"x", "left_x", "right_x", "time"}:
        return False
    if mapped.intersection(RATINGS.needs):
        return True
    has_people = "participant" in mapped or find(*RATINGS.columns["participant"]) is not None
    looks_like_gaze = any(re.search(r"gaze|fix|(\b|_)[xy](\b|_)", name, re.IGNORECASE) for name in header)
    return has_people and find(*RATINGS.needs) is not None and not looks_like_gaze and _format_of(header) is None


def _format_without_clock(header: list[str]) -> Format | None:
    """A script keeps the SDK's names for the gaze, and may give its time column a name of its own."""
    find = finder(header)
    return next((kind for kind in (SDK, TITTA) if point_columns(find, kind.points[0])), None)


def _format_of(header: list[str], title: str = "") -> Format | None:
    find = finder(header)
    for kind in FORMATS:
        is_marked = not kind.needs or find(*kind.needs) is not None or (kind.title and kind.title in title)
        if find(*(clock.name for clock in kind.clocks)) is None or not is_marked:
            continue
        if kind.kind == "messages" and find(*kind.columns["message"]) is not None:
            return kind if sum(map(bool, header)) <= 3 else None  # With more, it may be gaze under unknown names.
        if any(point_columns(find, points) for points in kind.points):
            return kind
    return None
