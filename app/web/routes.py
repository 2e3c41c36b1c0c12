"""The requests of a rater's page. Each names only a step, so nobody can ask for anything but their own."""

import gzip
import json
from collections.abc import Callable
from functools import cache
from typing import TypeVar, get_args
from urllib.parse import quote

from anyio import CapacityLimiter, to_thread
from pydantic import Field, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from app.web.limits import ARRIVALS_A_MINUTE, MAX_ID_LENGTH, REQUESTS_A_MINUTE, VISITS_A_MINUTE, Allowance
from tracker.models import Model, describe_errors
from tracker.online.rater import Rater
from tracker.online.reception import Reception
from tracker.online.reports import Answer, Refused, Report, fill_in
from tracker.online.script import LONGEST_TEXT_BYTES, Json, Screenful, as_html
from tracker.online.settings import completion_code
from tracker.online.steps import Step
from tracker.study.languages.lookup import Language, base_code
from tracker.study.model.forms import Manikin
from tracker.study.model.names import fill
from tracker.study.model.slides import FROM_FILE
from tracker.study.pictures.manikins import manikin_svg

M = TypeVar("M", bound=Model)
T = TypeVar("T")
_TOKEN_LENGTHS = range(32, 129)
# Each kind of work has threads of its own, so that a rush of arrivals or pictures holds up no answer. Those that store
# mostly wait for the disk, which takes many writes together as fast as one.
_THREADS = {"arrive": 8, "describe": 2, "encode": 2, "store": 32}


class Answers(Model):
    answers: list[Answer] = Field(max_length=1000)


class Routes:
    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._requests = Allowance(REQUESTS_A_MINUTE)
        self._visits = Allowance(VISITS_A_MINUTE)
        self._arrivals = Allowance(ARRIVALS_A_MINUTE)
        self._threads = {work: CapacityLimiter(count) for work, count in _THREADS.items()}
        self.all = [
            Route("/study", self.study),
            Route("/manikins", self.manikins),
            Route("/rater", self.rater),
            Route("/rater", self.consent, methods=["POST"]),
            Route("/steps/{step:int}", self.step),
            Route("/steps/{step:int}", self.report, methods=["POST"]),
            Route("/steps/{step:int}/{slide:int}/missing", self.missing, methods=["POST"]),
            Route("/steps/{step:int}/{slide:int}/{element:int}", self.picture),
            Route("/end", self.end, methods=["POST"]),
        ]

    def limited(self, app: ASGIApp) -> ASGIApp:
        async def count(scope: Scope, receive: Receive, send: Send) -> None:
            if rater := self._reception.find(_token(Request(scope))):
                self._requests.spend(rater.info.person)
            else:
                self._visits.spend()
            await app(scope, receive, send)

        return count

    async def _run(self, work: str, function: Callable[[], T]) -> T:
        return await to_thread.run_sync(function, limiter=self._threads[work])

    def _rater(self, request: Request) -> Rater:
        rater = self._reception.find(_token(request))
        if rater is None:
            raise HTTPException(403, "Nobody has consented with this token.")
        return rater

    def _language(self, request: Request) -> Language:
        """The study's own, unless the link asks for one into which all of the study is translated."""
        languages = self._reception.languages
        wanted = request.query_params.get("lang", "")
        return languages.get(wanted) or languages.get(base_code(wanted)) or next(iter(languages.values()))

    def _platform_id(self, request: Request) -> str:
        given = {name.casefold(): value.strip() for name, value in request.query_params.items()}
        found = (given.get(name.casefold()) for name in self._reception.settings.id_parameters)
        # A platform that has not filled in its placeholder, as in a preview, would give everybody one ID.
        platform_id = next((each for each in found if each and not each.startswith(("{", "${", "%"))), "")
        if len(platform_id) > MAX_ID_LENGTH or not platform_id.isprintable():
            raise Refused(f"The ID in the link is not plain text of up to {MAX_ID_LENGTH} letters.")
        return platform_id

    async def study(self, request: Request) -> Response:
        """All that the page needs before consent."""
        platform_id = self._platform_id(request)
        about = {
            "pilot": self._reception.pilot,
            "platform_id": platform_id,
            "is_full": self._reception.is_full(),
            "longest_text_bytes": LONGEST_TEXT_BYTES,
            "skip_key": self._reception.study.manifest.protocol.skip_key.upper(),
        }
        return JSONResponse(about | _texts(self._language(request)))

    async def manikins(self, request: Request) -> Response:
        return Response(manikin_frames(), headers={"Content-Encoding": "gzip"}, media_type="application/json")

    async def consent(self, request: Request) -> Response:
        token = _token(request)
        if len(token) not in _TOKEN_LENGTHS:
            raise Refused("The token is too short or too long.")
        if self._reception.find(token) is None:
            self._arrivals.spend()
        arguments = token, self._platform_id(request), self._language(request)
        return JSONResponse(await self._run("arrive", lambda: _standing(self._reception.admit(*arguments))))

    async def rater(self, request: Request) -> Response:
        rater = self._rater(request)
        return JSONResponse(await self._run("describe", lambda: _standing(rater)))

    async def step(self, request: Request) -> Response:
        rater = self._rater(request)
        step = _step(rater, request)

        def describe() -> Json:
            return {"kind": "nothing"} if rater.leaves_out(step) else rater.script.describe(step)

        return JSONResponse(await self._run("describe", describe))

    async def picture(self, request: Request) -> Response:
        rater = self._rater(request)

        def encode() -> bytes | None:
            screen = _screen(rater, request)
            element = _item(screen.elements, request.path_params["element"])
            background = rater.script.background(screen.slide)
            is_file = element.kind in FROM_FILE
            return rater.script.pictures.jpeg(element.content, element.kind, background) if is_file else None

        if (jpeg := await self._run("encode", encode)) is None:
            raise HTTPException(410, "There is no picture to show.")
        return Response(jpeg, media_type="image/jpeg")

    async def missing(self, request: Request) -> Response:
        """The questions that keep a form open. The page has no rules of its own."""
        form = _screen(self._rater(request), request).form
        if form is None:
            raise HTTPException(404)
        state, _ = fill_in(form, (await _body(request, Answers)).answers)
        return JSONResponse(state.missing())

    async def report(self, request: Request) -> Response:
        rater = self._rater(request)
        _step(rater, request)
        report = await _body(request, Report)
        await self._run("store", lambda: self._reception.store(rater, request.path_params["step"], report))
        return JSONResponse({"next": rater.next_step})

    async def end(self, request: Request) -> Response:
        rater = self._rater(request)
        await self._run("store", lambda: self._reception.leave(rater))
        if not rater.info.complete:
            return JSONResponse({"complete": False})
        settings = self._reception.settings
        code = completion_code(settings, self._reception.secret, rater.info.person)
        url = fill(settings.completion_url, {"code": quote(code, ""), "id": quote(rater.platform_id, "")})
        return JSONResponse({"complete": True, "code": code, "url": url})


