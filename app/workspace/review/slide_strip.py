"""A trial's slides in a row. The one that is up is pressed in, and a click goes to a slide's end."""

from functools import partial

from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from app.workspace.review.drawing import slide_at
from app.workspace.review.playhead import Playhead
from app.workspace.review.trial import Slide
from app.workspace.widgets.basics import button, plain_tip, row

_ENDINGS = {
    "time": "Its time ran out.",
    "limit": "Its time limit ended it.",
    "key": "A key ended it.",
    "click": "A click ended it.",
    "gaze": "Gaze ended it.",
    "form": "The form was finished.",
    "skip": "The participant skipped it.",
    "": "It was cut short.",
}


class SlideStrip(QWidget):
    def __init__(self, playhead: Playhead) -> None:
        super().__init__()
        self._playhead = playhead
        self._slides: list[Slide] = []
        self.buttons: list[QPushButton] = []
        self._row = row(spacing=3)
        self.setLayout(self._row)
        playhead.moved.connect(self._follow)

    def show_slides(self, slides: list[Slide]) -> None:
        self._slides = slides
        while len(self.buttons) < len(slides):
            made = button("", partial(self._go_to, len(self.buttons)), "small")
            made.setCheckable(True)
            made.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            self._row.addWidget(made, 1)
            self.buttons.append(made)
        for place, made in enumerate(self.buttons):
            made.setVisible(place < len(slides))
        for made, slide in zip(self.buttons, slides, strict=False):
            text = f"{slide.name}  {(slide.end_ms - slide.start_ms) / 1000:.1f} s"
            made.setText(text.replace("&", "&&"))
            made.setToolTip(plain_tip(f"{text}. {_ENDINGS.get(slide.ended_by, '')}"))
        self.setVisible(len(slides) > 1)
        self._follow(self._playhead.time_ms)

    def _go_to(self, place: int) -> None:
        self._playhead.pause()
        self._playhead.seek(self._slides[place].end_ms)

    def _follow(self, time_ms: float) -> None:
        shown = slide_at(self._slides, time_ms) if self._slides else None
        for made, slide in zip(self.buttons, self._slides, strict=False):
            made.setChecked(slide is shown)
