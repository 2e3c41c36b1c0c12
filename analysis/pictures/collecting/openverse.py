"""Searching Openverse, within its limits."""

import os
import re
import time
from contextlib import suppress

import httpx
from pydantic import ValidationError

from tracker.errors import FovealError
from tracker.progress import Progress
from tracker.study.pictures.collection import Photograph, Searched

SERVICE = "https://api.openverse.org"
PAGE_SIZE = 20  # The most that it gives without registration.
MAX_RESULTS = 240  # It goes no deeper into one search, for anybody.
_LONGEST_WAIT_S = 300
_USUAL_WAIT_S = 60
_TRIES = 4
_PERIOD_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_CARRY_ON = "What has been fetched is kept, and the same command carries on from there."


class Openverse:
    def __init__(self, client: httpx.Client, service: str, progress: Progress) -> None:
        self._client = client
        self._service = service.rstrip("/")
        self._progress = progress
        self._next_s = 0.0  # When the next search may be made.

    def search(self, word: str, source: str, page: int) -> Searched:
        """`source` is a collection such as flickr, or `any`."""
        query = {"q": word, "page": str(page), "page_size": str(PAGE_SIZE), "format": "json"}
        response = self._get(query | ({} if source == "any" else {"source": source}))
        try:
            answer = response.json()
            results = list(answer["results"])
            last = page >= min(int(answer["page_count"]), MAX_RESULTS // PAGE_SIZE) or not results
        except (ValueError, KeyError, TypeError) as error:
            raise FovealError(f"{self._service} did not answer as Openverse does. Try again later.") from error
        photographs = []
        for result in results:
            with suppress(ValidationError):  # One with no address or licence cannot be used.
                photographs.append(Photograph.model_validate(result))
        return Searched(word=word, source=source, page=page, last=last, photographs=photographs)

    def _get(self, query: dict[str, str]) -> httpx.Response:
        token = os.environ.get("OPENVERSE_TOKEN")
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        for attempt in range(_TRIES):
            self._wait()
            try:
                response = self._client.get(f"{self._service}/v1/images/", params=query, headers=headers)
            except httpx.HTTPError as error:
                cause = str(error) or type(error).__name__
                raise FovealError(f"{self._service} cannot be reached ({cause}). {_CARRY_ON}") from error
            self._next_s = time.monotonic() + _pause_s(response, attempt)
            if response.is_success:
                return response
            if response.status_code != 429 and not response.is_server_error:
                break
        raise FovealError(f"Openverse refused the search for {query['q']!r}: {_detail(response)}. {_CARRY_ON}")

    def _wait(self) -> None:
        whole_s = self._next_s - time.monotonic()
        if whole_s > _LONGEST_WAIT_S:
            raise FovealError(f"Openverse's limit is used up for {whole_s / 60:.0f} minutes or less. {_CARRY_ON}")
        while (left_s := self._next_s - time.monotonic()) > 0:
            self._progress("Waiting for Openverse's limit", round(whole_s - left_s), round(whole_s))
            time.sleep(min(0.2, left_s))


def _pause_s(response: httpx.Response, attempt: int) -> float:
    """Each limit comes as two headers: its rate, such as 20/min, and how many requests it has left."""
    if response.status_code == 429:
        retry = response.headers.get("retry-after", "")
        return float(retry) if retry.isdecimal() else _USUAL_WAIT_S
    if response.is_server_error:
        return 2.0**attempt
    pauses_s = [0.0]
    for name, rate in response.headers.items():
        period = re.fullmatch(r"\d+/([smhd])\w*", rate)
        left = response.headers.get(name.replace("-limit-", "-available-"))
        if name.startswith("x-ratelimit-limit-") and period and left == "0":
            pauses_s.append(_PERIOD_S[period[1]])
    return max(pauses_s)


def _detail(response: httpx.Response) -> str:
    with suppress(ValueError, KeyError, TypeError):
        return str(response.json()["detail"])[:300].rstrip(".")
    return f"error {response.status_code}"
