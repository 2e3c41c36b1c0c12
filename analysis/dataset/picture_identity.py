"""Which picture a session showed. It is known by its hash, and goes by the name that the study gives it today."""

from collections import defaultdict
from contextlib import suppress

import pandas as pd

from analysis.dataset.settings import AnalysisSettings
from tracker.hashes import content_hash
from tracker.study.folder import Study


def present_names(study: Study, recorded: pd.Series, hashes: pd.Series) -> pd.Series:
    """Today's name for each showing, given in the order of recording. One with no hash follows its recorded name."""
    pairs = list(zip(recorded.tolist(), hashes.tolist(), strict=True))
    distinct = dict.fromkeys(pairs)
    listed = _listed_names(study, {sha256 for _, sha256 in distinct} - {""})
    in_manifest = {picture.name for picture in study.manifest.pictures}
    latest = {sha256: name for name, sha256 in distinct}
    names = {}
    for name, sha256 in distinct:
        if sha256:
            # The same file may be listed twice on purpose, and then each entry keeps its own trials.
            candidates = listed.get(sha256) or [name if name in in_manifest else latest[sha256]]
            names[name, sha256] = name if name in candidates else candidates[0]
    followed = {name: now for (name, _), now in names.items() if name not in in_manifest}
    return pd.Series([names.get(pair) or followed.get(pair[0], pair[0]) for pair in pairs], recorded.index, object)


def _listed_names(study: Study, shown: set[str]) -> dict[str, list[str]]:
    names = defaultdict(list)
    unmatched = shown - {picture.sha256 for picture in study.manifest.pictures}
    for picture in study.manifest.pictures:
        if picture.sha256:
            names[picture.sha256].append(picture.name)
        elif unmatched:
            with suppress(OSError):
                names[content_hash(study.picture_path(picture))].append(picture.name)
    return {sha256: found for sha256, found in names.items() if found}


def other_version(study: Study, shown: pd.DataFrame) -> pd.Series:
    """Showings of another file under the same name than the one analysed.

    The one analysed is the manifest's if anybody saw it, and otherwise the one that was shown most.
    """
    listed = {picture.name: picture.sha256 for picture in study.manifest.pictures}
    known = shown[shown["sha256"] != ""]
    versions = known.groupby(["picture", "sha256"]).size().reset_index(name="showings")
    versions["listed"] = versions["sha256"] == versions["picture"].map(listed)
    chosen = versions.sort_values(["listed", "showings"]).groupby("picture")["sha256"].last()
    return (known["sha256"] != known["picture"].map(chosen)).reindex(shown.index, fill_value=False)


def former_names(study: Study, shown: pd.DataFrame) -> dict[str, str]:
    """Today's name for each recorded name that no picture has any longer."""
    changed = shown.loc[shown["name"] != shown["picture"], ["name", "picture"]].drop_duplicates()
    in_use = {*shown["picture"].unique(), *(picture.name for picture in study.manifest.pictures)}
    return {then: now for then, now in changed.to_numpy().tolist() if then not in in_use}


def following_renames(settings: AnalysisSettings, renamed: dict[str, str]) -> AnalysisSettings:
    """Areas and exclusions stay with a picture that has been renamed."""
    if not renamed:
        return settings
    areas = {renamed[name]: shapes for name, shapes in settings.areas.items() if name in renamed}
    areas |= {name: shapes for name, shapes in settings.areas.items() if name not in renamed}
    exclusions = [
        item.model_copy(update={"picture": renamed[item.picture]}) if item.picture in renamed else item
        for item in settings.exclusions
    ]
    return settings.model_copy(update={"areas": areas, "exclusions": exclusions})
