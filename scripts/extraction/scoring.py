"""Word F1 between Markdown and a page's labelled text."""

import html
import re
from collections import Counter

FENCED = re.compile(
    r"^(?P<indent>[ >]*(?:(?:-|\d+\.) )*)(?P<fence>```+).*\n(?P<code>(?s:.*?))^[ >]*(?P=fence)$", re.MULTILINE
)
CODE_SPAN = re.compile(r"(?<![\\`])(`+)([^`\n].*?)\1(?!`)")
NOT_SHOWN = re.compile(r"!\[(?:\\.|[^\]\\])*\]\(\S*?\)|(?<!\\)\]\(\S*?\)|(?<!\\)</?(?:br|su[bp])>")
LIST_NUMBER = re.compile(r"^[ \t>]*\d+[.)] ", re.MULTILINE)
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


def words(text: str) -> list[str]:
    return WORD.findall(LIST_NUMBER.sub(" ", text).lower())


def shown_words(markdown: str) -> list[str]:
    """The words that a reader of the rendered Markdown sees, without link targets and pictures."""
    code = [match["code"] for match in FENCED.finditer(markdown)]
    prose = FENCED.sub(" ", markdown)
    code += [match[2] for match in CODE_SPAN.finditer(prose)]
    prose = html.unescape(NOT_SHOWN.sub(" ", CODE_SPAN.sub(" ", prose)))
    return words("\n".join([prose, *code]))


def score(markdown: str, truth: str) -> tuple[float, float, float]:
    """Precision, recall and F1 over bags of words."""
    found, wanted = Counter(shown_words(markdown)), Counter(words(truth))
    shared = (found & wanted).total()
    if not shared:
        return 0.0, 0.0, 0.0
    return shared / found.total(), shared / wanted.total(), 2 * shared / (found.total() + wanted.total())
