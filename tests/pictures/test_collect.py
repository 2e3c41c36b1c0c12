import pandas as pd
import pytest

from analysis.pictures.collecting import downloads
from analysis.pictures.collecting.collect import collect, words_in
from tests.pictures.openverse import jpeg, openverse
from tracker.errors import FovealError
from tracker.progress import Cancelled
from tracker.study.folder import open_study
from tracker.study.pictures.files import find_pictures


@pytest.fixture
def service():
    results = {"joy": [f"joy{n}" for n in range(45)], "../fear": ["joy0", "fear1", "fear2"]}
    with openverse(results) as server:
        yield server


def test_words_become_a_study_whose_pictures_keep_their_credit(tmp_path, foveal, service):
    (tmp_path / "words.txt").write_text("joy\n../fear\nnothing\n")
    flags = tmp_path / "set", "--words", tmp_path / "words.txt", "--service", service.url
    result = foveal("collect", *flags, "--each", 25)
    assert ("27 pictures" in result.out, "../fear, nothing" in result.out) == (True, True), result
    assert [(query["q"], query["page"], query["source"]) for query in service.searches[:2]] == [
        ("joy", "1", "flickr"),
        ("joy", "2", "flickr"),
    ]
    assert foveal("collect", *flags, "--each", 30).status == 0
    assert (len(service.searches), set(service.downloads.values())) == (4, {1})
    assert len(pd.read_csv(tmp_path / "set" / "credits.csv")) == len(list(tmp_path.glob("set/*.jpg"))) == 32
    assert foveal("new", tmp_path / "study", "--pictures", tmp_path / "set").status == 0
    tags = {picture.tags["origin"]: picture.tags for picture in open_study(tmp_path / "study").manifest.pictures}
    assert tags["https://photos.example/fear1"] == {
        "word": "../fear",
        "keywords": "sky, sea",
        "licence": "CC BY-NC 2.0",
        "attribution": '"fear1" by Ann is licensed under CC BY-NC 2.0.',
        "origin": "https://photos.example/fear1",
    }


def test_what_is_no_usable_picture_is_passed_over_once_and_the_next_is_taken(tmp_path, service, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_BYTES", 100_000)
    service.files = {
        "joy0": (404, b""),
        "joy1": (200, b"<html>"),
        "joy2": (200, jpeg("a", (50, 50))),
        "joy3": (200, jpeg("b")[:-2000]),
        "joy4": (200, bytes(200_000)),
        "joy5": (302, b"", {"Location": "/photo_unavailable.png"}),
        "joy7": (302, b"", {"Location": "/photos/joy8"}),
        "joy9": (503, b""),
    }
    service.addresses = {"joy6": (tmp_path / "secret.jpg").as_uri()}
    collected = collect(tmp_path, ["joy"], 3, service=service.url)
    assert collected.passed_over == {
        "dead link": 2,
        "not a picture": 2,
        "too small": 1,
        "too large": 1,
        "no secure address": 1,
        "the same file again": 1,
        "not reachable for now": 1,
    }
    assert len(find_pictures(tmp_path)) == 3
    del service.files["joy9"]
    assert not collect(tmp_path, ["joy"], 4, service=service.url).passed_over
    assert (service.downloads["joy0"], service.downloads["joy9"]) == (1, 2)


def test_a_short_limit_is_waited_out_and_a_long_one_stops_with_all_kept(tmp_path, service):
    throttled = {"detail": "Request was throttled."}
    service.refusals = {1: (429, throttled, {"Retry-After": 0}), 3: (429, throttled, {"Retry-After": 7200})}
    with pytest.raises(FovealError, match="used up for 120 minutes"):
        collect(tmp_path, ["joy"], 30, service=service.url)
    assert len(pd.read_csv(tmp_path / "credits.csv")) == 20
    assert collect(tmp_path, ["joy"], 30, service=service.url).new == 10


def test_no_search_is_made_once_the_headers_say_that_none_is_left(tmp_path, service):
    service.limits = {"X-RateLimit-Limit-anon_sustained": "200/day", "X-RateLimit-Available-anon_sustained": 0}
    with pytest.raises(FovealError, match="limit is used up"):
        collect(tmp_path, ["joy"], 30, service=service.url)
    assert len(service.searches) == 1


def test_a_search_never_goes_deeper_than_the_service_allows(tmp_path, service):
    service.results["gone"] = ["dead"] * 500
    service.files["dead"] = 404, b""
    assert collect(tmp_path, ["gone"], 1, service=service.url).short == ["gone"]
    assert len(service.searches) == 12


def test_a_stop_and_a_torn_log_lose_nothing(tmp_path, service):
    def stop_at_five(stage, done, total):
        if done == 5:
            raise Cancelled

    with pytest.raises(Cancelled):
        collect(tmp_path, ["joy"], 10, service=service.url, progress=stop_at_five)
    with (tmp_path / "collection.jsonl").open("a") as log:
        log.write('\n{"id": "joy5", "wo')
    assert collect(tmp_path, ["JOY"], 10, service=service.url).new == 5
    assert (len(service.searches), set(service.downloads.values())) == (1, {1})


def test_a_refusal_is_told_in_the_services_own_words(tmp_path, service):
    service.refusals = {1: (400, {"detail": {"source": ["Invalid source parameter 'flikr'."]}})}
    with pytest.raises(FovealError, match="Invalid source parameter 'flikr'"):
        collect(tmp_path, ["joy"], source="flikr", service=service.url)


@pytest.mark.parametrize(
    "text",
    ["joy\r\n\r\n calm  lake \r\nJoy", "joy, calm lake", "My list\nValence;Word\n8,1;joy\n7;calm lake"],
)
def test_words_as_people_save_them(text):
    assert words_in(text) == ["joy", "calm lake"]
