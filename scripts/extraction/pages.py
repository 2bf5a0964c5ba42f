"""The labelled pages, and the Rust worker that reads them."""

import gzip
import hashlib
import io
import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Page:
    id: str
    kind: str
    site: str
    truth: str
    html: str
    request: bytes


def load(folder: Path) -> list[Page]:
    """Read a folder that holds truth.json and pages/<id>.html.gz."""
    pages = []
    for page_id, label in json.loads((folder / "truth.json").read_bytes()).items():
        html = gzip.decompress((folder / "pages" / f"{page_id}.html.gz").read_bytes()).decode()
        request = json.dumps({"html": html, "url": label["url"]}).encode() + b"\n"
        pages.append(Page(page_id, label["type"], site_of(label["url"]), label["text"], html, request))
    return pages


def site_of(url: str) -> str:
    """The registered name, so that a site's subdomains stay in one fold."""
    labels = (urlsplit(url).hostname or url).split(".")
    has_long_suffix = len(labels) > 2 and labels[-2] in {"ac", "co", "com", "gov", "org"}
    return ".".join(labels[-3 if has_long_suffix else -2 :])


def bucket(key: str, count: int) -> int:
    return int.from_bytes(hashlib.sha256(key.encode()).digest()[:4]) % count


def folds(pages: Sequence[Page], count: int) -> list[tuple[list[Page], list[Page]]]:
    """Split by site. Each pair is the pages to learn from and the pages held out."""
    fold_of = {page.id: bucket(f"{count} {page.site}", count) for page in pages}
    return [
        ([p for p in pages if fold_of[p.id] != fold], [p for p in pages if fold_of[p.id] == fold])
        for fold in range(count)
    ]


@cache
def worker() -> Path:
    build = ["cargo", "build", "--quiet", "--release", "--package", "page", "--example", "extract"]
    subprocess.run(build, cwd=ROOT, check=True)
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release/examples/extract"


def run(command: str, pages: Sequence[Page], model: str | None) -> bytes:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(model or "")
        file.flush()
        arguments = [str(worker()), command, *([] if model is None else [file.name])]
        requests = b"".join(page.request for page in pages)
        return subprocess.run(arguments, input=requests, stdout=subprocess.PIPE, check=True).stdout


def ask(command: str, pages: Sequence[Page], model: str | None = None) -> list[Any]:
    """One answer for each page. Without `model`, the built-in one is used."""
    return [json.loads(line) for line in run(command, pages, model).splitlines()]


def features(pages: Sequence[Page], model: str) -> dict[str, Floats]:
    """Each page's rows of features, given the vocabularies in `model`."""
    answers = io.BytesIO(run("features", pages, model))
    rows = {}
    for page in pages:
        count, width = json.loads(answers.readline())
        rows[page.id] = np.frombuffer(answers.read(4 * count * width), "<f4").reshape(count, width)
    return rows
