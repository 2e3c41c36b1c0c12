"""Trials from messages: when each picture was up, which it was, and the trial's variables."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from analysis.readers.recording.messages import (
    BASELINE,
    IMAGE_LOAD,
    PICTURE_CONVENTIONS,
    PICTURE_END,
    TRIAL_CONVENTIONS,
    VARIABLE,
    Convention,
    Drawn,
    Message,
    is_picture_file,
    loaded_picture,
    may_be_baseline,
    mentioned_picture,
    named_picture,
    typed_pattern,
)
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import Showing, showings_of
from tracker.wording import counted, some_of

_TOGETHER_US = 50_000
"""Pictures that are loaded within this time of each other share a screen."""
_LATE_US = 100_000
"""A trial may outlast the gaze by this much and still be whole."""
_NEVER = 2**62
# What comes before a picture's name in `onset_dog.jpg`, `stim on: dog.jpg` or `show dog.jpg`.
_FIRST_WORDS = re.compile(
    r"[a-z]+_(?=\S*\.[a-z]{3,4}$)|\S+(\s+(on|off|onset|offset|start|begin|end|stop)(?![^\s:]))?", re.IGNORECASE
)


def showings_by_messages(recording: Recording, options: ReadOptions) -> list[Showing]:
    """A trial is a span that holds variables. Within it, other messages may say when the picture came and went."""
    messages = sorted(recording.messages, key=lambda message: message.time_us)
    spans = recording.showings or _first_used(messages, TRIAL_CONVENTIONS)
    spans = spans or [Showing("", start_us, end_us) for start_us, end_us in recording.blocks]
    pictures = _picture_showings(messages, recording, options)
    contexts = _Contexts(spans or pictures, messages)
    contexts.add_variables(recording.trial_variables)
    showings = []
    unmarked = 0
    for span, within in zip(contexts.spans, contexts.split(pictures), strict=True):
        said = contexts.messages_of(span)
        loads = _loads(said, recording)
        if not pictures:
            within = _loaded_showings(loads, said, span) or [replace(span)]
        unmarked += not within and not span.picture
        for showing in within:
            _describe(showing, span, said, loads)
            if _fit_to_gaze(showing, recording):
                showings.append(showing)
    _add_baselines(showings, messages, options)
    if unmarked:
        recording.notes.append(
            f"Left out of {recording.path}, as no message marks a picture's onset: {counted(unmarked, 'trial')}."
        )
    if showings and not pictures and not _matching(messages, IMAGE_LOAD):
        _note_other_messages(showings, messages, recording)
    return showings


def common_messages(messages: Sequence[Message]) -> list[str]:
    """The first words of the messages, commonest first."""
    words = (_FIRST_WORDS.match(message.text.strip()) for message in messages if not is_command(message.text))
    return [word for word, _ in Counter(found[0].rstrip(":") for found in words if found).most_common(40)]


def is_command(text: str) -> bool:
    """Whether a message is addressed to an analysis program, and marks no moment."""
    return not text.strip() or text.startswith("!") or bool(VARIABLE.match(text))


def _matching(messages: Sequence[Message], pattern: str) -> list[tuple[Message, str]]:
    """The messages that begin so, each with the rest of its text."""
    compiled = re.compile(pattern, re.IGNORECASE)
    return [(message, message.text[found.end() :]) for message in messages if (found := compiled.match(message.text))]


def _first_used(messages: Sequence[Message], conventions: Sequence[Convention]) -> list[Showing]:
    for convention in conventions:
        if starts := _matching(messages, convention.start):
            drawn = {message.time_us: named_picture(rest) for message, rest in starts}
            names = [each.picture for each in drawn.values()]
            if names[0] in ("0", "1") and names == [str(int(names[0]) + at) for at in range(len(names))]:
                drawn = dict.fromkeys(drawn, Drawn("", {}))  # They count the trials.
            events = [
                (each.time_us, "end", named_picture(rest).picture) for each, rest in _matching(messages, convention.end)
            ]
            events += [
                (each.until_us, "end", "")
                for each, _ in starts
                if each.until_us is not None and convention.end == PICTURE_END
            ]
            events += [(time_us, "start", picture.picture) for time_us, picture in drawn.items()]
            return [replace(each, placement=drawn[each.onset_us].placement) for each in showings_of(events, _NEVER)]
    return []


def _picture_showings(messages: list[Message], recording: Recording, options: ReadOptions) -> list[Showing]:
    conventions = list(PICTURE_CONVENTIONS)
    for edge, typed in (("start", options.trial_start), ("end", options.trial_end)):
        if typed and not _matching(messages, typed_pattern(typed)):
            others = (
                f"Its messages begin with {some_of(common_messages(messages), 12)}." if messages else "It has none."
            )
            raise NeedsAnswer(
                f"{recording.path} has no message that begins with {typed!r}. {others}",
                f"Correct --trial-{edge}.",
                f"trial_{edge}",
            )
    if options.trial_start:
        conventions = [Convention(typed_pattern(options.trial_start), PICTURE_END)]
    elif options.trial_end:
        conventions += TRIAL_CONVENTIONS
    if options.trial_end:
        conventions = [each._replace(end=typed_pattern(options.trial_end)) for each in conventions]
    return _first_used(messages, conventions)


class _Contexts:
    """All from one trial's start to the next belongs to it, since variables are often logged after its end."""

    def __init__(self, spans: list[Showing], messages: list[Message]) -> None:
        self.spans = [replace(span, variables=dict(span.variables)) for span in spans]
        self._starts = [span.onset_us for span in spans]
        self._messages = messages
        self._times = [message.time_us for message in messages]

    def messages_of(self, span: Showing) -> list[Message]:
        following = bisect_right(self._starts, span.onset_us)
        end_us = self._starts[following] if following < len(self._starts) else _NEVER
        return self._messages[bisect_left(self._times, span.onset_us) : bisect_left(self._times, end_us)]

    def split(self, pictures: list[Showing]) -> list[list[Showing]]:
        parts: list[list[Showing]] = [[] for _ in self.spans]
        for picture in pictures:
            # A flip's message may be dated a little before the trial that it opens.
            at = bisect_right(self._starts, picture.onset_us) - 1
            is_early = at + 1 < len(parts) and self._starts[at + 1] - picture.onset_us < _TOGETHER_US
            is_early = is_early and (
                at < 0 or picture.onset_us >= self.spans[at].offset_us - _TOGETHER_US > self._starts[at]
            )
            parts[max(0, at + is_early)].append(picture)
        return parts

    def add_variables(self, rows: list[dict[str, str]]) -> None:
        if len(rows) == len(self.spans):
            for span, row in zip(self.spans, rows, strict=True):
                span.variables |= row
        logged = defaultdict(list)
        for message in self._messages if self.spans else ():
            if found := VARIABLE.match(message.text):
                logged[found[1]].append((bisect_right(self._starts, message.time_us) - 1, found[2].strip(' "')))
        for name, values in logged.items():
            if values[-1][0] < 0:  # Logged before the first trial only, so it holds for all.
                values = [(at, values[-1][1]) for at in range(len(self.spans))]
            comes_first = values[0][0] < 0 and values[-1][0] < len(self.spans) - 1
            for at, value in values:
                if at + comes_first >= 0:
                    self.spans[at + comes_first].variables[name] = value


