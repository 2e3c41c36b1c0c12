"""The manual's commands run, its links lead somewhere, and the files made from the code are current."""

import json
import re
import shlex
import shutil
from pathlib import Path

import jsonschema
import pytest

from app.demo import build
from app.demo.publish import SCHEMA_PATH, published_files
from tracker.study import MANIFEST_NAME, open_study

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a device, a person, a download, a cluster, minutes of work or a file of the reader's own.
ONLY_PARSED = re.compile(
    r"clip|vgg|resnet|--cluster|--paper|doctor|--preview|P01|--participant try|--observers 20|export\.tsv|gaze\.csv"
    r"|OASIS|emod|Couple|People|\*"
)


def commands(page):
    lines = re.findall(r"^foveal (.*)$", page.read_text(encoding="utf-8"), re.M)
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_is_understood(page):
    from typer.main import get_command

    from app.cli.main import build_app

    for name, *arguments in commands(page):
        command = get_command(build_app(name)).commands[name]
        assert command.make_context(name, arguments).params


def test_the_tutorial_and_the_other_pages_commands_run(foveal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "OBSERVERS", 4)
    said = {}
    for arguments in commands(ROOT / "docs/tutorial.md"):
        if arguments[0] == "record":  # Nobody is here to answer, or to wait.
            arguments.append("--autopilot")
            study = open_study(Path("my-study"))
            study.manifest.protocol = study.manifest.protocol.model_copy(
                update={"picture_s": 1.5, "mask_s": 0.2, "sam_picture_s": 0.2, "sam_lead_in_s": 0.2}
            )
            study.save()
        said[arguments[0]] = result = foveal(*arguments)
        assert result.status == 0, (arguments, result.err)
    for name in ("demo", "classify"):
        assert "better than chance" in said[name].out and "SIMULATED" in said[name].out
    assert "my-study/results/report.html" in said["analyze"].out.replace("\\", "/")
    assert foveal("demo", "--out", "my-study", "--no-window").err.startswith("Error: my-study holds something other")

    shutil.copytree("foveal-demo/pictures", "photos", ignore=lambda _, names: sorted(names)[3:])
    ran = [arguments for page in PAGES if page.name != "tutorial.md" for arguments in commands(page)]
    ran = [arguments for arguments in ran if not ONLY_PARSED.search(" ".join(arguments))]
    ran = [arguments for arguments in ran if arguments != ["analyze", "my-study"]]
    assert len(ran) >= 6
    for arguments in ran:
        result = foveal(*(argument.replace("STUDY", "my-study") for argument in arguments))
        assert result.status == 0, (arguments, result.err)


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\(([^):]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), link


def test_the_published_schema_and_demo_manifest_are_current():
    stored = {name: json.loads((ROOT / name).read_text(encoding="utf-8")) for name in published_files()}
    assert stored == published_files(), "run: python -m app.demo.publish"
    jsonschema.validate(stored[MANIFEST_NAME], stored[SCHEMA_PATH])
