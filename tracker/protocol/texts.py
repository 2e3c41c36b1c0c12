"""Every word that a participant reads."""

from tracker.models import Model

PLACEHOLDER_CONSENT = "Replace this text with the consent form that your ethics board approved."


class Texts(Model):
    consent: str = PLACEHOLDER_CONSENT
    """While this is the placeholder, only pilot and simulated sessions can be recorded."""
