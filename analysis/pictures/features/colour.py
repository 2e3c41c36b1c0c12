"""Colour measures after Machajdik and Hanbury (2010), with Itten's contrasts and Wang's histograms."""

from functools import cache

import numpy as np
from PIL import ImageColor

from analysis.pictures.features.spaces import to_lab
from analysis.pictures.features.working_picture import WorkingPicture

# A pixel takes the name of the nearest of these in CIELAB.
NAMED_COLOURS = {
    "black": "#000000 #1a1a1a #14141e #1e1410",
    "blue": "#0000ff #1e5ac8 #87ceeb #14286e #4682b4 #28466e #00c8e6 #aac8f0",
    "brown": "#8b4513 #5a3a22 #a07850 #c8a578 #3c2814",
    "green": "#00ff00 #008000 #1e4620 #6b8e23 #90d090 #148c78 #4b5a28 #9acd32",
    "grey": "#464646 #696969 #8c8c8c #b4b4b4 #cdcdcd",
    "orange": "#ff8c00 #f06e1e #e69646",
    "pink": "#ffc0cb #ff69b4 #e696a0 #ff1493 #f0beaa",
    "purple": "#800080 #9370db #4b1e6e #c832dc #785082",
    "red": "#ff0000 #b41e1e #780a14 #dc4646",
    "white": "#ffffff #ebebeb #faf5e6",
    "yellow": "#ffff00 #f0d228 #faf08c #c8b41e",
}
LIGHTNESS = {"very_dark": 10, "dark": 30, "middle": 50, "light": 70, "very_light": 90}  # Centres in L*.
CHROMA = {"dull": 10, "moderate": 27, "vivid": 51}  # Centres in C*.
WARMEST_HUE_DEG = 50
NEUTRAL_CHROMA = 5
# Wider contrasts are found among fewer regions, and comparing every pair of thousands would be slow.
MAX_REGIONS = 200

_TONES = ("warm", "cold")
_QUALITIES = {"lightness": "L*", "chroma": "C*", "warmth": "warmth"}
COLUMNS = {
    "saturation": "Mean HSV saturation",
    "brightness": "Mean HSV value",
    "pleasure": "0.69 brightness + 0.22 saturation (Valdez and Mehrabian)",
    "arousal": "-0.31 brightness + 0.60 saturation",
    "dominance": "-0.76 brightness + 0.32 saturation",
    "hue_cos": "Cosine of the circular mean hue, over pixels that have a hue",
    "hue_sin": "Its sine",
    "hue_spread": "Circular variance of hue, from 0 to 1",
    "hue_weighted_cos": "Cosine of the mean hue weighted by saturation",
    "hue_weighted_sin": "Its sine",
    "hue_weighted_spread": "Circular variance of hue weighted by saturation",
    "colourfulness": "Hasler and Süsstrunk's colourfulness",
    **{f"share_{name}": f"Share of pixels nearest to {name}" for name in NAMED_COLOURS},
    **{
        f"itten_{quality}_{kind}": f"{meaning} difference in {label} between regions"
        for quality, label in {**_QUALITIES, "hue": "hue angle"}.items()
        for kind, meaning in (("mean", "Area-weighted mean"), ("max", "Largest"))
    },
    **{f"itten_{quality}_sd": f"Area-weighted SD of the regions' {label}" for quality, label in _QUALITIES.items()},
    "itten_complements": "How much of the picture is in pairs of regions with opposite hues",
    "itten_simultaneous": "Area-weighted contrast between neutral and vivid regions",
    "itten_extension": "Share of the picture in its largest region",
    "itten_hue_count": "How many of 12 hues cover over 5% of the picture",
    "itten_harmony": "How evenly those hues are spaced round the wheel, from 0 to 1",
    **{
        f"wang_{level}_{tone}": f"Fuzzy share of {level.replace('_', ' ')}, {tone} pixels"
        for level in [*LIGHTNESS, *CHROMA]
        for tone in _TONES
    },
    "wang_chroma_contrast": "SD of the pixels' colour in the a*b* plane",
    "wang_lightness_contrast": "SD of L*",
    "wang_sharpness": "Mean gradient of L*",
    **{
        f"area_{level}": f"Share of the picture in {level.replace('_', ' ')} regions"
        for level in [*LIGHTNESS, *CHROMA, *_TONES]
    },
}


def measure(picture: WorkingPicture) -> dict[str, float]:
    # Shares and means need only a sample of the pixels.
    rgb, hsv, lab = (view[:, ::2, ::2].reshape(3, -1) for view in (picture.rgb, picture.hsv, picture.lab))
    regions = picture.regions[::2, ::2].ravel()
    sharpness = np.hypot(*np.gradient(picture.lab[0])).mean()
    return {**_overall(rgb, hsv), **_wang(lab), "wang_sharpness": sharpness, **_between_regions(lab, regions)}


