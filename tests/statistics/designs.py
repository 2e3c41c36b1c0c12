"""Seeded studies of many designs, as tables with a row for each trial."""

import numpy as np
import pandas as pd


def study(seed, people=12, pictures=18, classes=3, by="picture", themes=0, kept=1.0, effect=0.0, **sds):
    """`y` has a part for each kind of unit, whose SDs are `participant`, `picture`, `theme` and `slope`.

    The factor `a` is a property of each picture or participant, or is `rotated` over pictures across people.
    `b` is rotated, `x` is a number for each picture, and `z` one for each trial.
    """
    rng = np.random.default_rng(seed)
    sds = {"participant": 0.7, "picture": 0.5, "theme": 0.5 * bool(themes), "slope": 0.3} | sds
    who, what = np.indices((people, pictures)).reshape(2, -1)
    theme = what % themes if themes else what
    level = {"picture": theme, "participant": who, "rotated": who + what}[by] % classes
    y = rng.normal(size=len(who)) + effect * level
    units = {"participant": who, "picture": what, "theme": theme, "slope": who * classes + level}
    for name, codes in units.items():
        y += sds[name] * rng.normal(size=codes.max() + 1)[codes]
    table = pd.DataFrame(
        {
            "participant": [f"p{number}" for number in who],
            "picture": [f"{number}.jpg" for number in what],
            "theme": [f"theme {number}" if themes else "" for number in theme],
            "a": [f"class {number}" for number in level],
            "b": np.where((who // classes + what // classes) % 2, "look", "reappraise"),
            "x": rng.normal(5, 2, pictures)[what],
            "z": rng.normal(size=len(who)),
            "y": y,
            "skewed": np.exp(5 + 0.6 * y),
            "yes": (y > 0.3).astype(float),
        }
    )
    return table[rng.random(len(table)) < kept].reset_index(drop=True)


def random_case(seed):
    """A table, an outcome, a term and covariates. A third of the variances are zero, which makes fits singular."""
    rng = np.random.default_rng([seed, 1])
    table = study(
        seed,
        people=rng.integers(8, 20),
        pictures=rng.integers(16, 30),
        classes=rng.integers(2, 5),
        by=("picture", "participant", "rotated")[seed % 3],
        themes=rng.choice([0, 0, 12]),
        kept=rng.choice([1, 0.8, 0.55]),
        effect=rng.choice([0, 0.2]),
        **{name: rng.choice([0, 0.3, 0.8]) for name in ("participant", "picture", "theme", "slope")},
    )
    term = [("a",), ("a",), ("x",), ("a", "b"), ("a",), ("z",), ("a", "x")][seed % 7]
    return table, ("y", "y", "skewed", "y", "y")[seed % 5], term, ("z",) * (seed % 4 == 0)
