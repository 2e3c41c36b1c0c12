"""Small tables in other tools' layouts, with known contents."""

from PIL import Image

SCREEN = {"width_px": 1920, "height_px": 1080, "width_mm": 528, "height_mm": 297, "distance_mm": 650}
FLAGS = ("--screen-px", "1920x1080", "--screen-mm", "528x297", "--distance-mm", "650")
SAMPLES = "time_ms,x,y\n" + "".join(f"{10 * i},{100 + i}.5,{200 + i}.25\n" for i in range(30))
FIXATIONS = (
    "participant,picture,x,y,duration_ms\n"
    "s1,a.jpg,10.5,20,200\ns1,a.jpg,30,40,250\ns1,b.jpg,-5,60,300\ns2,b.jpg,70,80,1350\n"
)


def as_text(rows, separator="\t"):
    """Dictionaries as a table whose header is all their keys."""
    names = list({name: None for row in rows for name in row})
    lines = [names, *([str(row.get(name, "")) for name in names] for row in rows)]
    return "".join(separator.join(line) + "\n" for line in lines)


def pro_lab_rows(participant="P1", recording="Rec1"):
    """100 samples at 100 Hz. `cat` is up from 205 to 605 ms, a text before it, and the left eye is lost at 300 ms."""
    common = {
        "Participant name": participant,
        "Recording name": recording,
        "Recording resolution width": 1920,
        "Recording resolution height": 1080,
    }
    cat = {
        "Presented Stimulus name": "cat",
        "Presented Media name": "cat.png",
        "Presented Media position X (DACSpx)": 240,
        "Presented Media position Y (DACSpx)": 0,
        "Presented Media width": 1440,
        "Presented Media height": 1080,
        "Original Media width": 800,
        "Original Media height": 600,
    }
    rows = []
    for i in range(100):
        row = {"Recording timestamp": 10 * i, "Sensor": "Eye Tracker", **common}
        for eye, shift in (("left", 0), ("right", 10)):
            lost = eye == "left" and i == 30
            row[f"Validity {eye}"] = "Invalid" if lost else "Valid"
            values = {"Gaze point {} X": 500 + 4 * i + shift, "Gaze point {} Y": 400 + i, "Pupil diameter {}": "3,25"}
            row |= {name.format(eye): "" if lost else value for name, value in values.items()}
        rows.append(row | (cat if 20 < i <= 60 else {"Presented Stimulus name": "Text"} if 0 < i <= 20 else {}))
    events = {5: ("TextStimulusStart", "Text"), 204: ("TextStimulusEnd", "Text"), 333: ("KeyboardEvent", '"')}
    events |= {205: ("ImageStimulusStart", "cat"), 605: ("ImageStimulusEnd", "cat"), 444: ("KeyboardEvent", '"')}
    rows += [
        {"Recording timestamp": at, **common, "Event": kind, "Event value": value}
        for at, (kind, value) in events.items()
    ]
    rows.append({"Recording timestamp": 412, "Sensor": "Mouse", **common, "Mouse position X": 7})
    return sorted(rows, key=lambda row: row["Recording timestamp"])


def without(rows, *words):
    return [{name: value for name, value in row.items() if not any(word in name for word in words)} for row in rows]


def sdk_dictionaries(count=30):
    """Gaze at (0.25, 0.5), 100 Hz, with the right eye lost in the second sample."""
    nan = float("nan")
    return [
        {
            "device_time_stamp": 500 + 10_001 * i,
            "system_time_stamp": 7_000_000 + 10_001 * i,
            "left_gaze_point_on_display_area": (0.25, 0.5),
            "left_gaze_point_validity": 1,
            "left_pupil_diameter": 3.5,
            "left_gaze_origin_in_user_coordinate_system": (-30.0, 5.0, 640.0),
            "right_gaze_point_on_display_area": (nan, nan) if i == 1 else (0.5, 0.25),
            "right_gaze_point_validity": int(i != 1),
        }
        for i in range(count)
    ]


def draw_pictures(folder, *names, size=(80, 60)):
    for shade, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", size, (20 * shade, 0, 0)).save(folder / name)
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
