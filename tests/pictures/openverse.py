"""A stand-in for Openverse and its picture hosts, on loopback. It follows the service's published source."""

import io
import json
import threading
import zlib
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, unquote, urlsplit

import numpy as np
from PIL import Image


def jpeg(name, size=(320, 240)):
    patches = np.random.default_rng(zlib.crc32(name.encode())).integers(0, 256, (3, 4, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(patches).resize(size, Image.Resampling.BICUBIC).save(file, "JPEG")
    return file.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/v1/images/":
            self.search({name: values[0] for name, values in parse_qs(url.query).items()})
            return
        name = unquote(url.path.removeprefix("/photos/"))
        self.server.downloads[name] += 1
        self.send(*self.server.files.get(name) or (200, jpeg(name)))

    def search(self, query):
        server = self.server
        server.searches.append(query)
        page, size = int(query["page"]), int(query["page_size"])
        if refusal := server.refusals.pop(len(server.searches), None):
            return self.send(*refusal)
        if size > 20 or page * size > 240:
            return self.send(401, {"detail": "pagination depth may not exceed 240 for anonymous requests"})
        names = server.results.get(query["q"], [])[:240]
        results = [self.result(name) for name in names[(page - 1) * size : page * size]]
        answer = {"result_count": len(names), "page_count": -(-len(names) // size), "page": page, "results": results}
        return self.send(200, answer, server.limits)

    def result(self, name):
        return {
            "id": name,
            "url": self.server.addresses.get(name, f"{self.server.url}/photos/{quote(name)}"),
            "foreign_landing_url": f"https://photos.example/{quote(name)}",
            "creator": "Ann",
            "license": "by-nc",
            "license_version": "2.0",
            "attribution": f'"{name}" by Ann is licensed under CC BY-NC 2.0.',
            "tags": [{"name": "sky", "accuracy": None}, {"name": "sea"}],
            "mature": False,
        }

    def send(self, status, body, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def openverse(results):
    """`results` has the photographs' names for each word. `refusals` are by the search's number, from 1."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.results, server.files, server.addresses, server.refusals, server.limits = results, {}, {}, {}, {}
        server.searches, server.downloads = [], Counter()
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
