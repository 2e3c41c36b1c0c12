"""From all that a file says was on the screen to an experiment's trials, baselines and conditions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np

from analysis.readers.recording.message_trials import is_command, showings_by_messages
from analysis.readers.recording.messages import is_picture_file, may_be_baseline, stem_of
from analysis.readers.recording.options import NeedsAnswer, ReadOptions
from analysis.readers.recording.recording import Recording
from analysis.readers.recording.trials import Showing, text_rows, trial_rows
from analysis.readers.tables.cells import is_missing, name_key
from tracker.study.pictures.matching import file_name
from tracker.wording import some_of

_BASELINE_WITHIN_US = 1_000_000
_MOST_LEVELS = 12
_NOT_A_CONDITION = re.compile(r"(trial|block|picture|participant|session|subject|row|count|time).{0,3}|count.*")
_FOLDERS = re.compile(r"(?:(?<!\w)[A-Za-z]:|(?<!\S)[.~]*)[\\/](?:[^\\/]*[\\/])+")
MOST_MESSAGES = 50_000


def settle_trials(recording: Recording, options: ReadOptions) -> None:
    """Fill in the recording's trials and the tables that go with them."""
    showings = recording.showings or []
    if recording.samples and (recording.messages or recording.blocks or options.trial_start or options.trial_end):
        showings = showings_by_messages(recording, options)
    recording.variables = list(dict.fromkeys(name for showing in showings for name in showing.variables))
    source = _name_pictures(showings, recording, options)
    recording.showings = showings = _without_baselines(showings, recording, options)
    recording.trials = trial_rows(showings)
    names = _condition_names(showings, recording, options, source)
    levels = [
        (trial, name, value)
        for trial, showing in enumerate(showings)
        for name, variable in names.items()
        if not is_missing(value := showing.variables.get(variable, "")) or value == "None"
    ]
    if levels:
        recording.tables["conditions"] = text_rows("conditions", ("trial", "name", "value"), levels)
    if fixations := [showing.fixations for showing in showings if showing.fixations is not None]:
        recording.tables["fixations"] = np.concatenate(fixations)
        recording.tables["fixations"]["trial"] = np.repeat(np.arange(len(fixations)), list(map(len, fixations)))
    _keep_messages(recording)


def _variable(name: str, recording: Recording, advice: str, field: str) -> str:
    found = [variable for variable in recording.variables if name_key(variable) == name_key(name)]
    if not found:
        others = f" Its trials have {some_of(recording.variables, 12)}." if recording.variables else ""
        raise NeedsAnswer(f"{recording.path} has no column or trial variable {name!r}.{others}", advice, field)
    return found[0]


def _name_pictures(showings: list[Showing], recording: Recording, options: ReadOptions) -> str:
    """Take pictures' names from the variable that holds them, and return its name."""
    if options.picture_variable:
        names = [_variable(options.picture_variable, recording, "Correct --picture-variable.", "picture_variable")]
    else:
        showings = [showing for showing in showings if not is_picture_file(showing.picture)]
        files = defaultdict(set)
        for showing in showings:
            for name, value in showing.variables.items():
                if is_picture_file(value):
                    files[name].add(file_name(value))
        # One that never changes is a cross or a mask, and two that agree are one.
        distinct = {frozenset(values): name for name, values in files.items()}
        names = [name for values, name in distinct.items() if len(values) > 1] or list(distinct.values())
    if len(names) > 1:
        recording.notes.append(
            f"Several variables name pictures: {some_of(names)}. Choose the one to analyse (--picture-variable)."
        )
    if len(names) != 1:
        return ""
    for showing in showings:
        if not is_missing(value := showing.variables.get(names[0], "")):
            showing.picture = file_name(value)
    return names[0]


def _named(names: Iterable[str], typed: Iterable[str]) -> set[str]:
    patterns = [text.casefold().replace("[", "[[]") for text in typed if text]
    return {
        name
        for name in names
        for text in patterns
        if any(fnmatchcase(form.casefold(), text) for form in (name, stem_of(name)))
    }


def _usual_baselines(showings: list[Showing]) -> set[str]:
    """Stimuli that are called so, and one that comes before each of many different pictures."""
    counts = Counter(showing.picture for showing in showings)
    found = {name for name, count in counts.items() if may_be_baseline(name, is_repeated=count > 1)}
    names = [showing.picture for showing in showings]
    for name, count in counts.most_common(1):
        followers = {after for before, after in pairwise(names) if before == name} - {name}
        # A screen that follows each picture, such as a rating's, is the last of all.
        if name and name != names[-1] and 2.2 * count >= len(names) and len(followers) >= max(4, count / 4):
            found.add(name)
    return found


def _without_baselines(showings: list[Showing], recording: Recording, options: ReadOptions) -> list[Showing]:
    recording.stimuli = names = [name for name, _ in Counter(each.picture for each in showings).most_common() if name]
    baselines = _named(names, options.baselines or ())
    if options.baselines is None and not any(showing.answers for showing in showings):
        baselines = _usual_baselines(showings)
    recording.baselines = sorted(baselines)
    ignored = _named(names, options.ignored)
    said = [message.text.casefold() for message in recording.messages]
    for text in filter(None, (*(options.baselines or ()), *options.ignored)):
        if not _named(names, [text]) and not any(fnmatchcase(each, f"{text.casefold()}*") for each in said):
            recording.notes.append(f"No stimulus or message in {recording.path} is called {text!r}.")
    if baselines and options.baselines is None:
        recording.notes.append(
            f"Taken as the baseline before a picture, and not analysed: {some_of(sorted(baselines))}. "
            "To change that, name the baselines yourself (--baseline)."
        )
    trials = []
    before = None
    for showing in showings:
        if showing.is_picture and showing.picture not in baselines | ignored:
            if before and before.picture in baselines and showing.onset_us - before.offset_us < _BASELINE_WITHIN_US:
                showing.baseline_onset_us = min(before.onset_us, showing.onset_us)
            trials.append(showing)
        before = showing
    return trials


def _condition_names(
    showings: list[Showing], recording: Recording, options: ReadOptions, picture: str
) -> dict[str, str]:
    """Each condition's variable. Unasked, one that stays the same is left out: it may describe the person."""
    if options.conditions is not None:
        typed = filter(None, options.conditions)
        return {name: _variable(name, recording, "Correct --condition.", "conditions") for name in typed}
    names = {}
    splits = set()
    for name in recording.variables:
        levels: dict[str, int] = {}
        split = tuple(levels.setdefault(showing.variables.get(name, ""), len(levels)) for showing in showings)
        is_factor = 1 < len(levels.keys() - {""}) <= min(_MOST_LEVELS, len(showings) / 2)
        if name_key(name) == "condition":
            names["condition"] = name
        elif is_factor and name != picture and split not in splits and not _NOT_A_CONDITION.fullmatch(name_key(name)):
            names[name] = name
            splits.add(split)  # Another that splits the trials the same way says nothing new.
    return names


def _keep_messages(recording: Recording) -> None:
    """Variables and folders are left out, since they may name the person."""
    kept = [message for message in recording.messages if not is_command(message.text)]
    if len(kept) > MOST_MESSAGES:
        recording.notes.append(f"Only the first {MOST_MESSAGES:,} messages of {recording.path} are stored.")
    rows = [
        (each.time_us, "message", _FOLDERS.sub("", each.text[:1000]))
        for each in sorted(kept[:MOST_MESSAGES], key=lambda each: each.time_us)
    ]
    if rows:
        recording.tables["notices"] = text_rows("notices", ("time_us", "kind", "detail"), rows)
