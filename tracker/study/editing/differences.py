"""What a change to the manifest would make different for later participants."""

from tracker.study.manifest import Manifest
from tracker.study.model.design import Design
from tracker.study.presets.catalogue import settings_in_use
from tracker.study.presets.designs import design_of


def differences(before: Manifest, after: Manifest) -> list[str]:
    """The parts of a session that would differ. A title, a tag, a further visit or a further language changes none."""

    def pictures(manifest: Manifest) -> list[tuple]:
        return [(each.name, each.practice, manifest.valence_class(each)) for each in manifest.pictures]

    def settings(manifest: Manifest) -> dict:
        for_any_blocks = settings_in_use(manifest.model_copy(update={"design": design}))
        return {name: getattr(manifest.protocol, name) for name in for_any_blocks}

    design = design_of(before)
    translated = [(code, text, said) for code, own in before.translations.items() for text, said in own.items()]
    retranslated = any(after.translations.get(code, {}).get(text) != said for code, text, said in translated)
    if retranslated or (before.text, before.language) != (after.text, after.language):
        return ["the text that participants read"]
    changed = {
        "the pictures": before.pictures is not after.pictures and pictures(before) != pictures(after),
        "the screen": before.screen is not None and before.screen != after.screen,
        "the protocol": settings(before) != settings(after) or not _extends(design_of(after), design),
    }
    return [part for part, differs in changed.items() if differs]


def _extends(later: Design, earlier: Design) -> bool:
    """Whether it only adds what the earlier visits do not use."""
    return (
        later.visits[: len(earlier.visits)] == earlier.visits
        and later.groups == earlier.groups
        and all(later.table(name) == earlier.table(name) for name in _tables(earlier))
        and all(later.forms.get(name) == earlier.forms.get(name) for name in earlier.forms)
        and all(later.slots.get(name) == slot for name, slot in earlier.slots.items())
    )


def _tables(design: Design) -> set[str]:
    return {block.table for visit in design.visits for block in visit.trial_blocks.values()}
