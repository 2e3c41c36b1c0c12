"""EyeLink recordings, as SR Research's `edf2asc` writes them."""

import hashlib
import re
from pathlib import Path

import numpy as np

from analysis.readers.recording.eyes import MAX_POSITION, store_eye
from analysis.readers.recording.messages import Message
from analysis.readers.recording.options import ReadOptions
from analysis.readers.recording.pieces import spooled
from analysis.readers.recording.recording import Recording
from analysis.readers.tables.mixed_lines import Lines, leading_numbers, mixed_lines
from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.session.tables import EYES, blank_rows

FORMAT = "EyeLink ASC"
_LATEST_MS = 1e13
_FASTEST_PERIOD_US = 500
# The first two letters of the lines that matter. The tracker's own events are left out: Foveal detects its own.
_KEYWORDS = (b"MS", b"ST", b"SA", b"EN", b"PU", b"**")
# A number before a message's text says how many milliseconds earlier the event happened.
_MESSAGE = re.compile(r"MSG\s+(\d+(?:[.,]\d+)?)\s+(?:(-?\d{1,5})\s+(?=[^\d\s]))?(.*)")
_COORDINATES = re.compile(r"(DISPLAY|GAZE)_COORDS[\s=]+(-?[\d.]+)\s+(-?[\d.]+)\s+(-?[\d.]+)\s+(-?[\d.]+)")
# A sample ends in three flags for one eye and five for two. That is all that a file of samples alone says of them.
_FLAGS = re.compile(rb"^\d+(?:[.,]\d)?(?:\t *[-\d.,]+){3,}\t([.A-Z]{5}|[.A-Z]{3})\s", re.MULTILINE)
# Older experiments name their variables once, and then give all of a trial's values in one message.
_OLD_LABELS = re.compile(r"(?:!V )?TRIAL_VAR_LABELS\s(.*)")
_OLD_VALUES = re.compile(r"(?:!V )?TRIAL_VAR_DATA\s(.*)")
_TRACKERS_OWN = re.compile(
    r"!CAL|!MODE|!CMD|VALIDATE |DRIFTCORRECT |RECCFG |ELCL|THRESHOLDS |PUPIL_DATA_TYPE |CAMERA_LENS|RETRACE_INTERVAL"
    r"|FRAMERATE |ERROR MESSAGES|TRACKER_TIME"
)


def read_asc(path: Path, options: ReadOptions, progress: Progress) -> list[Recording]:
    reader = _Reader(path)
    for lines in mixed_lines(path, _KEYWORDS, progress):
        reader.add(lines)
    recording = reader.finish()
    recording.unit = options.position_unit or recording.unit
    recording.origin = options.origin or recording.origin
    return [recording]


