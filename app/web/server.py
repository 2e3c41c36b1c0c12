"""The server: one process, which listens on this computer alone unless it is told otherwise."""

import gc
import ipaddress
import mimetypes
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import lru_cache
from pathlib import Path

import anyio
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Router
from starlette.staticfiles import StaticFiles

from app.log import explain
from app.web.limits import MAX_BODY_BYTES
from app.web.routes import Routes, manikin_frames
from tracker.errors import FovealError
from tracker.online.reception import MAX_AT_WORK, Reception, TurnedAway
from tracker.online.reports import Refused
from tracker.online.serving import is_wanted
from tracker.online.settings import link_key

_TIDY_EVERY_S = 1
_FILES_A_RATER = 8  # A journal, its lock, and a browser's connections.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src blob: data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
    "Cache-Control": "no-store",
}


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise FovealError(
            f"Foveal cannot listen on {host}, port {port}: {cause}. Choose another port, or 0 for a free one."
        ) from error
    # Connections inherit this. Without it, every response waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = socket.gethostname() if ipaddress.ip_address(host).is_unspecified else f"[{host}]" if ":" in host else host
    return f"http://{host}:{port}"


def link_of(reception: Reception, address: str) -> str:
    return f"{address.rstrip('/')}/{link_key(reception.secret, reception.pilot)}/"


def web_app(reception: Reception, stop: Callable[[], None]) -> Starlette:
    tell_once = lru_cache(maxsize=100)(reception.tell)

    async def tidy() -> None:
        while True:
            await anyio.sleep(_TIDY_EVERY_S)
            try:
                await anyio.to_thread.run_sync(reception.tidy)
                if not await anyio.to_thread.run_sync(is_wanted, reception.study, reception.kind):
                    stop()
            except (OSError, FovealError) as error:
                tell_once(explain(error))

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(tidy)
            yield
            tasks.cancel_scope.cancel()

    def answer_with(status: int) -> Callable[[Request, Exception], Response]:
        return lambda _, error: PlainTextResponse(str(error), status)

    def try_later(_: Request, error: Exception) -> Response:
        """The cause is the researcher's to fix, and may name their files."""
        tell_once(f"Raters are kept waiting. {explain(error)}")
        return PlainTextResponse("The server cannot store this now.", 503)

    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and a browser then runs nothing.
    page = Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    routes = Routes(reception)
    study = routes.limited(Router([*routes.all, page]))
    return Starlette(
        routes=[Mount(f"/{link_key(reception.secret, reception.pilot)}", study)],
        exception_handlers={
            ClientDisconnect: answer_with(400),
            Refused: answer_with(422),
            TurnedAway: answer_with(409),
            FovealError: try_later,
            OSError: try_later,
        },
        lifespan=lifespan,
        max_body_size=MAX_BODY_BYTES,
    )


def server_of(reception: Reception) -> uvicorn.Server:
    """Nothing is logged of a request, so no address is ever written down."""

    def stop() -> None:
        server.should_exit = True

    config = uvicorn.Config(
        web_app(reception, stop),
        headers=list(_HEADERS.items()),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=30,
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    return server


def serve(reception: Reception, listener: socket.socket) -> None:
    """Until Ctrl+C, a signal, or a window asks it to stop."""
    manikin_frames()
    gc.freeze()  # Walking through a large study's objects would hold up every rater at once.
    sys.setswitchinterval(0.001)  # A request changes threads a dozen times, and waits this long for a busy one.
    with suppress(KeyboardInterrupt):
        server_of(reception).run([listener])


def allow_many_files() -> None:
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _FILES_A_RATER * MAX_AT_WORK
        wanted = wanted if most == resource.RLIM_INFINITY else min(wanted, most)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, wanted), most))
