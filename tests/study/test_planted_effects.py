"""The same simulated observer with and without an effect differs by just that effect."""

import numpy as np

from tests.study.test_templates import study_of
from tracker.session.reader import Session
from tracker.simulation.simulate import simulate_study
from tracker.study.folder import Study


def sessions(tmp_path, screen, effect, manifest):
    manifest = manifest.model_copy(update={"screen": screen, "picture_px": (600, 450)})
    for effects in ([], [effect]):
        study = Study(tmp_path / str(len(effects)), manifest)
        study.save()
        yield Session(simulate_study(study, 1, 30, effects=effects)[0])


def test_only_a_probe_behind_the_neutral_picture_is_slower(tmp_path, screen):
    plain, slowed = sessions(tmp_path, screen, "slower-response", study_of("dot-probe", 2, 4, 2))
    delay_ms = slowed.frame("responses")["latency_ms"] - plain.frame("responses")["latency_ms"]
    probes = slowed.frame("presentations").query("kind == 'probe'")
    assert np.allclose(delay_ms, 40 * (probes["role"] == "neutral").to_numpy(), atol=1)


def test_emotional_pictures_are_remembered_better(tmp_path, screen):
    manifest = study_of("recognition", 20, 0, 20, picture_s=0.1, mask_s=0, gap_s=0)
    plain, better = sessions(tmp_path, screen, "better-memory", manifest)
    assert better.frame("responses")["correct"].mean() > plain.frame("responses")["correct"].mean()


def test_a_named_role_draws_the_gaze(tmp_path, screen):
    def neutral_share(session):
        places = session.frame("presentations").query("role == 'neutral'").set_index("trial")["left_px"]
        shares = []
        for trial in session.trials:
            x = session.gaze(trial["onset_us"], trial["offset_us"])["left_x_px"]
            shares.append(np.mean((x[np.isfinite(x)] < 960) == (places[trial["trial"]] < 960)))
        return np.mean(shares)

    plain, biased = sessions(tmp_path, screen, "role-bias:neutral", study_of("pairs", 12, 24, 12))
    assert neutral_share(biased) > neutral_share(plain) + 0.04
