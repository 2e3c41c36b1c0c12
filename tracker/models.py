"""The base of every settings file that people may edit by hand."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from tracker.errors import FovealError
from tracker.files import decode_text

MAX_JSON_BYTES = 500_000_000


class Model(BaseModel):
    """A misspelt key is an error, never a silent default. Docstrings under fields go into the JSON Schema."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, serialize_by_alias=True
    )


M = TypeVar("M", bound=Model)


def describe_errors(error: ValidationError) -> str:
    """The first few problems, each with the path of its key."""
    lines = []
    for problem in error.errors()[:5]:
        key = ".".join(str(part) for part in problem["loc"])
        cause = "not a known key" if problem["type"] == "extra_forbidden" else problem["msg"]
        lines.append(f"{key}: {cause}" if key else cause)
    return "; ".join(lines).replace("Value error, ", "")


def read_json(path: Path) -> Any:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise FovealError(f"{path} is over the limit of {MAX_JSON_BYTES // 10**6} MB. Check that it is the right file.")

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise FovealError(f"{path} gives `{key}` twice in one place. Remove one of them.")
        return mapping

    try:
        return json.loads(decode_text(path.read_bytes(), path), object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        if not error.doc.strip():
            raise FovealError(f"{path} is empty. Put back a copy of it.") from error
        raise FovealError(
            f"{path} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. Correct it there."
        ) from error


def validated(model: type[M], data: Any, source: object) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise FovealError(f"{source}: {describe_errors(error)}. Correct that and try again.") from error