def _token(request: Request) -> str:
    return request.headers.get("X-Rater", "")


async def _body(request: Request, model: type[M]) -> M:
    try:
        return model.model_validate_json(await request.body())
    except ValidationError as error:
        raise Refused(describe_errors(error)) from error


def _item(items: list[T], at: int) -> T:
    if at >= len(items):
        raise HTTPException(404)
    return items[at]


def _step(rater: Rater, request: Request) -> Step:
    return _item(rater.script.steps, request.path_params["step"])


def _screen(rater: Rater, request: Request) -> Screenful:
    return _item(rater.script.screens(_step(rater, request)), request.path_params["slide"])


def _texts(language: Language) -> Json:
    text = language.texts.model_dump() | {"consent": as_html(language.texts.consent)}
    return {"language": language.code, "right_to_left": language.right_to_left, "text": text}


def _standing(rater: Rater) -> Json:
    """Where they are. Somebody who comes back in the middle of a block gets its instructions again."""
    script = rater.script
    coming = script.steps[rater.next_step :][:1]
    instructions = [script.describe(step._replace(kind="instructions")) for step in coming if step.kind == "trial"]
    return _texts(script.language) | {
        "participant": rater.info.participant,
        "next": rater.next_step,
        "steps": len(script.steps),
        "instructions": next(iter(instructions), None),
    }


@cache
def manikin_frames() -> bytes:
    """Each figure at every tenth from 1 to 9."""
    frames = {name: [manikin_svg(name, tenths / 10) for tenths in range(10, 91)] for name in get_args(Manikin)}
    return gzip.compress(json.dumps(frames).encode())
