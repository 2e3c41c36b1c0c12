"""A made-up experiment, and how each other program would have written it."""

import pickle
from dataclasses import dataclass

import h5py
import numpy as np

from tests.readers.tables import as_text

WIDTH = 1920
HEIGHT = 1080
EYES = ("left", "right")


@dataclass
class Experiment:
    period_ms: int
    time_ms: np.ndarray
    trial: np.ndarray
    x: np.ndarray
    y: np.ndarray
    pupil: np.ndarray
    valid: np.ndarray
    pictures: list[str]
    cues: list[str]

    def rows(self, trial=None):
        chosen = np.ones(len(self.trial), bool) if trial is None else self.trial == trial
        columns = (self.time_ms, self.trial, self.x, self.y, self.pupil, self.valid)
        return list(zip(*(column[chosen].tolist() for column in columns), strict=True))

    def span_ms(self, trial):
        times = self.time_ms[self.trial == trial]
        return int(times[0]), int(times[-1]) + self.period_ms

    @property
    def trials(self):
        return range(len(self.pictures))


def experiment(seed, trials=4):
    """The tracker is off for 0.4 to 3 s between trials."""
    rng = np.random.default_rng(seed)
    period_ms = int(rng.choice([1, 2, 4, 20]))
    trial = np.repeat(np.arange(trials), rng.integers(40, 90, trials))
    count = len(trial)
    time_ms = 50_000 + period_ms * np.arange(count) + 20 * np.cumsum(rng.integers(20, 150, trials))[trial]
    x, y = (np.round(rng.uniform(20, side - 20, count), 1) for side in (WIDTH, HEIGHT))
    pupil = np.round(rng.uniform(2, 6, count), 2)
    pictures = [f"{name} {number}.jpg" for number, name in enumerate(rng.choice(["Dog", "café", "wasp"], trials))]
    cues = [("look", "reappraise")[number % 2] for number in range(trials)]
    return Experiment(period_ms, time_ms, trial, x, y, pupil, rng.random(count) > 0.1, pictures, cues)


def asc(run, eyes=("LEFT", "RIGHT"), remote=False, before=None):
    lines = ["** CONVERTED FROM test.edf", f"MSG\t10 DISPLAY_COORDS 0 0 {WIDTH - 1} {HEIGHT - 1}", "   16437 -22.3"]
    named = "\t".join(eyes)
    flags = "..." if len(eyes) == 1 else "....."
    for trial in run.trials:
        start, end = run.span_ms(trial)
        lines += [f"MSG\t{start - 30} TRIALID {trial}", f"START\t{start} \t{named}\tSAMPLES\tEVENTS", "PUPIL\tDIAMETER"]
        lines.append(f"SAMPLES\tGAZE\t{named}\tRATE\t{1000 / run.period_ms:7.2f}\tTRACKING\tCR\tFILTER\t2")
        lines += [f"MSG\t{start + after} {text}" for after, text in (before(trial) if before else ())]
        for at, (time, _, x, y, pupil, valid) in enumerate(run.rows(trial)):
            eye = f"\t{x:7.1f}\t{y:7.1f}\t{pupil * 1000:7.1f}" if valid else "\t   .\t   .\t    0.0"
            target = " \t 4717.0\t 3908.0\t  611.2 ............." if remote else ""
            lines.append(f"{time}{eye * len(eyes)}\t{flags}{target}")
            if at % 30 == 29:
                lines.append(f"EFIX L   {time - 9}\t{time}\t9\t  513.9\t  391.2\t    985")
        lines += [f"END\t{end} \tSAMPLES\tEVENTS\tRES\t  35.16\t  35.13", f"MSG\t{end + 5} !V TRIAL_VAR age 31"]
        lines += [f"MSG\t{end + 5} !V TRIAL_VAR cue {run.cues[trial]}"]
        lines += [f"MSG\t{end + 6} !V TRIAL_VAR file C:\\Ann\\{run.pictures[trial]}"] * (before is None)
        lines += [f"MSG\t{end + 7} TRIAL_RESULT 0"]
    return "\n".join(lines) + "\n"


