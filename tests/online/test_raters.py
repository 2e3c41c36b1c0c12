"""Raters who make the page's requests: their places, their sessions, and what becomes of them."""

import json
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from analysis.dataset.dataset import load_dataset
from tests.online.bench import Caller, Server, make_study, report_of, set_online
from tracker.online.serving import ask_to_stop, served_link
from tracker.online.tally import Tally, summary
from tracker.session.reader import Session


def pictures_of(study, rater):
    return {
        values["picture"] for _, _, values, *_ in Session(study.sessions_dir / f"{rater.id}.h5").info.details["plan"]
    }


def test_raters_who_arrive_together_get_every_picture_equally_often(study, serve):
    link = serve(study).link
    with ThreadPoolExecutor(8) as pool:
        raters = list(pool.map(lambda _: Caller(link).consent(), range(8)))
    assert Counter(name for rater in raters for name in pictures_of(study, rater)) == {f"{n}.png": 4 for n in range(6)}


def test_what_a_silent_rater_has_not_rated_is_given_out_again_and_they_may_still_return(study, serve):
    server = serve(study)
    silent = Caller(server.link).consent().go(1)
    Caller(server.link).consent().go()
    server.reception.find(silent.token).heard_s = time.monotonic() - 21 * 60
    server.reception.tidy()
    counts = Tally().standing(study, "online").pictures.set_index("picture")["raters"]
    assert sorted(counts) == [0, 0, 1, 1, 1, 1]
    assert pictures_of(study, Caller(server.link).consent()) > set(counts.index[counts == 0])
    assert silent.go().ask("end", {})["complete"]


def test_a_killed_server_has_lost_nothing_and_goes_on_under_the_same_link(study, foveal):
    server = Server(study.folder)
    try:
        link = server.link
        assert link.startswith("http://127.0.0.1:") and served_link(study, "online") == link
        assert "serving" in foveal("serve", study.folder, "--port", 0).err
        rater = Caller(link, "?PROLIFIC_PID=abc").consent().go(2, valence="8", age="30")
        last = rater.next - 1
        server.kill()
        assert not served_link(study, "online")
        server.start()
        assert server.link == link and rater.ask("rater")["next"] == last + 1
        rater.ask(f"steps/{last}", report_of(rater.ask(f"steps/{last}")))  # As if its acknowledgement had been lost.
        code = rater.go(valence="2").ask("end", {})["code"]
        ask_to_stop(study, "online")
        assert server.process.wait(120) == 0
    finally:
        server.kill()
    dataset = load_dataset(study)
    assert (dataset.kind, dataset.ratings["valence"].tolist()) == ("online", [8, 8, 2])
    assert dataset.private_answers == {rater.id: {"age": "30"}}
    assert foveal("raters", study.folder).out.split()[7:13] == [rater.id, "abc", "finished", "3", "0", code]


def test_one_who_fails_a_check_is_paid_but_left_out_and_replaced(study, serve, foveal):
    set_online(study, attention_checks=1, completion_code="C0DE", completion_url="https://a.example/?cc={code}&p={id}")
    server = serve(study)
    Caller(server.link).consent().go(valence="7")
    careless = Caller(server.link, "?workerId=a%26b").consent().go(valence="1", attention_check="5")
    assert careless.ask("end", {}) == {"complete": True, "code": "C0DE", "url": "https://a.example/?cc=C0DE&p=a%26b"}
    assert pictures_of(study, Caller(server.link).consent().go(valence="7")) == pictures_of(study, careless)
    server.stop()
    assert summary(Tally().standing(study, "online")) == "Raters: 2 finished, 1 failed the checks. For each picture: 1."
    assert load_dataset(study).ratings["valence"].tolist() == [7] * 6
    (study.sessions_dir / f"{careless.id}.h5").write_bytes(b"")
    assert f"unreadable: {careless.id}.h5" in foveal("raters", study.folder).out


def test_a_rater_at_work_can_be_withdrawn(study, serve, foveal):
    server = serve(study)
    rater = Caller(server.link, "?id=abc").consent().go(1, age="30")
    theirs = pictures_of(study, rater)
    other = Caller(server.link).consent().go(1)
    assert foveal("withdraw", study.folder, "--participant", rater.id, "--yes").status == 0
    server.reception.tidy()
    assert rater.call("rater")[0] == 403 and rater.call("rater", {})[0] == 409
    assert pictures_of(study, Caller(server.link).consent()) == theirs
    other.go()
    server.stop()
    assert not list(study.folder.rglob(f"*{rater.id}*"))


def test_an_id_takes_part_once_and_a_full_study_closes(study, serve):
    set_online(study, max_raters=3)
    link = serve(study).link
    Caller(link, "?PROLIFIC_PID=abc").consent()
    assert Caller(link).call("rater?prolific_pid=ABC", {}) == (409, b"begun_elsewhere")
    for _ in range(2):
        Caller(link, "?PROLIFIC_PID={{%25PROLIFIC_PID%25}}").consent()
    assert Caller(link).ask("study")["is_full"] and Caller(link).call("rater", {}) == (409, b"study_closed")


def test_a_picture_that_breaks_holds_nobody_up(study, serve, tmp_path):
    server = serve(study)
    rater = Caller(server.link).consent()
    broken = min(pictures_of(study, rater))
    (tmp_path / "pictures" / broken).write_bytes(b"")
    assert rater.go().ask("end", {})["complete"] and broken in server.said[0]
    assert all(broken not in pictures_of(study, Caller(server.link).consent()) for _ in range(2))


def test_the_language_follows_the_link_once_the_study_is_translated(study, serve):
    study.manifest.translations = {"de": {study.manifest.text.consent: "Sie bewerten Bilder."}}
    study.save()
    rater = Caller(serve(study).link, "?lang=de-AT")
    assert [rater.ask(f"study?lang={code}")["language"] for code in ("de", "fr")] == ["de", "en"]
    assert rater.consent().standing["text"]["consent"] == "<p>Sie bewerten Bilder.</p>\n"


@pytest.mark.parametrize(("name", "answers"), [("dot-probe", "key"), ("regulation", "scale")])
def test_other_designs_run_and_the_browser_learns_no_names(tmp_path, serve, name, answers):
    study = make_study(tmp_path, 4, name)
    for picture, valence in zip(study.manifest.pictures, [2, 5, 5, 8], strict=True):
        picture.norms.valence = valence
    study.save()
    server = serve(study)
    rater = Caller(server.link).consent()
    assert ".png" not in json.dumps(rater.first("trial"))
    assert rater.go().ask("end", {})["complete"]
    server.stop()
    dataset = load_dataset(study)
    assert dataset.trials["completed"].all() and {each.kind for each in dataset.questions.values()} == {answers}


def test_a_study_that_is_not_ready_is_refused(study, foveal, tmp_path):
    set_online(study, attention_questions=["valence"])
    assert "`correct` answer" in foveal("serve", study.folder).err
    set_online(study, public_address="rate.example.org")
    assert "https://" in foveal("serve", study.folder).err
    set_online(study)
    study.manifest.text.consent = ""
    study.save()
    assert "placeholder consent" in foveal("serve", study.folder).err
