"""A server in a process of its own, and a rater who makes the page's requests without a browser."""

import http.client
import json
import secrets
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

from PIL import Image

from tracker.study.new import create_study

ROOT = Path(__file__).resolve().parents[2]


def make_study(folder, count, name="sam", **protocol):
    (folder / "pictures").mkdir()
    for number in range(count):
        Image.new("RGB", (320, 240), (10 * number, 90, 90)).save(folder / f"pictures/{number}.png")
    return with_consent(create_study(folder / "study", pictures=folder / "pictures", protocol=name)[0], **protocol)


def with_consent(study, **protocol):
    study.manifest.text.consent = "You will rate **pictures**."
    study.manifest.protocol = study.manifest.protocol.model_copy(update=protocol)
    study.save()
    return study


def set_online(study, **settings):
    (study.folder / "online.json").write_text(json.dumps(settings))


class Server:
    def __init__(self, folder, *flags):
        self._command = [sys.executable, "-m", "app", "serve", str(folder), *flags]
        self._log = Path(folder).parent / "server.log"
        self.start(0)

    def start(self, port=None):
        """Again on the same port, unless one is given."""
        port = urlsplit(self.link).port if port is None else port
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*self._command, f"--port={port}"], cwd=ROOT, stdout=subprocess.PIPE, stderr=log, text=True
            )
        with self.process.stdout:
            self.link = self.process.stdout.readline().strip()
        assert self.link, self.said()

    def said(self):
        return self._log.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait(120)

    def kill(self):
        self.process.kill()
        self.process.wait()


def answers_to(form, given):
    """Required questions get their lowest answer and attention checks the right one, unless `given` has another."""
    usual = {each["name"]: f"{each['span'][0]:g}" for each in form["questions"] if each["required"]}
    usual |= {each["name"]: each["text"][-2] for each in form["questions"] if each["name"] == "attention_check"}
    names = {name for each in form["questions"] for name in (each["name"], each["other_name"])}
    answers = usual | {name: answer for name, answer in given.items() if name in names}
    return [{"question": name, "answer": answer, "first_ms": 0, "time_ms": 0} for name, answer in answers.items()]


def report_of(step, start_ms=0, **given):
    """Every slide ran as planned."""
    shown = []
    for at, slide in enumerate(step["slides"]):
        end_ms = start_ms + (slide["duration_ms"] or 1000)
        answers = answers_to(slide["form"], given) if slide["form"] else []
        answers += [{"answer": key} for key in slide["keys"][:1]]
        shown.append(
            {
                "at": at,
                "planned_ms": start_ms,
                "onset_ms": start_ms,
                "offset_ms": end_ms,
                "ended_by": slide["ends"],
                "boxes": [[0, 0, *element["size"]] for element in slide["elements"]],
                "answers": [each | {"first_ms": end_ms - 1, "time_ms": end_ms - 1} for each in answers],
            }
        )
        start_ms = end_ms
    return {"shown": shown}


class Caller:
    def __init__(self, link, query=""):
        self.link = urlsplit(link)
        self.query = query
        self.token = secrets.token_hex(24)
        self.next = 0

    def call(self, path, body=None):
        """The status and the body."""
        connection = http.client.HTTPConnection(self.link.hostname, self.link.port, timeout=120)
        try:
            data = body if body is None or isinstance(body, bytes) else json.dumps(body)
            method = "GET" if body is None else "POST"
            connection.request(method, self.link.path + path, data, {"X-Rater": self.token})
            response = connection.getresponse()
            data = response.read()
        finally:
            connection.close()
        return response.status, json.loads(data) if response.getheader("Content-Type") == "application/json" else data

    def ask(self, path, body=None):
        status, answer = self.call(path, body)
        assert status == 200, (status, answer)
        return answer

    def consent(self):
        self.standing = self.ask(f"rater{self.query}", {})
        self.id = self.standing["participant"]
        self.next = self.standing["next"]
        return self

    def first(self, kind):
        """The number of the first step of this kind, and the step."""
        steps = ((at, self.ask(f"steps/{at}")) for at in range(self.standing["steps"]))
        return next((at, step) for at, step in steps if step["kind"] == kind)

    def go(self, trials=None, **given):
        """Through so many trials, or to the end."""
        while self.next < self.standing["steps"] and trials != 0:
            step = self.ask(f"steps/{self.next}")
            if "slides" in step:
                self.ask(f"steps/{self.next}", report_of(step, 100_000 * self.next, **given))
            if trials and step["kind"] == "trial":
                trials -= 1
            self.next += 1
        return self
