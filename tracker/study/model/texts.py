"""Every word that a participant reads. A word in braces, such as {key}, is filled in."""

from pydantic import Field

from tracker.models import Model

PLACEHOLDER_CONSENT = "Replace this text with the consent form that your ethics board approved."


class Texts(Model):
    """The consent text and the instructions are Markdown. The rest is plain text."""

    consent_title: str = "Before you begin"
    """The heading of the consent page."""
    consent: str = PLACEHOLDER_CONSENT
    """While this is the placeholder, only pilot and simulated sessions can be recorded."""
    content_warning: str = (
        "Some of the pictures may be unpleasant or upsetting. You can skip any picture, and stop at any time."
    )
    """Shown with the consent text."""
    recording_purpose: str = (
        "If you agree, an eye tracker records where you look and the size of your pupils, for research on how people "
        "view pictures. It stores no video of you."
    )
    """Shown with the consent text whenever gaze is recorded."""
    agree: str = "I agree"
    """The button that gives consent."""
    decline: str = "Decline"
    """The button that refuses consent. Nothing is then stored."""
    scroll_hint: str = "Scroll to the end of the text to go on."
    """Under a consent text that has not been seen to its end."""
    recording_notice: str = "Your gaze is being recorded"
    """In a corner while gaze is stored."""
    welcome_back: str = "Welcome back, {participant}. You will go on from where you left off."
    """Above the consent text of a resumed session."""
    proceed: str = "Continue"
    """The button that moves on."""
    start: str = "Start"
    """The button that starts a calibration or a task."""
    key_hint: str = "Press Space or click the button. Esc pauses."
    """Under a page that has one obvious way on."""
    choice_hint: str = "Click a button, or choose with the arrow keys and press Enter."
    """Under a page that asks for a decision."""
    demographics_title: str = "About you"
    """The heading of the demographics page."""
    demographics: str = "Every question is optional. Your answers are kept apart from the recording."
    """Under that heading."""
    no_answer: str = "Prefer not to say"
    """What an unanswered question shows."""
    age: str = "Age"
    """A demographics question."""
    gender: str = "Gender"
    """A demographics question."""
    gender_choices: list[str] = Field(["Woman", "Man", "Non-binary", "Another gender"])
    """The answers offered. With none, the answer is typed."""
    ethnic_group: str = "Ethnic group"
    """A demographics question."""
    nationality: str = "Nationality"
    """A demographics question."""
    education: str = "Highest education"
    """A demographics question."""
    education_choices: list[str] = Field(
        ["Primary school", "Secondary school", "Vocational training", "Bachelor's", "Master's", "Doctorate"]
    )
    """The answers offered. With none, the answer is typed."""
    income: str = "Household income"
    """A demographics question."""
    income_choices: list[str] = Field(
        ["Well below average", "Below average", "About average", "Above average", "Well above average"]
    )
    """The answers offered. With none, the answer is typed."""
    positioning_title: str = "Sit comfortably, with your face in the outline"
    """The heading of the head-position page."""
    hint_no_eyes: str = "Face the screen, so that the tracker can find your eyes"
    """A hint on the head-position page."""
    hint_one_eye: str = "Only one eye is in view"
    """A hint on the head-position page."""
    hint_closer: str = "Move closer"
    """A hint on the head-position page."""
    hint_back: str = "Move back"
    """A hint on the head-position page."""
    hint_left: str = "Move to your left"
    """A hint on the head-position page."""
    hint_right: str = "Move to your right"
    """A hint on the head-position page."""
    hint_up: str = "Sit a little higher"
    """A hint on the head-position page."""
    hint_down: str = "Sit a little lower"
    """A hint on the head-position page."""
    hint_good: str = "Good. Stay like this"
    """A hint on the head-position page."""
    one_eye: str = "Track my {eye} eye only"
    """Offered when the tracker finds, or can calibrate, only one eye."""
    left: str = "left"
    """Fills {eye}."""
    right: str = "right"
    """Fills {eye}."""
    guided_title: str = "First, a practice run"
    """The heading before the guided calibration."""
    guided: str = "A dot will move around the screen. This run does not count: it shows you what to do."
    """Before the guided calibration."""
    guided_captions: list[str] = Field(
        [
            "Look at the centre of the dot",
            "Keep looking until it moves",
            "Move your eyes, not your head",
            "Blink while the dot is moving",
            "Well done. Keep following it",
        ]
    )
    """Shown beside the first targets of the guided calibration, one each."""
    guided_done_title: str = "That is all there is to it"
    """The heading of the guided calibration's result."""
    guided_done: str = "The next run counts, and has no captions."
    """Under that heading."""
    calibration_title: str = "Follow the dot"
    """The heading before a calibration or a check of it."""
    calibration: str = (
        "Look at the centre of the dot until it moves on, and keep your head still. This takes about half a minute."
    )
    """Before a calibration."""
    check: str = "A quick check of the eye tracker comes next."
    """Before a drift check or the closing validation."""
    drifted: str = "The tracker has drifted a little, so it needs to be set up again."
    """After a failed drift check."""
    passed_title: str = "The tracker follows your eyes well"
    """The heading of a validation that passed."""
    passed: str = "Please keep your head about where it is now."
    """Under that heading."""
    failed_title: str = "Let's try that again"
    """The heading of a calibration or validation that failed."""
    failed_calibration: str = "The tracker could not learn your eyes this time."
    """When the device refuses the calibration."""
    failed_missed: str = "The tracker missed the dot at: {points}."
    """When a calibration point has no data."""
    failed_loss: str = "The tracker lost sight of your eyes too often."
    """When validation lost too many samples."""
    failed_accuracy: str = "The tracker is not yet accurate enough."
    """When validation's error or noise is too large."""
    point_names: list[str] = Field(
        ["top left", "top", "top right", "left", "centre", "right", "bottom left", "bottom", "bottom right"],
        min_length=9,
        max_length=9,
    )
    """The nine calibration points, row by row. They fill {points}."""
    measure_names: list[str] = Field(["Accuracy", "Precision", "Data loss"], min_length=3, max_length=3)
    """The headings of the validation's figures."""
    eye_names: list[str] = Field(["Left eye", "Right eye"], min_length=2, max_length=2)
    """The rows of the validation's figures."""
    redo_points: str = "Redo the marked dots"
    """The button that repeats only the bad points."""
    redo_all: str = "Start over"
    """The button that repeats positioning and the whole calibration."""
    experimenter_title: str = "Please call the experimenter"
    """The heading after too many failed calibrations."""
    override: str = "Experimenter: go on anyway"
    """The button that accepts a failed calibration. Its use is logged."""
    free_viewing_title: str = "Look at the pictures"
    """The heading of the free-viewing instructions."""
    free_viewing: str = "You will see a series of pictures. Look at each one freely, in whatever way you like."
    """The free-viewing instructions."""
    sam_title: str = "Rate the pictures"
    """The heading of the rating instructions."""
    sam: str = (
        "After each picture, say how it made you feel. There are no right or wrong answers: go with your first "
        "impression."
    )
    """The rating instructions."""
    together: str = "Look at the cross until the pictures appear. Then look at them freely, in whatever way you like."
    """The instructions for pairs and arrays."""
    dot_probe_title: str = "Find the dot"
    """The heading of the dot-probe instructions."""
    dot_probe: str = (
        "Look at the cross. Two pictures will appear briefly, and then a dot. Press the left arrow key if the dot is "
        "on the left, and the right arrow key if it is on the right. Be as quick and as accurate as you can."
    )
    """The dot-probe instructions."""
    regulation_title: str = "Look or rethink"
    """The heading of the regulation instructions."""
    regulation: str = (
        "A word comes before each picture. After LOOK, look at the picture and let yourself feel whatever you feel. "
        "After RETHINK, keep looking, but think of the picture in a way that makes your feelings less strong. Then "
        "say how you feel."
    )
    """The regulation instructions."""
    cue_look: str = "LOOK"
    """The cue to view a picture naturally."""
    cue_reappraise: str = "RETHINK"
    """The cue to reappraise a picture."""
    recognition_title: str = "Have you seen it before?"
    """The heading of the memory test's instructions."""
    recognition: str = (
        "Some of the next pictures are ones that you have just seen, and some are new. Press the left arrow key if "
        "you saw the picture earlier, and the right arrow key if it is new."
    )
    """The memory test's instructions."""
    answer_old: str = "Seen before"
    """Under the picture in the memory test, on the left."""
    answer_new: str = "New"
    """Under the picture in the memory test, on the right."""
    skip_hint: str = "If a picture upsets you, press {key} to skip it."
    """Added to each task's instructions."""
    practice: str = "The first pictures are for practice."
    """Added to the instructions when there are practice trials."""
    practice_done_title: str = "That was the practice"
    """The heading after the practice trials."""
    practice_done: str = "Start when you are ready."
    """Under that heading."""
    rating_feelings: str = "How did the picture make you feel?"
    """The heading of the three manikins."""
    valence_ends: list[str] = Field(["Unhappy", "Happy"], min_length=2, max_length=2)
    """The low and high ends of valence."""
    arousal_ends: list[str] = Field(["Calm", "Excited"], min_length=2, max_length=2)
    """The low and high ends of arousal."""
    dominance_ends: list[str] = Field(["Controlled", "In control"], min_length=2, max_length=2)
    """The low and high ends of dominance."""
    valence_help: str = "From unhappy or annoyed to happy or pleased"
    """Explains the first manikin, at the first rating."""
    arousal_help: str = "From calm or sleepy to excited or wide awake"
    """Explains the second manikin."""
    dominance_help: str = "From small and overwhelmed to large and in control"
    """Explains the third manikin."""
    rating_emotions: str = "Did you feel any of these? (optional)"
    """The heading of the emotions."""
    emotion_names: list[str] = Field(
        ["Amusement", "Awe", "Contentment", "Excitement", "Anger", "Disgust", "Fear", "Sadness", "Other"],
        min_length=9,
        max_length=9,
    )
    """In this order, whatever the language."""
    other_emotion: str = "Another feeling, in your own words"
    """In the empty box beside Other."""
    rating_liking: str = "How much did you like the picture?"
    """The heading of liking."""
    liking_steps: list[str] = Field(
        [
            "Dislike extremely",
            "Dislike very much",
            "Dislike slightly",
            "Neither",
            "Like slightly",
            "Like very much",
            "Like extremely",
        ],
        min_length=7,
        max_length=7,
    )
    """From 1 to 7."""
    rating_hint: str = "Click or drag along each line, or use the number keys, Tab and Enter."
    """At the foot of a form that begins with a slider."""
    form_hint: str = "Click your answers, or use the number keys, Tab and Enter."
    """At the foot of any other form."""
    missing: str = "Please answer the marked questions."
    """When a form is left with a required question open, or with a number that does not fit."""
    reshow: str = "Reshow image"
    """The button that brings the picture back."""
    hide: str = "Hide"
    """The button that puts it away again."""
    next: str = "Next"
    """The button that leaves a rating page."""
    finish: str = "Finish"
    """The button that leaves the last rating page."""
    break_title: str = "Time for a break"
    """The heading of a break."""
    break_text: str = "You have seen {done} of {total} pictures. Rest your eyes, and go on when you are ready."
    """Under that heading."""
    paused_title: str = "Paused"
    """The heading after Escape."""
    paused: str = "Take your time. If you stop now, what has been recorded so far is kept."
    """Under that heading."""
    paused_by_experimenter: str = "The experimenter has paused the session. It will go on shortly."
    """During a pause from the console."""
    recalibrate: str = "Recalibrate"
    """The button on the pause page that calibrates again."""
    stop: str = "Stop the session"
    """The button that ends the session early."""
    problem_title: str = "One moment, please"
    """The heading while the tracker or the disk needs attention."""
    problem: str = "The session goes on by itself as soon as it can. If this takes long, please call the experimenter."
    """Under that heading."""
    replay_rest: str = "The rest of the recording is being replayed."
    """When a replayed file outlasts the trials."""
    thanks_title: str = "Thank you"
    """The heading of the last page."""
    finished: str = "That was the last picture."
    """On the last page of a whole session."""
    stopped: str = "The session has ended early."
    """On the last page of a session that was stopped."""
    declined: str = "You have declined, and nothing has been stored."
    """On the last page after Decline."""
    debrief: str = (
        "This study is about how people look at pictures, and how pictures make them feel. If anything has upset you,"
        " or you want your data deleted, please tell the experimenter."
    )
    """On the last page, however the session ends."""
    close: str = "Close"
    """The button on the last page."""
    skip: str = "Skip"
    """Online: the button that skips a picture on a touch screen."""
    skip_hint_touch: str = "If a picture upsets you, tap Skip."
    """Online: in place of `skip_hint` on a touch screen."""
    attention_check: str = "To show that you are reading, choose {number}."
    """Online: an attention check."""
    reconnecting: str = "The connection is lost. Keep this page open: it goes on by itself."
    """Online: while the server does not answer."""
    study_closed: str = "This study takes no more participants."
    """Online: when all places are taken."""
    begun_elsewhere: str = "This study was begun in another tab or browser. Please go on there."
    """Online: when the same person opens the link twice."""
    completion_code: str = "Your completion code"
    """Online: above the code, on the last page of a whole session."""
    own_id: str = "To have your data deleted, give the researchers this ID: {participant}"
    """Online: on the last page."""

    @property
    def consent_is_placeholder(self) -> bool:
        return not self.consent.strip() or PLACEHOLDER_CONSENT in self.consent
