"""Fetching one photograph, and making sure that it is one."""

import io

import httpx
from PIL import Image

MAX_BYTES = 40_000_000
MAX_PIXELS = 80_000_000
MIN_SIDE_PX = 200
SUFFIXES = {"JPEG": ".jpg", "MPO": ".jpg", "PNG": ".png", "WEBP": ".webp"}
_REDIRECTS = 5
_PASSING = (408, 429)


class Unusable(Exception):
    """It will never do. The message says why."""


class Unreachable(Exception):
    """It may work another time."""


def download(client: httpx.Client, address: str, service: str) -> tuple[bytes, str]:
    """The file and its suffix. Only HTTPS is followed, or an address at the service itself."""
    try:
        url = httpx.URL(address)
        for _ in range(_REDIRECTS):
            if url.scheme != "https" and url.netloc != httpx.URL(service).netloc:
                raise Unusable("no secure address")
            if "photo_unavailable" in url.path:  # Flickr's stand-in for a deleted photograph.
                raise Unusable("dead link")
            with client.stream("GET", url) as response:
                if response.next_request is None:
                    return _checked(_body(response))
                url = response.next_request.url
    except httpx.InvalidURL as error:
        raise Unusable("dead link") from error
    except httpx.HTTPError as error:
        raise Unreachable from error
    raise Unusable("dead link")


def _body(response: httpx.Response) -> bytes:
    if response.is_server_error or response.status_code in _PASSING:
        raise Unreachable
    if not response.is_success:
        raise Unusable("dead link")
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BYTES:
            raise Unusable("too large")
    return bytes(body)


def _checked(body: bytes) -> tuple[bytes, str]:
    try:
        with Image.open(io.BytesIO(body), formats=("JPEG", "PNG", "WEBP")) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Unusable("too large")
            if min(image.size) < MIN_SIDE_PX:
                raise Unusable("too small")
            image.draft(None, (MIN_SIDE_PX, MIN_SIDE_PX))
            image.load()
            return body, SUFFIXES[str(image.format)]
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise Unusable("too large") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise Unusable("not a picture") from error
