"""The tabs that hold one thing each: the study's title, its screen, and the balance of its pictures."""

from pydantic import Field
from PySide6.QtGui import QGuiApplication, QScreen
from PySide6.QtWidgets import QWidget

from analysis.report.design import balance
from app.workspace.design.edits import Edits
from app.workspace.design.form import Form
from app.workspace.page import Context
from app.workspace.widgets.basics import STRETCH, Label, button, column, row
from app.workspace.widgets.sections import SectionView
from tracker.models import Model
from tracker.study.manifest import Manifest
from tracker.study.screen import Screen


class About(Model):
    """The manifest's own few settings."""

    title: str = Field(description="Heads the window and the report.")
    pictures_shareable: bool = Field(description=Manifest.model_fields["pictures_shareable"].description)
    px_per_degree: float | None = Field(gt=0, description=Manifest.model_fields["px_per_degree"].description)


class StudyTab(QWidget):
    def __init__(self, edits: Edits) -> None:
        super().__init__()
        self._edits = edits
        self.form = Form(
            About,
            lambda about, field: edits.set(field, **vars(about)),
            labels={"px_per_degree": "Pixels a degree"},
            wide=True,
        )
        self.setLayout(column(self.form, STRETCH, margin=14))

    def show_design(self) -> None:
        self.form.show_value(About(**{name: getattr(self._edits.manifest, name) for name in About.model_fields}))


class ScreenTab(QWidget):
    def __init__(self, edits: Edits) -> None:
        super().__init__()
        self._edits = edits
        headings = {"width_px": "The participant's monitor"}
        self.form = Form(
            Screen, lambda screen, field: edits.set(field, screen=screen), headings=headings, optional=True
        )
        monitors = [
            button(f"Fill in from monitor {number}", lambda monitor=monitor: self._fill_from(monitor))  # type: ignore[misc]
            for number, monitor in enumerate(QGuiApplication.screens(), 1)
        ]
        caution = Label("Monitors often misreport their size, so check it with a ruler.", "muted")
        self.setLayout(column(self.form, row(*monitors, caution, STRETCH), STRETCH, margin=14, spacing=12))

    def show_design(self) -> None:
        self.form.show_value(self._edits.manifest.screen)

    def _fill_from(self, monitor: QScreen) -> None:
        sizes = {"px": monitor.size() * monitor.devicePixelRatio(), "mm": monitor.physicalSize().toSize()}
        for unit, size in sizes.items():
            self.form.editors[f"width_{unit}",].write(size.width())
            self.form.editors[f"height_{unit}",].write(size.height())
        self.form.editors["distance_mm",].widget.setFocus()


class BalanceTab(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._sections = SectionView(context)
        self.setLayout(column(self._sections))

    def show_design(self) -> None:
        study = self._context.state.study
        self._context.tasks.run(
            "balance", lambda progress: [balance(study, progress)], self._sections.set_sections, "Measuring brightness"
        )
