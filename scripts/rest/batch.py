#!/usr/bin/env python3
"""Fetch many URLs through /v1, waiting whenever the server says so.

Usage: FETCHGATE_KEY=pk_live_... batch.py http://127.0.0.1:3076 < urls.txt
Prints one line of JSON for each URL.
"""

import json
import os
import sys
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from typing import Any

WORKERS = 8


def call(base: str, key: str, tool: str, arguments: dict[str, Any]) -> Any:
    """Return the tool's structuredContent. Only 429 and 503 are worth another try."""
    request = urllib.request.Request(
        f"{base}/v1/tools/{tool}",
        data=json.dumps(arguments).encode(),
        headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
    )
    while True:
        try:
            with urllib.request.urlopen(request, timeout=200) as reply:
                return json.load(reply)["structuredContent"]
        except urllib.error.HTTPError as refusal:
            if refusal.code not in (429, 503):
                raise
            wait = int(refusal.headers["Retry-After"])
            sys.stderr.write(f"{json.load(refusal)['error']}: waiting {wait} s\n")
            time.sleep(wait)


def main() -> None:
    base, key = sys.argv[1].rstrip("/"), os.environ["FETCHGATE_KEY"]
    urls = sys.stdin.buffer.read().decode("utf-8-sig").split()
    with ThreadPoolExecutor(WORKERS) as pool:
        for result in pool.map(lambda url: call(base, key, "foura_single", {"url": url}), urls):
            print(json.dumps(result))


if __name__ == "__main__":
    main()
