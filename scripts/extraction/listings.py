"""Checks that a page's multi-line code blocks come out fenced and intact."""

import re
from html.parser import HTMLParser

from scoring import FENCED


class Listings(HTMLParser):
    """Collects the text of each outermost <pre>, hidden or not."""

    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.depth = 0
        self.in_style = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.in_style = tag == "style"
        if tag == "pre":
            self.texts += [] if self.depth else [""]
            self.depth += 1
        elif tag == "br":
            self.handle_data("\n")

    def handle_endtag(self, tag: str) -> None:
        self.in_style = False
        if tag == "pre" and self.depth:
            self.depth -= 1

    def handle_data(self, data: str) -> None:
        if self.depth and not self.in_style:
            self.texts[-1] += data


def lines(code: str) -> tuple[str, ...]:
    """The lines that hold anything, with their indentation."""
    return tuple(line.rstrip() for line in code.replace("\xa0", " ").splitlines() if line.strip())


def without_line_numbers(code: str) -> str:
    numbered = list(enumerate(code.splitlines(), 1))
    if all(line.startswith(str(number)) for number, line in numbered):
        return "\n".join(line.removeprefix(str(number)) for number, line in numbered)
    return code


def check(html: str, markdown: str) -> list[bool]:
    """For each <pre> of several lines, whether a fenced block has exactly those lines."""
    fenced = {
        lines(re.sub(rf"(?m)^.{{0,{len(match['indent'])}}}", "", match["code"]))
        for match in FENCED.finditer(markdown)
    }
    parser = Listings()
    parser.feed(html)
    listings = [text for text in parser.texts if len(lines(text)) > 1]
    return [lines(text) in fenced or lines(without_line_numbers(text)) in fenced for text in listings]