def gazepoint(run):
    """The clock starts again with each medium."""
    rows = [
        {
            "MEDIA_ID": trial,
            "MEDIA_NAME": run.pictures[trial],
            "TIME(2024/03/01 10:00:00.000)": f"{(time - run.span_ms(trial)[0]) / 1000:.5f}",
            "FPOGID": time // 300,
            "BPOGX": f"{x / WIDTH:.6f}",
            "BPOGY": f"{y / HEIGHT:.6f}",
            "BPOGV": int(valid),
            "LPD": 14.5,
            "LPMM": pupil,
            "LPMMV": int(valid),
        }
        for time, trial, x, y, pupil, valid in run.rows()
    ]
    return as_text(rows, ",")


def _logged(run, header, sample, message):
    lines = ["pygaze initiation report start", f"display resolution: {WIDTH}x{HEIGHT}", "display size in cm: 33.8x27.1"]
    lines = [*lines, header] if "Event" in header else [header]
    for trial in run.trials:
        start, end = run.span_ms(trial)
        lines += [message(start, "start_trial"), *(sample(*row) for row in run.rows(trial))]
        lines += [message(end, "stop_trial"), message(end + 1, f"var image {run.pictures[trial]}")]
        lines += [message(end + 2, f"var cue {run.cues[trial]}")]
    return "\n".join(lines) + "\n"


def pygaze(run):
    def sample(time, _, x, y, pupil, valid):
        eye = f"{x}\t{y}\t1" if valid else "-1\t-1\t0"
        return f"{time}.0\t\t{eye}\t{eye}\t" + (f"{pupil}\t1" if valid else "-1.0\t0")

    eyes = "\t".join(f"GazePointX{eye}\tGazePointY{eye}\tValidity{eye}" for eye in ("Left", "Right"))
    header = f"TimeStamp\tEvent\t{eyes}\tPupilSizeLeft\tPupilValidityLeft"
    return _logged(run, header, sample, lambda time, text: f"{time}.0\t{text}")


def eyetribe(run):
    def sample(time, _, x, y, pupil, valid):
        return f"2024-03-01 10:00:00.000\t{time}\tFalse\t" + (
            f"7\t{x}\t{y}\t{pupil * 1000}" if valid else "8\t0.0\t0.0\t0.0"
        )

    header = "timestamp\ttime\tfix\tstate\trawx\trawy\tpsize"
    return _logged(run, header, sample, lambda time, text: f"MSG\t2024-03-01 10:00:00.000\t{time}\t{text}")


def eprime(run, pro=False):
    rows = []
    for time, trial, x, y, pupil, valid in run.rows():
        row = {"Subject": "007", "Session": 1, "RTTime": time} | ({} if pro else {"TETTime": f"{time}.00"})
        for eye in ("LeftEye", "RightEye"):
            for axis, share in (("X", x / WIDTH), ("Y", y / HEIGHT)):
                name = f"GazePointPositionDisplay{axis}{eye}" if pro else f"{axis}GazePos{eye}"
                row[name] = f"{share:.7f}" if valid else "-1.#IND" if pro else -1
            row[f"PupilDiameter{eye}" if pro else f"DiameterPupil{eye}"] = pupil if valid else -1
            row[f"GazePointValidity{eye}" if pro else f"Validity{eye}"] = int(valid) if pro else 4 * (not valid)
        rows.append(row | {"TrialId": trial + 1, "Foto": run.pictures[trial], "Cue": run.cues[trial]})
    return as_text(rows)


def sample_report(run):
    rows = [
        {"RECORDING_SESSION_LABEL": "s1", "TRIAL_INDEX": trial + 1, "TIMESTAMP": time}
        | dict(
            zip(
                ("LEFT_GAZE_X", "LEFT_GAZE_Y", "LEFT_PUPIL_SIZE"), (x, y, pupil * 1000) if valid else "...", strict=True
            )
        )
        | {"SAMPLE_MESSAGE": ".", "shown": run.pictures[trial]}
        for time, trial, x, y, pupil, valid in run.rows()
    ]
    return as_text(rows)


