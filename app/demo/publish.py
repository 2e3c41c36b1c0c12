"""`python -m app.demo.publish` renews the two files in the repository that are made from the code."""

import json
from pathlib import Path

from app.demo.study import demo_manifest
from tracker.study.folder import MANIFEST_NAME
from tracker.study.manifest import Manifest

SCHEMA_PATH = "docs/stimuli_manifest.schema.json"


def published_files() -> dict[str, object]:
    demo = demo_manifest().model_copy(update={"schema_path": SCHEMA_PATH})
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | Manifest.model_json_schema()
    return {MANIFEST_NAME: demo.model_dump(mode="json"), SCHEMA_PATH: schema}


if __name__ == "__main__":
    for name, content in published_files().items():
        Path(name).write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
