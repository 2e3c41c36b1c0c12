"""Consent."""

from tracker.protocol.sitting import Sitting, Stopped
from tracker.protocol.views import Option, Reading
from tracker.session.info import utc_now
from tracker.study.model.names import fill


def ask_consent(sitting: Sitting) -> None:
    """No key agrees by default, and nobody agrees before they have seen the text to its end."""
    text = sitting.text
    info = sitting.info
    welcome = fill(text.welcome_back, {"participant": info.participant}) if sitting.booking.first else ""
    page = Reading(
        "consent",
        text.consent_title,
        text.consent,
        (Option("decline", text.decline), Option("agree", text.agree)),
        warning=text.content_warning,
        lead=welcome,
        notice=text.recording_purpose if sitting.rig.calibrates else "",
        after_reading="agree",
    )
    if sitting.ask(page) != "agree":
        raise Stopped("declined")
    sitting.info = info.model_copy(update={"consent_utc": utc_now()})