def fixation_report(run):
    rows = [
        {"RECORDING_SESSION_LABEL": "s1", "TRIAL_INDEX": trial + 1, "CURRENT_FIX_X": x, "CURRENT_FIX_Y": y}
        | {"CURRENT_FIX_START": time - run.span_ms(trial)[0], "CURRENT_FIX_DURATION": round(pupil * 100)}
        | {"shown": run.pictures[trial], "cue": run.cues[trial]}
        for time, trial, x, y, pupil, _ in run.rows()
    ]
    empty = rows[-1] | dict.fromkeys([name for name in rows[0] if "FIX" in name], ".") | {"TRIAL_INDEX": 99}
    return as_text([*rows, empty])


def structured(columns):
    count = max(np.size(values) for values in columns.values())
    return np.rec.fromarrays([np.broadcast_to(values, count) for values in columns.values()], names=list(columns))


def iohub(run, path, monocular=False, unit="pix"):
    scale = {"pix": 1, "height": HEIGHT}[unit]
    samples = {"session_id": 1, "time": run.time_ms / 1000, "status": np.where(run.valid, 0, 2 if monocular else 22)}
    for prefix in ("",) if monocular else ("left_", "right_"):
        samples |= {f"{prefix}gaze_x": (run.x - WIDTH / 2) / scale, f"{prefix}gaze_y": (HEIGHT / 2 - run.y) / scale}
        samples[f"{prefix}pupil_measure1"] = np.pi * (run.pupil * 500) ** 2 if monocular else run.pupil
        samples |= {f"{prefix}pupil_measure1_type": 70 if monocular else 77, f"{prefix}pupil_measure2": 0}
    spans = np.array([run.span_ms(trial) for trial in run.trials]) / 1000
    trials = {"session_id": 1, "IMG": [name.encode() for name in run.pictures], "cue": np.array(run.cues, "S")}
    screen = f"Stimulus Screen ID: 0, Size (pixels): ({WIDTH}, {HEIGHT}), CoordType: {unit}".encode()
    with h5py.File(path, "w") as file:
        group = file.create_group("data_collection")
        kind = "Monocular" if monocular else "Binocular"
        group[f"events/eyetracker/{kind}EyeSampleEvent"] = structured(samples | ({"eye": 21} if monocular else {}))
        group["events/experiment/MessageEvent"] = structured({"session_id": 1, "time": 1.0, "text": screen})
        group["condition_variables/EXP_CV_1"] = structured(
            trials | {"TRIAL_START": spans[:, 0], "TRIAL_END": spans[:, 1]}
        )
    return path


def _store_frame(group, *blocks):
    group.attrs["nblocks"] = len(blocks)
    group["axis0"] = np.array([name for block in blocks for name in block], "S")
    for number, block in enumerate(blocks):
        group[f"block{number}_items"] = np.array(list(block), "S")
        values = np.column_stack(list(block.values()))
        if values.dtype.kind == "O":
            stored = group.create_dataset(f"block{number}_values", (1,), h5py.vlen_dtype(np.uint8))
            stored[0] = np.frombuffer(pickle.dumps(values), np.uint8)
        elif values.dtype == bool:
            name = f"block{number}_values".encode()
            stored = h5py.h5d.create(group.id, name, h5py.h5t.STD_B8LE, h5py.h5s.create_simple(values.shape))
            stored.write(h5py.h5s.ALL, h5py.h5s.ALL, values.view(np.uint8), h5py.h5t.STD_B8LE)
        else:
            group[f"block{number}_values"] = values


def titta(run, path, extra_message=None):
    numbers = {}
    for eye in EYES:
        values = {"gaze_point_on_display_area_x": run.x / WIDTH, "gaze_point_on_display_area_y": run.y / HEIGHT}
        for name, column in (values | {"pupil_diameter": run.pupil}).items():
            numbers[f"{eye}_{name}"] = np.where(run.valid, column, np.nan).astype(np.float32)
    flags = {f"{eye}_{what}_valid": run.valid for eye in EYES for what in ("gaze_point", "pupil")}
    times = [1000 * time for trial in run.trials for time in run.span_ms(trial)]
    texts = [f"{edge}_{picture}" for picture in run.pictures for edge in ("onset", "offset")]
    if extra_message is not None:
        times.append(0)
        texts.append(extra_message)
    with h5py.File(path, "w") as file:
        _store_frame(file.create_group("gaze"), {"system_time_stamp": run.time_ms * 1000}, numbers, flags)
        _store_frame(file.create_group("msg"), {"system_time_stamp": times}, {"msg": np.array(texts, object)})
    return path
