"""Consent and instructions, in Markdown."""

import re

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import QKeyEvent, QShowEvent, QTextBlockFormat, QTextCursor, QTextDocument, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QTextEdit

from app.participant.pages import LONG_TEXT, SCROLL_KEYS, TEXT_WIDTH, PageWidget, Setting
from app.participant.style import label
from tracker.protocol.views import Reading

_MARKDOWN = QTextDocument.MarkdownFeature.MarkdownDialectCommonMark | QTextDocument.MarkdownFeature.MarkdownNoHTML


class _Text(QTextEdit):
    """As tall as its text, and scrolling only where the screen has no room for that."""

    def __init__(self, markdown: str, setting: Setting) -> None:
        super().__init__(readOnly=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Maximum)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CursorShape.ArrowCursor)
        short = len(markdown) <= LONG_TEXT
        self.setProperty("role", "short" if short else "long")
        font = self.font()
        font.setPixelSize(setting.px(32 if short else 28))
        document = self.document()
        document.setDefaultFont(font)
        document.setIndentWidth(setting.px(44))
        document.setDocumentMargin(setting.px(4 if short else 24))
        # People expect a line to end where they ended it, which Markdown grants only after two spaces.
        document.setMarkdown(re.sub(r"(?<=\S)[ \t]*\r?\n(?=[ \t]*\S)", "  \n", markdown), _MARKDOWN)
        self._space_out(setting, centred=short)
        self.moveCursor(QTextCursor.MoveOperation.Start)  # It would open at its end.

    def _space_out(self, setting: Setting, centred: bool) -> None:
        block = self.document().begin()
        while block.isValid():
            spacing = QTextBlockFormat()
            spacing.setTopMargin(0)
            spacing.setBottomMargin(setting.px(6 if block.textList() else 18) if block.next().isValid() else 0)
            if setting.right_to_left:
                spacing.setLayoutDirection(Qt.LayoutDirection.RightToLeft)
            if centred and not block.textList():
                spacing.setAlignment(Qt.AlignmentFlag.AlignHCenter)
            QTextCursor(block).mergeBlockFormat(spacing)
            block = block.next()

    def loadResource(self, kind: int, name: QUrl | str) -> None:
        """A study's text never opens a file."""

    def sizeHint(self) -> QSize:
        document = self.document().clone()
        document.setTextWidth(self.width())
        return QSize(self.width(), round(document.size().height()) + 4)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 0)


class ReadingWidget(PageWidget[Reading]):
    def fill(self) -> None:
        self._read = False
        if self.page.lead:
            self.column.addWidget(label(self.page.lead))
        self.text = _Text(self.page.body, self.setting)
        self.add_centred(self.text, TEXT_WIDTH)
        if self.page.notice:
            self.add_centred(label(self.page.notice, "end"), TEXT_WIDTH + 240)
        bar = self.text.verticalScrollBar()
        bar.valueChanged.connect(self._scrolled)
        bar.rangeChanged.connect(self._offer)

    def _at_end(self) -> bool:
        """By the text's own height, since the scroll bar learns of it only later."""
        seen = self.text.verticalScrollBar().value() + self.text.viewport().height()
        return seen >= self.text.document().size().height() - self.setting.px(30)

    def _scrolled(self) -> None:
        self._read |= self._at_end()
        self._offer()

    def _offer(self) -> None:
        offered = self._read or self._at_end()
        if self.page.after_reading in self.buttons:
            self.buttons[self.page.after_reading].setEnabled(offered)
            self.hint_label.setText(self.hint() if offered else self.setting.text.scroll_hint)

    def show_page(self, page: Reading) -> None:
        super().show_page(page)
        self._offer()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._offer()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        bar = self.text.verticalScrollBar()
        if event.key() in SCROLL_KEYS:
            bar.triggerAction(SCROLL_KEYS[Qt.Key(event.key())])
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel scrolls the text wherever the pointer is."""
        bar = self.text.verticalScrollBar()
        bar.setValue(bar.value() - event.angleDelta().y())
