"""Gathering the top photographs for each word into a folder. It can stop anywhere, and carries on from its log."""

import csv
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import httpx
import pandas as pd

from analysis.exports.tables import write_csv
from analysis.pictures.collecting.downloads import Unreachable, Unusable, download
from analysis.pictures.collecting.openverse import MAX_RESULTS, SERVICE, Openverse
from tracker import VERSION
from tracker.errors import FovealError
from tracker.files import make_folder, refuse_foreign_file, replacing, safe_stem
from tracker.locks import drop_lock, take_lock
from tracker.progress import Progress, no_progress
from tracker.study.pictures.collection import Collection, Fetched, Photograph, read_collection
from tracker.wording import counted, some_of

CREDITS_NAME = "credits.csv"
MAX_WORDS = 10_000
_MAX_WORD_LETTERS = 200
_UNREACHABLE_IN_A_ROW = 5


@dataclass
class Collected:
    folder: Path
    pictures: int = 0
    new: int = 0
    passed_over: Counter[str] = field(default_factory=Counter)
    short: list[str] = field(default_factory=list)  # Words with fewer pictures than were asked for.

    def lines(self) -> list[str]:
        lines = [f"{self.folder} has {counted(self.pictures, 'picture')} for these words, {self.new:,} of them new."]
        if self.passed_over:
            lines.append(f"Passed over: {', '.join(f'{n} ({why})' for why, n in self.passed_over.most_common())}.")
        if self.short:
            lines.append(f"Fewer were found than asked for ({len(self.short)}): {some_of(self.short)}.")
        return [*lines, f"Licences and attributions are in {CREDITS_NAME}, and follow the pictures into a study."]


def words_in(text: str) -> list[str]:
    """One a line or several, or the column `word` of a table. Letter case makes no second word."""
    separator = next((mark for mark in "\t;" if mark in text), ",")
    rows = [[cell.strip() for cell in row] for row in csv.reader(text.splitlines(), delimiter=separator)]
    headers = [[cell.casefold().removesuffix("s") for cell in row] for row in rows[:5]]
    for at, header in enumerate(headers):
        if "word" in header:
            rows = [row[header.index("word") :][:1] for row in rows[at + 1 :]]
            break
    words: dict[str, str] = {}
    for word in (" ".join(cell.split()) for row in rows for cell in row):
        words.setdefault(word.casefold(), word)
    return [word for word in words.values() if word]


def collect(
    folder: Path,
    words: Sequence[str],
    each: int = 20,
    source: str = "flickr",
    service: str = SERVICE,
    progress: Progress = no_progress,
) -> Collected:
    """A photograph that several words find belongs to the first, and the others take their next."""
    if not 1 <= len(words) <= MAX_WORDS or max(map(len, words)) > _MAX_WORD_LETTERS:
        raise FovealError(f"Give from 1 to {MAX_WORDS:,} words, one a line, of up to {_MAX_WORD_LETTERS} letters each.")
    if not 1 <= each <= MAX_RESULTS:
        raise FovealError(f"Openverse gives up to {MAX_RESULTS} results for a word. Ask for fewer, or add words.")
    make_folder(folder)
    refuse_foreign_file(folder / CREDITS_NAME, b"picture,word,")
    lock = take_lock(folder / ".collecting")
    if lock is None:
        raise FovealError(f"Pictures are being collected into {folder} already. Wait until that has finished.")
    collection = read_collection(folder)
    try:
        with httpx.Client(headers={"User-Agent": f"Foveal/{VERSION}"}, timeout=30) as client:
            collector = _Collector(collection, client, service, progress)
            for done, word in enumerate(words):
                collector.fill(word, source.strip().lower(), each, done * each, len(words) * each)
        return collector.result
    finally:
        drop_lock(lock)
        if tags := collection.tags():
            write_csv(pd.DataFrame([{"picture": name} | row for name, row in tags.items()]), folder / CREDITS_NAME)


class _Collector:
    def __init__(self, collection: Collection, client: httpx.Client, service: str, progress: Progress) -> None:
        self.result = Collected(collection.folder)
        self._collection = collection
        self._client = client
        self._service = service
        self._progress = progress
        self._openverse = Openverse(client, service, progress)
        kept = [fetched for fetched in collection.fetched.values() if fetched.picture]
        self._hashes = {fetched.sha256 for fetched in kept}
        self._counts = Counter(fetched.word.casefold() for fetched in kept)
        self._unreachable = 0

    def fill(self, word: str, source: str, wanted: int, done: int, total: int) -> None:
        have = self._counts[word.casefold()]
        photographs = self._photographs(word, source)
        while have < wanted and (photograph := next(photographs, None)):
            self._progress("Collecting pictures", done + have, total)
            if photograph.id not in self._collection.fetched:
                have += self._fetch(word, photograph)
        self.result.pictures += have
        if have < wanted:
            self.result.short.append(word)

    def _photographs(self, word: str, source: str) -> Iterator[Photograph]:
        """In the service's order. A page is asked for only when it is needed, and only once."""
        pages = self._collection.searches.setdefault((word.casefold(), source), [])
        for number in count():
            if number == len(pages):
                self._collection.log(self._openverse.search(word, source, number + 1))
            yield from pages[number].photographs
            if pages[number].last:
                return

    def _fetch(self, word: str, photograph: Photograph) -> bool:
        try:
            body, suffix = download(self._client, photograph.url, self._service)
            sha256 = hashlib.sha256(body).hexdigest()
            if sha256 in self._hashes:
                raise Unusable("the same file again")
        except Unusable as reason:
            self._collection.log(Fetched(id=photograph.id, word=word, reason=str(reason)))
            self.result.passed_over[str(reason)] += 1
            return False
        except Unreachable as error:
            self.result.passed_over["not reachable for now"] += 1
            self._unreachable += 1
            if self._unreachable == _UNREACHABLE_IN_A_ROW:
                raise FovealError(
                    f"{httpx.URL(photograph.url).host} gives no pictures at the moment. What has been fetched is kept, "
                    "and the same command carries on from there."
                ) from error
            return False
        name = f"{safe_stem(word)[:40]} {sha256[:10]}{suffix}"
        with replacing(self._collection.folder / name) as scratch:
            scratch.write_bytes(body)
        self._collection.log(Fetched(id=photograph.id, word=word, picture=name, sha256=sha256))
        self._hashes.add(sha256)
        self._unreachable = 0
        self.result.new += 1
        return True
