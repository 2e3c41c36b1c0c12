"""All that the replay shows of one trial. Loaded off the UI thread, reading only that trial's samples.

One picture is in focus: areas and maps are drawn on it. Positions are its pixels, and times count from its onset.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage

from analysis.dataset.pupil_table import pupil_table
from analysis.dataset.settings import AnalysisSettings
from analysis.dataset.sittings import assumed_px_per_degree
from analysis.events.measures import direction_and_slope
from analysis.events.slides import TracedEvents, traced_events
from app.workspace.review.backdrop import Backdrop, load_backdrop
from app.workspace.review.recording import Recording
from tracker.errors import FovealError
from tracker.study.folder import Study
from tracker.study.screen import Placement

TRACED = ("time_ms", "x", "y", "speed_deg_s", "pupil_mm")
UNTIMED_FIXATION_MS = 250.0
FALLBACK_SIZE = (1024, 768)


class Element(NamedTuple):
    kind: str
    name: str  # A picture's, or the words.
    label: str  # Its slot and role.
    rect: QRectF
    image: QImage | None
    in_focus: bool


@dataclass
class Slide:
    name: str
    start_ms: float
    end_ms: float
    ended_by: str
    background: str
    elements: list[Element]
    fixations: pd.DataFrame
    answers: pd.DataFrame  # With `time_ms`, and `text` for the eye.
    in_focus: bool

    @property
    def is_form(self) -> bool:
        return not (self.background or self.elements or self.in_focus) and (
            self.ended_by == "form" or len(self.answers) > 0
        )


@dataclass
class Trial:
    recording: Recording
    number: int
    task: str
    pictures: list[str]
    backdrop: Backdrop  # Of the picture in focus.
    size: tuple[int, int]
    px_per_degree: float
    screen_rect: QRectF | None
    slides: list[Slide]
    tables: dict[str, pd.DataFrame]  # Fixations, saccades, samples and events of every type, over all slides.
    samples: dict[str, np.ndarray]
    measures: dict[str, float]  # Of the slide in focus.

    @property
    def focus(self) -> Slide:
        return next(slide for slide in self.slides if slide.in_focus)

    @property
    def fixations(self) -> pd.DataFrame:
        return self.focus.fixations

    @property
    def needs_screen(self) -> bool:
        """Something stood beside the picture in focus."""
        return any(len(slide.elements) > 1 for slide in self.slides) or len(self.pictures) != 1


def with_times(fixations: pd.DataFrame, trials: pd.Series) -> pd.DataFrame:
    """An imported table may give no start times, and then its fixations are replayed end to end."""
    lasting = fixations["duration_ms"].fillna(UNTIMED_FIXATION_MS)
    start = fixations["start_ms"].fillna(lasting.groupby(trials).cumsum() - lasting)
    return fixations.assign(start_ms=start, end_ms=start + lasting)


def load_trial(study: Study, recording: Recording, number: int, settings: AnalysisSettings, picture: str = "") -> Trial:
    """`picture` is put in focus, if the trial showed it."""
    session = recording.session
    slides = recording.slides[recording.slides["trial"] == number]
    if not len(slides):
        raise FovealError(f"{session.path} has no slide of trial {number}: the recording ended as it began.")
    slides = slides[np.argsort(slides["onset_us"], kind="stable")]
    elements = recording.elements[recording.elements["trial"] == number].to_dict("records")
    pictures = [row for row in elements if row["picture"]]
    main = slides[slides["main"].argmax()]
    focus = min(pictures, key=lambda row: (row["picture"] != picture, row["slide"] != main["slide"]), default=None)
    at = int(np.argmax(slides["slide"] == (focus or main)["slide"]))
    files = {row["picture"]: row["sha256"] for row in pictures}
    background = slides["background"][at].decode()
    with ThreadPoolExecutor(1) as pool:  # Decoding a picture leaves the interpreter free for the gaze.
        loading = {name: pool.submit(load_backdrop, study, name, files[name], background=background) for name in files}
        events = traced_events(session, slides, int(slides["onset_us"][at]), settings.detector)
        backdrops = {name: future.result() for name, future in loading.items()}
    backdrop = backdrops[focus["picture"]] if focus else Backdrop("", None)
    screen = session.info.screen
    size = _size(backdrop, focus, recording, events.fixations)
    placed = _placement(focus, size, recording)
    tables = _tables(events, slides, at, placed if session.sample_count else None)
    screen_rect = None
    px_per_degree = assumed_px_per_degree(study, screen, *size)
    if screen and placed:
        px_per_degree = screen.px_per_degree * size[0] / placed.width_px
        screen_rect = _rect(placed, 0, 0, screen.width_px, screen.height_px)

    def element(row: dict[Any, Any]) -> Element:
        label = ": ".join(dict.fromkeys(filter(None, (row["slot"], row["role"]))))
        rect = _rect(placed, *(row[name] for name in Placement._fields[:4])) if placed else QRectF(0, 0, *size)
        image = backdrops[row["picture"]].image if row["picture"] else None
        return Element(row["kind"], row["picture"] or row["name"], label, rect, image, row is focus)

    trial = recording.trials[recording.trials["trial"] == number]
    zero_us = int(slides["onset_us"][at])
    shown = [
        _slide(recording, row, zero_us, [element(each) for each in elements if each["slide"] == row["slide"]], tables)
        for row in slides
    ]
    shown[at].in_focus = True
    samples = {name: tables["samples"][name].to_numpy() for name in TRACED}
    measures = events.quality.iloc[at].to_dict() | _pupil(
        recording, trial, events, int(slides["main"].argmax()), settings
    )
    measures["off_picture_share"] = _off_picture_share(samples, shown[at])
    return Trial(
        recording=recording,
        number=number,
        task=trial["task"].iloc[0],
        pictures=list(files),
        backdrop=backdrop,
        size=size,
        px_per_degree=px_per_degree,
        screen_rect=screen_rect,
        slides=shown,
        tables=tables,
        samples=samples,
        measures=measures,
    )


def _size(backdrop: Backdrop, focus: dict | None, recording: Recording, fixations: pd.DataFrame) -> tuple[int, int]:
    screen = recording.session.info.screen
    if focus is None and screen:
        return screen.width_px, screen.height_px
    own = (focus["picture_width_px"], focus["picture_height_px"]) if focus and focus["picture_width_px"] > 0 else None
    # As in the analysis: a hash shows that the recorded size is the file's own, and otherwise the manifest knows best.
    size = own if own and focus and focus["sha256"] else backdrop.size or own or backdrop.file_size
    width, height = size or np.fmax(fixations[["x", "y"]].max().to_numpy(float) * 1.05, FALLBACK_SIZE)
    return int(width), int(height)


def _placement(focus: dict | None, size: tuple[int, int], recording: Recording) -> Placement | None:
    if focus is None:
        return Placement(0, 0, *size, *size) if recording.session.info.screen else None
    if not (focus["width_px"] > 0 and focus["height_px"] > 0):
        return None
    return Placement(focus["left_px"], focus["top_px"], focus["width_px"], focus["height_px"], *size)


def _rect(placed: Placement, *screen_rect: float) -> QRectF:
    left, top, width, height = np.nan_to_num(screen_rect)
    x, y = placed.to_picture([left, left + width], [top, top + height])
    return QRectF(x[0], y[0], x[1] - x[0], y[1] - y[0])


def _tables(events: TracedEvents, slides: np.ndarray, at: int, placed: Placement | None) -> dict[str, pd.DataFrame]:
    tables = {name: getattr(events, name) for name in ("fixations", "saccades", "events", "samples")}
    tables["fixations"] = (
        with_times(events.fixations, events.fixations["slide"]) if placed is None else events.fixations
    )
    onset_ms = (slides["onset_us"] - slides["onset_us"][at]) / 1000
    for name, table in tables.items():
        columns = {column: table[column].to_numpy() for column in table}
        if "slide" in columns:
            shift_ms = onset_ms[pd.Index(slides["slide"]).get_indexer(columns["slide"])]
            columns |= {edge: (columns[edge] + shift_ms).round(3) for edge in ("start_ms", "end_ms")}
        for x in [column for column in columns if column == "x" or column.endswith("_x")]:
            y = f"{x[:-1]}y"
            if placed:
                columns[x], columns[y] = placed.to_picture(columns[x], columns[y])
        if name == "saccades":
            step = columns["end_x"] - columns["start_x"], columns["end_y"] - columns["start_y"]
            columns |= {"length_px": np.hypot(*step), **direction_and_slope(*step)}
        tables[name] = pd.DataFrame(columns, copy=False)
    return tables


def _slide(
    recording: Recording, row: np.void, zero_us: int, elements: list[Element], tables: dict[str, pd.DataFrame]
) -> Slide:
    fixations = tables["fixations"][tables["fixations"]["slide"].to_numpy() == row["slide"]]
    answers = recording.responses[recording.responses["slide"].to_numpy() == row["slide"]]
    texts = [answer_text(recording, answer) for answer in answers.to_dict("records")] if len(answers) else []
    start_ms = (row["onset_us"] - zero_us) / 1000
    end_ms = max((row["offset_us"] - zero_us) / 1000, fixations["end_ms"].to_numpy().max(initial=start_ms + 1))
    return Slide(
        name=row["name"].decode(errors="replace"),
        start_ms=float(start_ms),
        end_ms=float(end_ms),
        ended_by=row["ended_by"].decode(),
        background=row["background"].decode(),
        elements=elements,
        fixations=fixations,
        answers=answers.assign(time_ms=(answers["time_us"] - zero_us) / 1000, text=texts),
        in_focus=False,
    )


def answer_text(recording: Recording, answer: dict) -> str:
    question = recording.questions.get(answer["question"])
    if question and question.high is not None and np.isfinite(answer["value"]):
        return f"{answer['value']:.3g} of {question.high:g}"
    text = answer["answer"].replace("|", ", ") or "none"
    return text if np.isnan(answer["correct"]) else f"{text} ({'correct' if answer['correct'] else 'wrong'})"


def _pupil(
    recording: Recording, trial: pd.DataFrame, events: TracedEvents, main: int, settings: AnalysisSettings
) -> dict[Any, float]:
    info = recording.session.info
    trial = trial.assign(imported=info.source == "imported", session_row=0)
    found = pupil_table(events.pupil, np.array([main]), trial, np.array([info.pupil_unit == "mm"]), settings)
    name = "pupil_change_mm" if found.unit == "mm" else "pupil_change_percent"
    return {name: found.measures[name].iloc[0]}


def _off_picture_share(samples: dict[str, np.ndarray], slide: Slide) -> float:
    during = (samples["time_ms"] >= slide.start_ms) & (samples["time_ms"] < slide.end_ms) & ~np.isnan(samples["x"])
    x, y = (samples[axis][during] for axis in "xy")
    rects = [element.rect for element in slide.elements if element.kind == "picture"]
    inside = [(x >= rect.left()) & (x < rect.right()) & (y >= rect.top()) & (y < rect.bottom()) for rect in rects]
    return float(1 - np.any(inside, axis=0).mean()) if rects and len(x) else np.nan
