"""A Tobii as a `Tracker`."""

import time
from collections import defaultdict, deque
from contextlib import suppress
from functools import partial
from typing import get_args

import numpy as np

from tracker.devices.base import Clock, Head, Scene, Step, StepResult, TrackerSpec, clock_offset_us, local_us
from tracker.devices.display_area import display_area_problem
from tracker.devices.positioning import head_of_sample
from tracker.devices.tobii.calibration import Calibrator
from tracker.devices.tobii.calls import Call, bounded
from tracker.devices.tobii.delivered import DeliveredRate
from tracker.devices.tobii.link import Columns, FoundTobii, Link, Sdk, Stream
from tracker.devices.tobii.rows import latest_head, to_rows, withhold_gaze_points
from tracker.devices.tobii.sdks import choose_device, search
from tracker.devices.tobii.setup import apply_licence, apply_mode, apply_rate, read_licence
from tracker.errors import FovealError
from tracker.session.info import DeviceInfo, Source
from tracker.session.tables import make_row
from tracker.study.screen import Screen

FIRST_SAMPLE_LIMIT_S = 5.0
FIRST_OPENNESS_LIMIT_S = 1.0
_HEAD_FRESH_US = 500_000
_CLOCK_EVERY_US = 1_000_000
_IDEAL_DISTANCE_MM = 650
_WITHHELD = (
    "The tracker may still hold an earlier participant's calibration. "
    "Gaze points are left empty until this participant is calibrated."
)


