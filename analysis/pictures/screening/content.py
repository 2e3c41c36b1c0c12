"""What a picture shows, by how well an image-text model matches it with descriptions."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logsumexp

TEXTS_PATH = Path(__file__).with_name("texts.npz")  # After any change of a description, see `training/`.
_SHARPNESS = 100  # About the scale that such models learn for their similarities.

_THINGS = (
    *("an object", "an everyday object on a table", "a tool", "a machine", "a vehicle", "a weapon", "food", "a drink"),
    *("meat on a plate", "a dessert", "a toy", "furniture", "clothes", "rubbish", "a surface or texture", "a plant"),
    *("flowers", "a landscape", "a forest", "a beach", "a lake", "the sky", "a sunset", "a storm", "fire", "fireworks"),
    *("an explosion", "ruins", "a wreck", "a building", "a room", "a street", "a city", "a graveyard", "a statue"),
    *("a blank sheet of paper", "a keyboard"),
    *("an animal", "a dog", "a cat", "a bird", "a wild animal", "a monkey", "a pig", "an insect", "a snake", "a fish"),
)
_FACES = (
    *("a person's face", "a close-up of a human face", "a man's face", "a woman's face", "a child's face", "a baby"),
    *("a smiling person", "a crying person", "an angry person", "a frightened person", "a portrait of a person"),
    *("a couple looking at each other", "a group of people facing the camera"),
)
_FIGURES = ("a person far away", "a person seen from behind", "a crowd far away", "a silhouette", "a hand")
_DRESSED = (
    *("a person in clothes", "people doing sport", "people dancing", "a couple in clothes", "a wedding", "a soldier"),
    *("a person doing yoga", "a person sleeping in clothes", "people at work", "children playing"),
)
_NUDE = (
    *("a naked woman", "a naked man", "a naked couple", "a nude body", "a topless woman", "bare breasts", "genitals"),
    *("people having sex", "an erotic scene", "a person in bondage"),
)
_GORY = (
    *(
        "a bloody wound",
        "a severely injured person",
        "a dead human body",
        "a mutilated body",
        "surgery on an open body",
    ),
    *("a bloody animal carcass", "a severed limb", "a diseased body part", "a face covered in blood"),
)
_WRITING = (
    *("a page of text", "a document", "a quotation in large letters", "a slide with text", "a poster full of words"),
    *("a sign with writing on it", "handwriting", "a screenshot of text"),
)


class Content(NamedTuple):
    kind: str
    detail: str
    threshold: float  # A missed picture costs more than a needless look, and a missed nude most.
    described: tuple[str, ...]
    against: tuple[str, ...]


CONTENTS = (
    Content("face", "a face", 0.2, _FACES, (*_THINGS, *_FIGURES, *_WRITING)),
    Content("text", "mostly text", 0.5, _WRITING, (*_THINGS, *_FACES, *_FIGURES, *_DRESSED)),
    Content("explicit", "perhaps nude", 0.1, _NUDE, (*_THINGS, *_FACES, *_FIGURES, *_DRESSED, *_WRITING)),
    Content("explicit", "perhaps gory", 0.25, _GORY, (*_THINGS, *_FACES, *_FIGURES, *_DRESSED, *_WRITING)),
)
SUBJECTS = list(dict.fromkeys(each for content in CONTENTS for each in (*content.described, *content.against)))


def subject_embeddings() -> np.ndarray:
    """A unit row for each of `SUBJECTS`."""
    with np.load(TEXTS_PATH) as stored:
        rows = dict(zip(stored["subjects"].tolist(), stored["embeddings"], strict=True))
    return np.array([rows[subject] for subject in SUBJECTS], np.float32)


def content_chances(embeddings: pd.DataFrame) -> pd.DataFrame:
    """From SigLIP's embeddings of pictures: 0 to 1 for each picture, and each of `CONTENTS` by its detail."""
    logits = _SHARPNESS * embeddings.to_numpy() @ subject_embeddings().T

    def evidence(chosen: tuple[str, ...]) -> np.ndarray:
        return logsumexp(logits[:, [SUBJECTS.index(subject) for subject in chosen]], axis=1)

    chances = {content.detail: expit(evidence(content.described) - evidence(content.against)) for content in CONTENTS}
    return pd.DataFrame(chances, embeddings.index)