def _loads(said: list[Message], recording: Recording) -> list[tuple[int, list[Drawn]]]:
    """Each screen of pictures that Data Viewer is told to draw, with its time."""
    screens: list[tuple[int, list[Drawn]]] = []
    for message, _ in _matching(said, IMAGE_LOAD):
        if drawn := loaded_picture(message.text, recording.geometry):
            if not screens or message.time_us - screens[-1][0] > _TOGETHER_US:
                screens.append((message.time_us, []))
            if drawn not in screens[-1][1]:
                screens[-1][1].append(drawn)
    # A cross that is drawn over pictures is not one of them.
    return [
        (time_us, [each for each in drawn if not may_be_baseline(each.picture, True)] or drawn)
        for time_us, drawn in screens
    ]


def _loaded_showings(loads: list[tuple[int, list[Drawn]]], said: list[Message], span: Showing) -> list[Showing]:
    """With no word of its onset, a picture counts from its loading. Some scripts log that only after the trial."""
    onsets = [time_us for time_us, _ in loads if time_us < span.offset_us - 2 * _LATE_US]
    ends = sorted([*onsets, span.offset_us, *(message.time_us for message, _ in _matching(said, PICTURE_END))])
    return [Showing("", onset_us, ends[bisect_right(ends, onset_us)], span.completed) for onset_us in onsets]