class TobiiTracker:
    source: Source = "tobii"
    calibrates = streams_gaze = True

    def __init__(self, spec: TrackerSpec, screen: Screen) -> None:
        self._spec = spec
        self._screen = screen
        self._set_hz: float | None = None
        self._delivered: DeliveredRate | None = None
        self._unreadable: set[Stream] = set()
        self._licence = None if spec.licence is None else read_licence(spec.licence)
        self._calibrator = Calibrator(screen, self.now_us, self._put_rate_back)
        self._sdk: Sdk | None = None
        self._link: Link | None = None
        self._known: tuple[FoundTobii, DeviceInfo] | None = None  # From the first connection.
        self._started: list[Stream] = []
        self._arrived: defaultdict[str, list[np.ndarray]] = defaultdict(list)
        self._notices: deque[np.ndarray] = deque()  # Any thread may add to it.
        self._setup_notices: list[tuple[str, str]] = []
        self._head = Head()
        self._head_us = -_HEAD_FRESH_US
        self._guided_us = -_HEAD_FRESH_US
        self._offset_us = self._last_now_us = self._next_clock_us = 0
        self._clock_reading: Call[int] | None = None

    def connect(self) -> DeviceInfo:
        self._disconnect()
        try:
            return self._connect()
        except FovealError:
            self._disconnect()
            raise

    def now_us(self) -> int:
        """The SDK's clock, followed by a measured offset so that reading it can never block."""
        self._last_now_us = now_us = max(self._last_now_us, local_us() + self._offset_us)
        return now_us

    def begin(self) -> None:
        for kind, detail in self._setup_notices:
            self._notice(kind, detail)

    def drain(self) -> dict[str, np.ndarray]:
        self._take()
        self._follow_clock()
        arrived = self._arrived
        self._arrived = defaultdict(list)
        return {table: parts[0] if len(parts) == 1 else np.concatenate(parts) for table, parts in arrived.items()}

    def delivered_hz(self) -> float | None:
        return None if self._delivered is None else self._delivered.hz

    def head(self) -> Head:
        return self._head if local_us() - self._head_us < _HEAD_FRESH_US else Head()

    def ended(self) -> bool:
        return False

    def start_step(self, step: Step) -> None:
        self._calibrator.start(step, self._link)

    def step_result(self) -> StepResult | None:
        return self._calibrator.result()

    def show(self, scene: Scene) -> None:
        pass

    def close(self) -> None:
        if self._link is not None:
            self._calibrator.finish(self._link)
        self._disconnect()

    def _connect(self) -> DeviceInfo:
        sdk, link = self._open()
        found = bounded("telling its name", link.identity)
        if self._known is not None and found.serial_number != self._known[0].serial_number:
            raise FovealError("Another Tobii answered in place of the one that was calibrated. Plug the first back in.")
        self._link = link
        if self._licence is not None:
            apply_licence(link, self._licence, self._spec.licence)
        self._start(link, "notices")  # First, because a missing licence may show only as a stream error.
        if self._known is None:
            info = self._prepare(sdk, link, found)
        else:
            info = self._known[1]
            apply_mode(link, info.tracking_mode or None)
            apply_rate(link, self._set_hz)
            if not self._calibrator.resume(link):
                self._notice("calibration_unconfirmed", "The calibration could not be put back. Calibrate again.")
        # Some devices claim openness and send none. TittaPy would hold gaze back to pair the two, and never give it.
        self._start_optional(link, "eye_openness")
        self._start_gaze(link)
        for stream in ("position", "time_sync", "external_signal"):
            self._start_optional(link, stream)
        self._known = found, info
        return info

    def _open(self) -> tuple[Sdk, Link]:
        if self._sdk is None or self._known is None:
            self._sdk, address = choose_device(self._spec.sdk, self._spec.device)
            return self._sdk, bounded("connecting", partial(self._sdk.open, address))
        sdk = self._sdk
        before = self._known[0]
        try:
            return sdk, bounded("reconnecting", partial(sdk.open, before.address))
        except FovealError:
            if "://" not in (self._spec.device or ""):  # It may have come back at another address.
                for found in search(sdk):
                    if found.serial_number == before.serial_number:
                        return sdk, bounded("reconnecting", partial(sdk.open, found.address))
            raise

    def _prepare(self, sdk: Sdk, link: Link, found: FoundTobii) -> DeviceInfo:
        self._offset_us = bounded("telling the time", partial(clock_offset_us, sdk.now_us))
        self._last_now_us = 0
        mode = apply_mode(link, self._spec.mode)  # First, as the rates on offer depend on it.
        self._set_hz = apply_rate(link, self._spec.rate_hz)
        self._delivered = DeliveredRate(self._set_hz)
        info = DeviceInfo(
            model=found.model,
            serial_number=found.serial_number,
            firmware=found.firmware,
            sdk=f"{sdk.name} {bounded('telling its version', sdk.version)}",
            rate_hz=self._set_hz,
            set_rate_hz=self._set_hz,
            tracking_mode=mode,
            display_mm=bounded("telling its display area", link.display_mm),
        )
        self._setup_notices = []
        if problem := display_area_problem(info, self._screen):
            self._setup_notices.append(("display_area", problem))
        if not self._spec.keeps_calibration and not self._calibrator.forget_earlier_participant(link):
            self._setup_notices.append(("gaze_withheld", _WITHHELD))
        return info

    def _start_gaze(self, link: Link) -> None:
        self._take()
        earlier = len(self._arrived.get("notices", ()))
        self._start(link, "gaze")
        if self._await("gaze", FIRST_SAMPLE_LIMIT_S):
            return
        notices = (row for rows in self._arrived.get("notices", [])[earlier:] for row in rows)
        errors = "; ".join(dict.fromkeys(row["detail"].decode() for row in notices if row["kind"] == b"stream_error"))
        if "licens" in errors.lower():
            raise FovealError("The Tobii sends no gaze without a licence. Give its licence file with --licence.")
        cause = f" ({errors})" if errors else ""
        raise FovealError(f"The Tobii sends no gaze{cause}. Close other programs that use it, and plug it in again.")

    def _start_optional(self, link: Link, stream: Stream) -> None:
        """A session goes on without it."""
        try:
            if bounded("telling its streams", partial(link.offers, stream)):
                self._start(link, stream)
                if stream == "eye_openness" and not self._await(stream, FIRST_OPENNESS_LIMIT_S):
                    raise FovealError("The Tobii claims to measure eye openness, but sends none.")
        except FovealError as error:
            self._stop(link, [stream])
            if self._known is None:
                self._setup_notices.append(("stream_missing", f"{stream}: {error}"))

    def _put_rate_back(self, link: Link) -> None:
        """A Spark can change its rate during a calibration. If it stays changed, `_delivered` follows it."""
        with suppress(FovealError):
            if (rate_hz := bounded("telling its rate", link.rate_hz)) != self._set_hz:
                apply_rate(link, self._set_hz)
                self._notice("rate_restored", f"Calibrating changed the rate to {rate_hz:g} Hz. It was put back.")

    def _start(self, link: Link, stream: Stream) -> None:
        self._started.append(stream)  # Before the call: after a failure, a retry does nothing until it is stopped.
        bounded(f"starting its {stream.replace('_', ' ')} stream", partial(link.start, stream))

    def _stop(self, link: Link, streams: list[Stream]) -> None:
        self._started = [stream for stream in self._started if stream not in streams]

        def stop_each() -> None:
            for stream in reversed(streams):
                link.stop(stream)

        with suppress(FovealError):
            bounded("stopping its streams", stop_each)

    def _disconnect(self) -> None:
        if self._link is not None:
            self._stop(self._link, self._started)
            self._take()
            self._link = None

    def _await(self, table: str, limit_s: float) -> bool:
        before = len(self._arrived.get(table, ()))
        deadline_s = time.perf_counter() + limit_s
        while True:
            overdue = time.perf_counter() > deadline_s
            self._take()
            if len(self._arrived.get(table, ())) > before or overdue:
                return len(self._arrived.get(table, ())) > before
            time.sleep(0.01)

    def _take(self) -> None:
        for stream in get_args(Stream):
            try:
                if self._link is not None and (columns := self._link.take(stream)) is not None:
                    self._store(stream, columns)
            except Exception as error:  # Whatever one stream does, the others go on.
                if stream not in self._unreadable:
                    self._unreadable.add(stream)
                    self._notice("stream_unreadable", f"{stream}: {type(error).__name__}: {error}")
        while self._notices:
            self._arrived["notices"].append(self._notices.popleft())

    def _store(self, stream: Stream, columns: Columns) -> None:
        now_us = local_us()
        if stream == "position":
            self._head = latest_head(columns)
            self._head_us = self._guided_us = now_us
            return
        rows = to_rows(stream, columns, self._screen)
        if stream == "gaze":
            withhold_gaze_points(rows, self._calibrator.foreign_until_us)
            if now_us - self._guided_us > _HEAD_FRESH_US:  # Not every device has a position guide.
                self._head = head_of_sample(rows[-1], _IDEAL_DISTANCE_MM)
                self._head_us = now_us
            if self._delivered is not None and self._delivered.follow(rows["time_us"]):
                self._notice("rate_delivered", f"The tracker now delivers {self._delivered.hz:g} Hz.")
        self._arrived[stream].append(rows)

    def _follow_clock(self) -> None:
        if self._clock_reading is not None and self._clock_reading.is_over():
            reading = self._clock_reading
            self._clock_reading = None
            with suppress(FovealError):
                self._offset_us = reading.result()
        if self._sdk and self._link and self._clock_reading is None and local_us() >= self._next_clock_us:
            self._next_clock_us = local_us() + _CLOCK_EVERY_US
            self._clock_reading = Call("telling the time", partial(clock_offset_us, self._sdk.now_us))

    def _notice(self, kind: str, detail: str) -> None:
        self._notices.append(make_row("notices", time_us=self.now_us(), kind=kind, detail=detail))


def build(spec: TrackerSpec, screen: Screen, clock: Clock | None) -> TobiiTracker:
    return TobiiTracker(spec, screen)
