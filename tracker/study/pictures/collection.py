"""The log that a folder of collected pictures keeps: what each search found, and what became of each photograph."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ConfigDict, Field, ValidationError, field_validator

from tracker.models import Model

LOG_NAME = "collection.jsonl"
CREDIT_TAGS = ("keywords", "licence", "attribution", "origin")  # They describe a picture, and sort it into no kind.


class Photograph(Model):
    """As Openverse describes it."""

    model_config = ConfigDict(extra="ignore")

    id: str
    url: str
    license: str
    license_version: str | None = None
    license_url: str | None = None
    attribution: str | None = None
    creator: str | None = None
    foreign_landing_url: str | None = None
    tags: list[str] = Field(default_factory=list)

    @field_validator("tags", mode="before")
    @classmethod
    def _names(cls, tags: list | None) -> list:
        return list(dict.fromkeys(tag.get("name") if isinstance(tag, dict) else tag for tag in tags or ()))

    @property
    def licence(self) -> str:
        name = self.license.upper()
        return f"{name if name in ('CC0', 'PDM') else f'CC {name}'} {self.license_version or ''}".strip()


class Searched(Model):
    """One page of one search."""

    word: str
    source: str
    page: int
    last: bool
    photographs: list[Photograph]


class Fetched(Model):
    id: str
    word: str
    picture: str = ""
    """The file's name. Empty if it was passed over."""
    sha256: str = ""
    reason: str = ""


@dataclass
class Collection:
    folder: Path
    searches: dict[tuple[str, str], list[Searched]] = field(default_factory=dict)
    fetched: dict[str, Fetched] = field(default_factory=dict)

    def take(self, entry: Searched | Fetched) -> None:
        if isinstance(entry, Fetched):
            self.fetched[entry.id] = entry
        else:
            self.searches.setdefault((entry.word.casefold(), entry.source), []).append(entry)

    def log(self, entry: Searched | Fetched) -> None:
        # A line begins afresh, so that one which a kill tore does not spoil the next.
        with (self.folder / LOG_NAME).open("a", encoding="utf-8") as file:
            file.write("\n" + entry.model_dump_json())
        self.take(entry)

    def tags(self) -> dict[str, dict[str, str]]:
        """Each picture's word, tags, licence and attribution, by its file's name."""
        found = {each.id: each for pages in self.searches.values() for page in pages for each in page.photographs}
        tags = {}
        for fetched in self.fetched.values():
            if fetched.picture and (photograph := found.get(fetched.id)):
                tags[fetched.picture] = {
                    "word": fetched.word,
                    "keywords": ", ".join(photograph.tags),
                    "licence": photograph.licence,
                    "attribution": photograph.attribution or f"By {photograph.creator or 'an unknown creator'}.",
                    "origin": photograph.foreign_landing_url or photograph.url,
                }
        return tags


def read_collection(folder: Path) -> Collection:
    """Empty for any other folder."""
    collection = Collection(folder)
    if (folder / LOG_NAME).is_file():
        with (folder / LOG_NAME).open(encoding="utf-8", errors="replace") as file:
            for line in file:
                with suppress(json.JSONDecodeError, ValidationError, TypeError):
                    fields = json.loads(line)
                    collection.take(Searched(**fields) if "photographs" in fields else Fetched(**fields))
    return collection
