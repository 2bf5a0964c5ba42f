"""Measures main-content extraction on a folder of labelled pages: word F1, code blocks and time."""

import argparse
import resource
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import listings
from pages import Page, ask, folds, load
from scoring import score
from train import label, train, without_words

FOLDS = 5


def convert(pages: Sequence[Page], model: str | None) -> dict[str, str]:
    return {page.id: answer["text"] for page, answer in zip(pages, ask("main", pages, model), strict=True)}


def cpu_seconds(command: str, pages: Sequence[Page]) -> float:
    """The worker's user and system time for all the pages, in the quickest of three runs."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once() -> float:
        before = used()
        ask(command, pages)
        return used() - before

    return min(once() for _ in range(3))


def print_row(name: str, pages: Sequence[Page], outputs: dict[str, str]) -> None:
    scores = [score(outputs[page.id], page.truth) for page in pages]
    means = " | ".join(f"{fmean(column):.3f}" for column in zip(*scores, strict=True))
    print(f"| {name} | {len(pages)} | {means} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds truth.json and pages/<id>.html.gz")
    parser.add_argument(
        "--cross-validate",
        action="store_true",
        help="read each page with a model trained without its site; needed for pages the built-in model has seen",
    )
    parser.add_argument("--output", type=Path, help="a folder for each page's Markdown, as <id>.md")
    arguments = parser.parse_args()
    pages = load(arguments.folder)

    outputs: dict[str, str] = {}
    unknown_language: dict[str, str] = {}
    if arguments.cross_validate:
        labelled = label(pages)
        for taught, held_out in folds(pages, FOLDS):
            model = train(taught, labelled)
            outputs |= convert(held_out, model)
            unknown_language |= convert(held_out, without_words(model))
    else:
        outputs = convert(pages, None)

    print("| Type | Pages | Precision | Recall | F1 |\n|---|---|---|---|---|")
    for kind in sorted({page.kind for page in pages}):
        print_row(kind, [page for page in pages if page.kind == kind], outputs)
    print_row("all", pages, outputs)
    if unknown_language:
        print_row("all, without the word vocabulary", pages, unknown_language)

    documentation = [page for page in pages if page.kind == "documentation"]
    intact = [result for page in documentation for result in listings.check(page.html, outputs[page.id])]
    print(f"\nCode blocks fenced and intact: {sum(intact)} of {len(intact)}")
    idle = cpu_seconds("idle", pages)
    for task, command in (
        ("main content", "main"),
        ("the whole page", "whole"),
        ("the shell check", "shell"),
    ):
        print(f"CPU for {task}: {1000 * (cpu_seconds(command, pages) - idle) / len(pages):.2f} ms a page")

    if arguments.output:
        arguments.output.mkdir(parents=True, exist_ok=True)
        for page_id, markdown in outputs.items():
            (arguments.output / f"{page_id}.md").write_text(markdown, encoding="utf-8")


if __name__ == "__main__":
    main()