def _overall(rgb: np.ndarray, hsv: np.ndarray) -> dict[str, float]:
    hue, saturation, value = hsv
    mean_saturation = saturation.mean(dtype=float)
    brightness = value.mean(dtype=float)
    red, green, blue = rgb.astype(np.float32)
    opponents = np.stack([red - green, (red + green) / 2 - blue])
    values = {
        "saturation": mean_saturation,
        "brightness": brightness,
        "pleasure": 0.69 * brightness + 0.22 * mean_saturation,
        "arousal": -0.31 * brightness + 0.60 * mean_saturation,
        "dominance": -0.76 * brightness + 0.32 * mean_saturation,
        "colourfulness": np.hypot(*opponents.std(axis=1)) + 0.3 * np.hypot(*opponents.mean(axis=1)),
    }
    cosine = np.cos(2 * np.pi * hue)
    sine = np.sin(2 * np.pi * hue)
    for name, weights in (("hue", saturation > 0.05), ("hue_weighted", saturation)):
        mean = complex(cosine @ weights, sine @ weights) / max(weights.sum(), 1e-9)
        direction = mean / max(abs(mean), 1e-9)
        values.update({f"{name}_cos": direction.real, f"{name}_sin": direction.imag})
        values[f"{name}_spread"] = max(0, 1 - abs(mean)) if weights.any() else 0
    shares = np.bincount(_name_cube()[tuple(rgb >> 3)], minlength=len(NAMED_COLOURS)) / rgb.shape[1]
    return values | {f"share_{name}": share for name, share in zip(NAMED_COLOURS, shares, strict=True)}


@cache
def _name_cube() -> np.ndarray:
    examples = [(index, code) for index, codes in enumerate(NAMED_COLOURS.values()) for code in codes.split()]
    known = to_lab(np.array([ImageColor.getrgb(code) for _, code in examples]).T)
    cells = to_lab(np.indices((32, 32, 32)).reshape(3, -1) * 8 + 4)
    nearest = (np.square(known).sum(axis=0) - 2 * cells.T @ known).argmin(axis=1)
    return np.array([index for index, _ in examples])[nearest].reshape(32, 32, 32)


def _chroma_and_warmth(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Warmth runs from -1 (blue) to 1 (orange), and greys have none."""
    chroma = np.sqrt(lab[1] ** 2 + lab[2] ** 2)
    warmest = np.radians(WARMEST_HUE_DEG)
    return chroma, (lab[1] * np.cos(warmest) + lab[2] * np.sin(warmest)) / np.maximum(chroma, NEUTRAL_CHROMA)


def _memberships(lab: np.ndarray) -> dict[str, np.ndarray]:
    """How far each colour belongs to each level. Neighbouring levels overlap, and share a colour between them."""
    chroma, warmth = _chroma_and_warmth(lab)
    levels = {"warm": np.maximum(warmth, 0), "cold": np.maximum(-warmth, 0)}
    for values, centres in ((lab[0], LIGHTNESS), (chroma, CHROMA)):
        for name, peak in zip(centres, np.eye(len(centres)), strict=True):
            levels[name] = np.interp(values, list(centres.values()), peak)
    return levels


def _wang(lab: np.ndarray) -> dict[str, float]:
    levels = _memberships(lab)
    count = lab.shape[1]
    return {
        **{
            f"wang_{name}_{tone}": levels[name] @ levels[tone] / count for name in LIGHTNESS | CHROMA for tone in _TONES
        },
        "wang_chroma_contrast": np.hypot(lab[1].std(), lab[2].std()),
        "wang_lightness_contrast": lab[0].std(),
    }


def _between_regions(lab: np.ndarray, regions: np.ndarray) -> dict[str, float]:
    counts = np.bincount(regions)
    largest = np.argsort(-counts, kind="stable")[: min(MAX_REGIONS, np.count_nonzero(counts))]
    means = np.stack([np.bincount(regions, plane)[largest] for plane in lab]) / counts[largest]
    area = counts[largest] / counts[largest].sum()
    chroma, warmth = _chroma_and_warmth(means)
    hue = np.degrees(np.arctan2(means[2], means[1])) % 360
    coloured = chroma > NEUTRAL_CHROMA
    qualities = {"lightness": means[0], "chroma": chroma, "warmth": warmth}
    gaps = {name: np.abs(quality - quality[:, None]) for name, quality in qualities.items()}
    gaps["hue"] = np.abs((hue - hue[:, None] + 180) % 360 - 180) * np.outer(coloured, coloured)
    levels = _memberships(means)
    values = {f"area_{name}": area @ membership for name, membership in levels.items()}
    for name, gap in gaps.items():
        values.update({f"itten_{name}_mean": area @ gap @ area, f"itten_{name}_max": gap.max()})
    for name, quality in qualities.items():
        values[f"itten_{name}_sd"] = np.sqrt(area @ np.square(quality - area @ quality))
    hues = np.flatnonzero(np.bincount((hue // 30).astype(int) % 12, area * coloured, 12) > 0.05)
    return values | {
        "itten_complements": 2 * area @ np.clip(gaps["hue"] / 60 - 2, 0, 1) @ area,
        "itten_simultaneous": 4 * (area @ ~coloured) * (area @ levels["vivid"]),
        "itten_extension": area[0],
        "itten_hue_count": len(hues),
        "itten_harmony": 1 - abs(np.exp(2j * np.pi * hues / 12).mean()) if len(hues) else 0,
    }
