"""A simulated participant's answers on the rating page."""

from collections.abc import Mapping

import numpy as np

from tracker.study.presets.standard_forms import EMOTIONS

RATER_SD = 1.2
# Where each emotion lies in valence and arousal. These are plausible places, not published norms.
_EMOTION_PLACES = {
    "amusement": (7.5, 5.0),
    "awe": (7.0, 6.0),
    "contentment": (7.0, 3.0),
    "excitement": (7.5, 7.5),
    "anger": (2.5, 6.5),
    "disgust": (2.0, 5.5),
    "fear": (2.5, 7.5),
    "sadness": (2.5, 3.5),
}


def simulated_rating(norms: Mapping[str, float | None], rng: np.random.Generator) -> dict[str, float | bool]:
    """The scales, in whole steps, and the emotions' ticks. Norms are on 1-9 and may be missing."""

    def answer(mean: float, highest: int = 9) -> float:
        return float(min(highest, max(1, round(rng.normal(mean, RATER_SD * (highest - 1) / 8)))))

    valence = answer(norms.get("valence") or 5)
    arousal = answer(norms.get("arousal") or 3.5 + abs(valence - 5) / 2)
    rating: dict[str, float | bool] = {
        "valence": valence,
        "arousal": arousal,
        "dominance": answer(norms.get("dominance") or 5 + (valence - 5) / 2),
        "liking": answer(4 + (valence - 5) * 0.7, highest=7),
        **dict.fromkeys(EMOTIONS, False),
    }
    for emotion, place in _EMOTION_PLACES.items():
        distance = np.hypot(valence - place[0], (arousal - place[1]) * 0.7)
        rating[emotion] = bool(rng.random() < 0.7 * np.exp(-(distance**2) / 3))
    return rating
