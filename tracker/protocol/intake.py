"""Consent and demographics."""

from tracker.protocol.sitting import Sitting, Stopped
from tracker.protocol.views import FOREVER, Asked, Demographics, Option, Page, Value
from tracker.session.info import utc_now
from tracker.study.texts import fill


def ask_consent(sitting: Sitting) -> None:
    """No key agrees by default: consent takes a deliberate choice."""
    text, info = sitting.text, sitting.info
    paragraphs = [
        fill(text.welcome_back, participant=info.participant) if sitting.booking.first else "",
        text.consent,
        text.recording_purpose if sitting.rig.calibrates else "",
    ]
    options = Option("decline", text.decline), Option("agree", text.agree)
    body = "\n\n".join(filter(None, paragraphs))
    if sitting.ask(Page("consent", text.consent_title, body, options, warning=text.content_warning)) != "agree":
        raise Stopped("declined")
    sitting.info = info.model_copy(update={"consent_utc": utc_now()})


def ask_demographics(sitting: Sitting) -> None:
    text = sitting.text
    questions = tuple(
        Asked(name, getattr(text, name), tuple(getattr(text, f"{name}_choices", ())))
        for name in sitting.protocol.demographics
    )
    answers: dict[str, Value] = {}

    def fill_in() -> None:
        options = (Option("on", text.proceed),)
        page = Demographics(
            "demographics", text.demographics_title, text.demographics, options, "on", "", None, questions, answers
        )
        sitting.show(page)
        while (event := sitting.wait(FOREVER)) and event.kind != "choose":
            if event.kind == "answer":
                answers[event.name] = event.value
                sitting.update(page)

    if questions:
        sitting.standing.activity = "Demographics"
        sitting.persist(fill_in)
        sitting.private.demographics = {name: given for name, value in answers.items() if (given := str(value).strip())}
        if sitting.private.demographics:
            sitting.save_private()
