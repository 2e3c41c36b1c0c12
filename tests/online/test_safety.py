"""What the server keeps to itself, and what it refuses."""

import io
import urllib.request

import pytest
from PIL import Image

from app.web import routes
from app.web.limits import MAX_BODY_BYTES
from tests.online.bench import Caller, report_of, with_consent
from tracker.session.reader import Session
from tracker.study.new import create_study


def files_of(study):
    return {path: path.read_bytes() for path in study.folder.rglob("*") if path.is_file()}


def test_nothing_is_stored_or_shown_before_consent(study, serve):
    link = serve(study).link
    before = files_of(study)
    visitor = Caller(link)
    assert [visitor.call(path)[0] for path in ("", "study?id=abc", "steps/2", "steps/2/0/0")] == [200, 200, 403, 403]
    assert files_of(study) == before
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(link) as page:
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert page.headers["Referrer-Policy"] == "no-referrer"


def test_only_the_link_opens_the_study_and_a_pilot_has_its_own(study, serve):
    real = serve(study)
    pilot = serve(study, pilot=True)
    root, key, _ = real.link.rsplit("/", 2)
    assert len(key) == 32 and Caller(f"{root}/").call("")[0] == Caller(f"{root}/").call("study")[0] == 404
    assert Caller(f"{root}/{pilot.link.split('/')[3]}/").call("study")[0] == 404
    assert Session(study.sessions_dir / f"{Caller(pilot.link).consent().id}.h5").info.kind == "pilot"


def test_ids_and_words_stay_private_and_no_address_is_kept(study, serve, foveal, tmp_path):
    server = serve(study)
    Caller(server.link, "?PROLIFIC_PID=5f8a-worker").consent().go(emotions="other", emotions_other="=my <b>words")
    server.stop()
    assert foveal("analyze", study.folder, "--share-private").status == 0
    files = files_of(study)
    for private in (b"5f8a-worker", b"my <b>words"):
        assert [path.parent for path, data in files.items() if private in data] == [study.private_dir]
    assert not any(b"127.0.0.1" in data for data in files.values())
    assert "in their own browsers" in (study.results_dir / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("orientation", "size"), [(1, (300, 200)), (6, (200, 300))])
def test_a_picture_goes_out_without_what_its_file_says(tmp_path, serve, orientation, size):
    (tmp_path / "pictures").mkdir()
    exif = Image.Exif()
    exif.update({274: orientation, 270: "a dead bird"})
    with (tmp_path / "pictures/a.jpg").open("wb") as file:
        Image.new("RGB", (300, 200), "red").save(file, exif=exif, comment="a dead bird", progressive=True)
        file.write(b"a film of the bird")
    study = with_consent(create_study(tmp_path / "study", pictures=tmp_path / "pictures", protocol="sam")[0])
    rater = Caller(serve(study).link).consent()
    at, _ = rater.first("trial")
    jpeg = rater.ask(f"steps/{at}/0/0")
    image = Image.open(io.BytesIO(jpeg))
    assert (image.size, image.getpixel((199, 199))) == (size, (254, 0, 0)) and b"bird" not in jpeg
    assert rater.call(f"steps/{at + 1}/0/0")[0] == rater.call(f"steps/{at}/0/1")[0] == 404


def test_bad_reports_are_refused_and_leave_no_trace(study, serve):
    rater = Caller(serve(study).link).consent().go(1)
    step = rater.ask(path := f"steps/{rater.next}")
    before = files_of(study)
    backwards = report_of(step)
    backwards["shown"][0]["offset_ms"] = -1
    for report in (b"{", {}, report_of(step, valence="10"), report_of(step, valence=""), backwards):
        assert rater.call(path, report)[0] == 422
    assert rater.call(f"steps/{rater.next + 1}", report_of(step))[0] == 422
    assert rater.call(path, b" " * (MAX_BODY_BYTES + 1))[0] == 413
    assert rater.call(f"study?id={'x' * 129}")[0] == 422
    assert files_of(study) == before and rater.go().ask("end", {})["complete"]


def test_too_many_requests_hold_up_only_who_makes_them(study, serve, monkeypatch):
    for name in ("REQUESTS_A_MINUTE", "ARRIVALS_A_MINUTE"):
        monkeypatch.setattr(routes, name, 2)
    monkeypatch.setattr(routes, "VISITS_A_MINUTE", 3)
    link = serve(study).link
    hasty = Caller(link).consent()
    calm = Caller(link).consent()
    assert Caller(link).call("rater", {})[0] == Caller(link).call("")[0] == 429
    assert [hasty.call("rater")[0] for _ in range(3)] == [200, 200, 429] and calm.call("rater")[0] == 200
