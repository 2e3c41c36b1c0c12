"""The commands that the manual shows are run, each page's in order, on made-up files with the names that it uses."""

import io
import re
import shlex
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from typer.main import get_command

from app.cli.main import build_app, expand_wildcards, run
from app.demo import build
from tests.manual.pages import PAGES, ROOT
from tests.readers.tables import FIXATIONS, SAMPLES, as_text, draw_pictures, pro_lab_rows
from tracker.study.folder import open_study

TUTORIAL = ROOT / "docs/tutorial.md"
# These need a Tobii, a download, a cluster, real files or minutes of work.
# Tests of their own run each against a stand-in.
ONLY_PARSED = re.compile(
    r"tracker tobii|--participant P01$|--weights|--cluster|--paper|^serve|own-norms|^collect|norms\.npz|predicted\.csv"
    r"|\.asc|--protocol dot-probe"
)
# Nobody is here to answer or to wait, and CLIP needs a download.
SWAPS = {
    r"^(record .*)": r"\1 --autopilot",
    "--preview": "--preview --tracker none --trials 1",
    "--observers 20": "--observers 2",
    r"\bclip\b(?!\.)": "constructs",
    "STUDY": "my-study",
}
QUICK = {"picture_s": 1.5, "mask_s": 0.2, "sam_picture_s": 0.2, "sam_lead_in_s": 0.2}
# Pictures for the pages that need no sessions.
OWN_PICTURES = ("Couple 2.jpg", "Lake 1.jpg")


def lines(page):
    shown = re.findall(r"^foveal (.*)$", page.read_text(encoding="utf-8"), re.M)
    return [line.partition(" #")[0].strip() for line in shown]


def type_in(line):
    """Run a line as a shell would, and return what it printed."""
    for pattern, swap in SWAPS.items():
        line = re.sub(pattern, swap, line)
    arguments = expand_wildcards(shlex.split(line))
    with redirect_stdout(io.StringIO()) as said:
        assert run(arguments) == 0, line
    return said.getvalue()


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory, qapp):
    """The folder that the tutorial leaves, and what each command said."""
    folder, said = tmp_path_factory.mktemp("tutorial"), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(build, "OBSERVERS", 4)
        for line in lines(TUTORIAL):
            said[line.split()[0]] = said.get(line.split()[0], "") + type_in(line)
            if line.startswith("new my-study"):
                study = open_study(Path("my-study"))
                study.manifest.protocol = study.manifest.protocol.model_copy(update=QUICK)
                study.save()
    return folder, said


def lay_out_the_readers_files():
    for folder in ("pictures", "photos", "new-pictures"):
        draw_pictures(Path(folder), *OWN_PICTURES)
    tables = {
        "OASIS.csv": ",Theme,Category,Source,Valence_mean,Valence_SD,Valence_N,Arousal_mean,Arousal_SD,Arousal_N\n"
        "I1,Couple 2,Person,none,5,1,100,4,1,100\nI2,Lake 1,Scenery,none,6,1,100,3,1,100\n",
        "norms.csv": "picture,valence\na.jpg,2\nb.jpg,8\n",
        "fixations.csv": FIXATIONS,
        "gaze.csv": SAMPLES,
        "people.csv": "participant,arm\nsim001,a\n",
        "export.tsv": as_text(pro_lab_rows()),
    }
    for name, text in tables.items():
        Path(name).write_text(text, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_is_understood(page):
    for name, *arguments in map(shlex.split, lines(page)):
        assert get_command(build_app(name)).commands[name].make_context(name, arguments).params


def test_the_tutorial_finds_the_planted_effect(tutorial, foveal):
    folder, said = tutorial
    for name in ("demo", "classify"):
        assert "better than chance" in said[name] and "SIMULATED" in said[name]
    assert "my-study/results/report.html" in said["analyze"].replace("\\", "/")
    assert "my-pairs/results/report.html" in said["analyze"].replace("\\", "/")
    assert "holds something other" in foveal("demo", "--out", folder / "my-study", "--no-window").err


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != TUTORIAL and lines(page)], ids=lambda page: page.name
)
def test_the_other_pages_commands_run(page, tutorial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out_the_readers_files()
    if page.stem in ("features", "screening"):
        type_in("new my-study --pictures pictures --norms OASIS.csv")
    elif page.stem != "importing":
        shutil.copytree(tutorial[0], tmp_path, dirs_exist_ok=True)
        shutil.copytree("my-study/sessions", "sessions")
    for line in lines(page):
        if not ONLY_PARSED.search(line):
            assert type_in(line)
