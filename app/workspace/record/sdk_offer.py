"""Tobii's terms, shown before its SDK is added."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QDialog, QWidget

from app.workspace.widgets.basics import STRETCH, Label, button, column, row
from tracker.devices.tobii.adding import TERMS, TERMS_URL

_INTRODUCTION = (
    "Foveal needs Tobii's software development kit (SDK) to talk to a Tobii. It is downloaded inside the package "
    "TittaPy, and Tobii's own licence agreement applies to it. In short, the agreement of May 2022 says:"
)


class SdkOffer(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Add Tobii's SDK")
        self.accepted_terms = QCheckBox("I have read Tobii's agreement, and accept it")
        self.add = button("Download and add", self.accept, "primary")
        self.add.setEnabled(False)
        self.accepted_terms.toggled.connect(self.add.setEnabled)
        read = button("Read the agreement", lambda: QDesktopServices.openUrl(QUrl(TERMS_URL)))
        self.setLayout(
            column(
                Label(_INTRODUCTION, wrap=True),
                *(Label(f"•  {term}", wrap=True) for term in TERMS),
                Label(f"Today's agreement is the one that counts:\n{TERMS_URL}", wrap=True),
                row(read, STRETCH),
                self.accepted_terms,
                row(STRETCH, button("Cancel", self.reject), self.add),
                margin=18,
                spacing=12,
            )
        )
        width = 32 * self.fontMetrics().height()
        self.resize(width, self.heightForWidth(width))


def terms_are_accepted(parent: QWidget) -> bool:
    offer = SdkOffer(parent)
    accepted = bool(offer.exec())
    offer.deleteLater()
    return accepted
