"""How a study is rated online. This stays out of the manifest, which travels inside every session."""

import hmac
import re
import secrets
from pathlib import Path

from pydantic import Field, field_validator

from tracker.files import make_folder, write_text
from tracker.locks import locked
from tracker.models import Model, read_json, validated
from tracker.saving import save_changes
from tracker.study.folder import Study

SETTINGS_NAME = "online.json"
_SECRET_NAME = "secret.txt"


class OnlineSettings(Model):
    port: int = Field(8750, ge=0, le=65535)
    """Where the server listens. 0 takes a free one, and so changes the link at every start."""
    public_address: str = ""
    """That of your HTTPS server in front, such as https://rate.example.org. The link then begins with it."""
    id_parameters: list[str] = Field(["PROLIFIC_PID", "workerId", "participantId", "id"])
    """What a recruiting platform may call its ID in the link."""
    completion_code: str = Field("", max_length=100)
    """Shown at the end. Empty means that each rater gets a code of their own."""
    completion_url: str = ""
    """Where the last page leads. `{code}` and `{id}` are filled in."""
    attention_checks: int = Field(0, ge=0, le=20)
    """How often, between trials, a rater is asked to choose a given number."""
    attention_questions: list[str] = Field(default_factory=list)
    """The study's own questions that count as checks too. Each needs a `correct` answer."""
    failures_allowed: int = Field(0, ge=0)
    """A rater who fails more checks is left out, and their pictures are given out again."""
    abandon_after_min: float = Field(20, gt=0, le=1440)
    """After this long a silence, a rater's unrated pictures are given out again."""
    max_raters: int = Field(10_000, ge=1)
    """Nobody new is let in while this many have finished or are at work."""

    @field_validator("public_address", "completion_url")
    @classmethod
    def _is_web_address(cls, address: str) -> str:
        if not re.fullmatch(r"(https?://\S+)?", address.strip()):
            raise ValueError("it must begin with https:// or http://, and have no spaces")
        return address.strip()


def load_online_settings(study: Study) -> OnlineSettings:
    path = study.folder / SETTINGS_NAME
    return validated(OnlineSettings, read_json(path), path) if path.exists() else OnlineSettings()


def save_online_settings(study: Study, settings: OnlineSettings, before: OnlineSettings) -> None:
    save_changes(study.folder / SETTINGS_NAME, before, settings, lambda: load_online_settings(study))


def online_folder(study: Study) -> Path:
    return study.private_dir / "online"


def make_online_folder(study: Study) -> None:
    make_folder(study.private_dir, private=True)
    make_folder(online_folder(study))


def stored_secret(study: Study) -> bytes:
    """Empty if the study has never been served, or `private/` has been deleted."""
    path = online_folder(study) / _SECRET_NAME
    return path.read_bytes() if path.exists() else b""


def study_secret(study: Study) -> bytes:
    """Made once, so that links and codes outlast the server."""
    make_online_folder(study)
    with locked(study.folder):
        if not stored_secret(study):
            write_text(online_folder(study) / _SECRET_NAME, secrets.token_hex(32))
    return stored_secret(study)


def _signed(secret: bytes, text: str) -> str:
    return hmac.new(secret, text.encode(), "sha256").hexdigest()


def link_key(secret: bytes, pilot: bool) -> str:
    """A pilot has a link of its own, so a try-out can never land among real raters."""
    return _signed(secret, "pilot link" if pilot else "link")[:32]


def completion_code(settings: OnlineSettings, secret: bytes, person: str) -> str:
    return settings.completion_code or _signed(secret, f"code {person}")[:8].upper()