def _describe(showing: Showing, span: Showing, said: list[Message], loads: list[tuple[int, list[Drawn]]]) -> None:
    """Give a showing what its trial knows. The surest word on its picture counts."""
    showing.variables = span.variables
    if showing.onset_us < span.offset_us:
        if span.completed and span.offset_us < showing.offset_us:
            showing.offset_us = span.offset_us
            showing.completed = True
        if span.onset_us < showing.onset_us:
            showing.baseline_onset_us = span.onset_us
    if loads:
        pictures = [
            load for load in loads if load[0] == showing.onset_us or not may_be_baseline(load[1][0].picture, True)
        ]
        _, (first, *beside) = min(pictures or loads, key=lambda load: abs(load[0] - showing.onset_us))
        if not is_picture_file(showing.picture) or showing.picture == first.picture:
            showing.picture, showing.placement = first
            showing.beside = beside
    if not is_picture_file(showing.picture):
        mentioned = {mentioned_picture(message.text) for message in said if not is_command(message.text)} - {""}
        if span.picture and showing.onset_us < span.offset_us:
            showing.picture = span.picture
            showing.placement = span.placement
        elif len(mentioned) == 1 and not any(map(is_picture_file, span.variables.values())):
            showing.picture = mentioned.pop()


def _fit_to_gaze(showing: Showing, recording: Recording) -> bool:
    """Cut a showing to the time in which the tracker recorded. False if it recorded none of it."""
    blocks = recording.blocks or [recording.span_us]
    first = bisect_right(blocks, showing.onset_us, key=lambda block: block[1])
    last = bisect_left(blocks, showing.offset_us, key=lambda block: block[0]) - 1
    if first > last:
        return False
    start_us = blocks[first][0]
    end_us = blocks[last][1]
    if showing.baseline_onset_us is not None:
        showing.baseline_onset_us = min(showing.onset_us, max(showing.baseline_onset_us, start_us))
    if recording.blocks:
        # The experiment stops the tracker when the trial is over, unless the file ends there.
        showing.completed = last < len(blocks) - 1 or not recording.is_cut_off or showing.offset_us <= end_us
        showing.onset_us = max(showing.onset_us, start_us)
        showing.offset_us = min(showing.offset_us, end_us)
    elif showing.offset_us > end_us + _LATE_US:
        showing.completed = False
        showing.offset_us = end_us if showing.offset_us == _NEVER else showing.offset_us
    return True


def _add_baselines(showings: list[Showing], messages: list[Message], options: ReadOptions) -> None:
    pattern = BASELINE if options.baselines is None else "|".join(map(typed_pattern, filter(None, options.baselines)))
    starts = [message.time_us for message, _ in _matching(messages, pattern)] if pattern else []
    ended_us = -_NEVER
    for showing in showings:
        at = bisect_left(starts, showing.onset_us) - 1
        if at >= 0 and starts[at] >= ended_us - _TOGETHER_US:
            showing.baseline_onset_us = starts[at]
        elif showing.baseline_onset_us is not None and showing.baseline_onset_us < ended_us:
            showing.baseline_onset_us = min(ended_us, showing.onset_us)
        ended_us = showing.offset_us


def _note_other_messages(showings: list[Showing], messages: list[Message], recording: Recording) -> None:
    onsets = [showing.onset_us for showing in showings]
    inside = [
        message
        for message in messages
        if (at := bisect_left(onsets, message.time_us - _TOGETHER_US) - 1) >= 0
        and message.time_us < showings[at].offset_us - _TOGETHER_US
    ]
    if words := common_messages(inside):
        recording.notes.append(
            "No message says when a picture appears, so each trial counts whole. If one of these does, "
            f"give it as the trial's start (--trial-start): {some_of(words, 6)}."
        )