class _Reader:
    def __init__(self, path: Path) -> None:
        self._recording = Recording(path, FORMAT, "", pupil_unit="arbitrary", showings=[])
        # One for each column, so that it does not matter where the file's parts end.
        self._digests = {name: hashlib.sha256() for name in ("time", *EYES)}
        self._eyes: list[str] = []
        self._all_eyes: set[str] = set()
        self._is_recording = False
        self._is_area = True
        self._period_us = 1000
        self._corner = (0.0, 0.0)
        self._down = 1
        self._is_bare = False
        self._has_gaze_coordinates = False
        self._block_start_us: int | None = None
        self._last_us = -1
        self._labels: list[str] = []
        self._waiting: list[np.ndarray] = []

    def add(self, lines: Lines) -> None:
        at = 0
        for number, text in lines.words:
            if text.startswith("MSG"):
                self._add_message(text)
            else:
                self._add_samples(lines, at, number)
                self._read_setting(text.split())
                at = number
        self._add_samples(lines, at, len(lines.starts))
        if self._waiting:
            whole = np.concatenate([rows.view(f"V{rows.itemsize}") for rows in self._waiting])
            self._recording.pieces.append(spooled(whole))
            self._waiting = []
        if lines.is_cut_off:
            self._recording.notes.append(f"{self._recording.path} is cut off. All before the cut was read.")

    def _add_message(self, line: str) -> None:
        if (found := _MESSAGE.match(line)) is None:
            return
        text = found[3].strip()
        if coordinates := _COORDINATES.match(text.replace(",", ".")):
            self._set_screen(coordinates[1] == "GAZE", *map(float, coordinates.groups()[1:]))
        elif labels := _OLD_LABELS.match(text):
            self._labels = labels[1].split()
        elif text and not _TRACKERS_OWN.match(text):
            time_ms = float(found[1].replace(",", ".")) - int(found[2] or 0)
            texts = [text]
            if (values := _OLD_VALUES.match(text)) and len(values[1].split()) == len(self._labels):
                texts = [
                    f"!V TRIAL_VAR {name} {value}" for name, value in zip(self._labels, values[1].split(), strict=True)
                ]
            self._recording.messages += [Message(round(time_ms * 1000), each) for each in texts]

    def _set_screen(self, is_gaze: bool, left: float, top: float, right: float, bottom: float) -> None:
        """The tracker's own coordinates outrank the experiment's. Most give the last pixel, and some the size."""
        if (is_gaze or not self._has_gaze_coordinates) and right > left and bottom != top:
            self._has_gaze_coordinates = is_gaze
            self._corner = left, top
            self._down = 1 if bottom > top else -1
            for name, span in (("width_px", round(right - left)), ("height_px", round(abs(bottom - top)))):
                self._recording.geometry[name] = span + span % 2

    def _read_setting(self, words: list[str]) -> None:
        keyword = words[0]
        if keyword in ("START", "END"):
            self._end_block()
        if keyword in ("START", "SAMPLES", "END"):
            self._is_recording = keyword != "END"
            self._is_bare = False
        if keyword in ("START", "SAMPLES"):
            self._eyes = [eye for eye in EYES if eye.upper() in words] or self._eyes
        if keyword == "PUPIL":
            self._is_area = "AREA" in words
        if keyword == "SAMPLES":
            if words[1:2] != ["GAZE"]:
                raise FovealError(
                    f"{self._recording.path} holds head-referenced or raw positions, not gaze on the screen. "
                    "Convert the EDF file again with `edf2asc -sg`."
                )
            if found := re.search(r"RATE ([1-9]\d*)", " ".join(words)):
                self._period_us = round(1e6 / int(found[1]))

    def _end_block(self) -> None:
        if self._block_start_us is not None:
            self._recording.blocks.append((self._block_start_us, self._last_us + self._period_us))
        self._block_start_us = None

    def _add_samples(self, lines: Lines, start: int, stop: int) -> None:
        if not self._eyes and lines.is_numbers[start:stop].any():
            end = lines.starts[stop] if stop < len(lines.starts) else len(lines.data)
            if flags := _FLAGS.search(lines.data, lines.starts[start], end):
                self._eyes = list(EYES[: len(flags[1]) // 2])
                self._is_bare = self._is_recording = True
        if not self._is_recording or not self._eyes:
            return
        columns = leading_numbers(lines, start, stop, 1 + 3 * len(self._eyes))
        if not len(columns[0]):
            return
        gaze = blank_rows("gaze", len(columns[0]))
        gaze["time_us"] = gaze["device_time_us"] = time_us = self._stamps(columns[0])
        self._digests["time"].update(time_us.data)
        for at, eye in enumerate(self._eyes):
            x, y, pupil = columns[1 + 3 * at : 4 + 3 * at]
            valid = (np.abs(x) < MAX_POSITION) & (np.abs(y) < MAX_POSITION)
            valid &= (pupil > 0) | (x != y)  # `edf2asc -miss` writes any one number for what was lost.
            store_eye(gaze, eye, "gaze", valid, x_px=x - self._corner[0], y_px=(y - self._corner[1]) * self._down)
            diameter = 2 * np.sqrt(np.abs(pupil) / np.pi) if self._is_area else pupil
            store_eye(gaze, eye, "pupil", pupil > 0, pupil_mm=diameter)
            self._digests[eye].update(np.where(valid, x, 0).astype(np.float32).data)
        self._all_eyes.update(self._eyes)
        self._waiting.append(gaze)
        self._recording.samples += len(gaze)
        if self._block_start_us is None:
            self._block_start_us = int(time_us[0])
        self._last_us = int(time_us[-1])

    def _stamps(self, time_ms: np.ndarray) -> np.ndarray:
        if not time_ms.max() < _LATEST_MS:
            raise FovealError(f"{self._recording.path} has times too large to be real. Copy or convert it again.")
        time_us = np.rint(time_ms * 1000).astype(np.int64)
        steps = np.diff(time_us, prepend=self._last_us)
        if self._period_us < 1000 or self._is_bare:  # Stamps are whole milliseconds unless `-ftime` was given.
            time_us[steps == 0] += _FASTEST_PERIOD_US
        if steps.min() < 0:
            raise FovealError(
                f"{self._recording.path}: time runs backwards at {time_ms[np.argmax(steps < 0)]:.15g}. "
                "If the file holds several recordings, split it."
            )
        return time_us

    def finish(self) -> Recording:
        recording = self._recording
        self._end_block()
        if not recording.samples:
            raise FovealError(
                f"{recording.path} is an EyeLink file with no samples. Convert the EDF file again with both samples "
                "and events, as `edf2asc` does unless it is given -e, -s, -ne or -ns."
            )
        if self._is_bare:
            recording.blocks = []
            recording.notes.append(
                f"{recording.path} does not say which eyes it holds, or when the tracker was on. One eye is stored "
                "as the left, and the pupil is taken as an area. Converted with its events, it would say so."
            )
        recording.is_cut_off = self._is_recording
        recording.eyes = "both" if len(self._all_eyes) == 2 else self._all_eyes.pop()
        recording.fingerprint = hashlib.sha256(b"".join(each.digest() for each in self._digests.values())).hexdigest()
        return recording
