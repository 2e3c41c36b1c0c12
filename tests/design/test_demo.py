import pandas as pd

from app.demo import build
from tests.results.conftest import no_drawing  # noqa: F401


def test_the_demo_shows_any_template(foveal, tmp_path, monkeypatch, no_drawing):  # noqa: F811
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(build, "OBSERVERS", 1)
    assert "dot-probe" in foveal("demo", "--protocol", "probe", "--no-window").err
    assert not list(tmp_path.iterdir())
    assert foveal("demo", "--protocol", "dot-probe", "--no-window").status == 0
    responses = pd.read_csv("foveal-demo-dot-probe/results/responses.csv")
    assert (responses["question"] == "probe").sum() == 17 * 4
