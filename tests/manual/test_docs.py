"""The manual's links lead somewhere, and the files made from the code are current."""

import json
import re

import jsonschema
import pytest

from app.demo.publish import SCHEMA_PATH, published_files
from tests.manual.pages import PAGES, ROOT
from tracker.study.folder import MANIFEST_NAME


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
