"""Trains the main-content model on a folder of labelled pages and writes it into the page crate."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from labels import shares_in_truth
from pages import ROOT, Floats, Page, ask, bucket, features, folds, load
from scoring import words

MODEL_PATH = ROOT / "crates/page/src/content/model.txt"
HEADER = "# Written by scripts/extraction/train.py. docs/reading.md credits the pages it was trained on.\n"
INNER_FOLDS = 10
# One page in this many is shown without the word vocabulary, as a page in another language would be.
UNKNOWN_LANGUAGE_EVERY = 4
TREES = 260
BOOSTING = {
    "objective": "cross_entropy",
    "learning_rate": 0.07,
    "extra_trees": True,
    "max_depth": 6,
    "num_leaves": 40,
    "max_bin": 31,
    "feature_fraction": 0.25,
    "min_sum_hessian_in_leaf": 20,
    "lambda_l2": 100,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "seed": 1,
    "verbose": -1,
}


@dataclass(frozen=True)
class Labelled:
    """A page's blocks: how much of each is main content, how much it matters, and its vocabulary."""

    shares: Floats
    weights: Floats
    # For each vocabulary and word: the weight of the blocks that have it, and of their main content.
    tallies: dict[str, dict[str, list[float]]]


def label(pages: Sequence[Page]) -> dict[str, Labelled]:
    labelled = {}
    for page, samples in zip(pages, ask("samples", pages), strict=True):
        shares = shares_in_truth([sample["text"] for sample in samples], page.truth)
        sizes = np.array([len(words(sample["text"])) for sample in samples], np.float32)
        # Pages weigh the same, shared among their blocks by size, except that one whose label is largely
        # missing from its visible text says little.
        wanted = len(words(page.truth))
        found = float(sizes @ shares) / max(wanted, 1)
        weights = (sizes + 1) / (wanted + 150 + sizes)
        weights *= min(found, 1.0) ** 2 * 700 / max(weights.sum(), 1e-6)
        tallies: dict[str, dict[str, list[float]]] = {"name": {}, "word": {}}
        for sample, share, size in zip(samples, shares, sizes.tolist(), strict=True):
            for kind, tokens, weight in (
                ("name", sample["names"], size),
                ("word", sample["words"], 1 / (size + 2)),
            ):
                for token in set(tokens) if found > 0.5 else ():
                    tally = tallies[kind].setdefault(token, [0.0, 0.0])
                    tally[0] += weight
                    tally[1] += weight * share
        labelled[page.id] = Labelled(np.array(shares, np.float32), weights.astype(np.float32), tallies)
    return labelled


def vocabulary(kind: str, pages: Sequence[Page], labelled: dict[str, Labelled]) -> str:
    """Each word's share of main content above the usual, with one vote a site, shrunk where votes are few."""
    by_site: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for page in pages:
        for token, (weight, content) in labelled[page.id].tallies[kind].items():
            if weight:
                by_site[token][page.site].append(content / weight)
    votes = {
        token: [sum(s) / len(s) for s in sites.values()]
        for token, sites in by_site.items()
        if len(sites) >= 5
    }
    usual = sum(map(sum, votes.values())) / sum(map(len, votes.values()))
    values = {
        token: (sum(shares) - usual * len(shares)) / (len(shares) + 10) for token, shares in votes.items()
    }
    return "".join(
        f"{kind} {token} {value:.2f}\n" for token, value in sorted(values.items()) if abs(value) >= 0.07
    )


def without_words(model: str) -> str:
    """The model as it works on a language whose words it does not know. Digits are still known."""
    lines = model.splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith("word ") or line.startswith("word 0 "))


def forest(pages: Sequence[Page], rows: dict[str, Floats], labelled: dict[str, Labelled]) -> str:
    pages = [page for page in pages if len(rows[page.id])]
    weights = np.concatenate([labelled[page.id].weights for page in pages])
    # Light blocks are many and alike, so a sample of them stands for all.
    chance = np.minimum(weights / weights.mean(), 1)
    drawn = np.random.default_rng(1).random(len(chance)) < chance
    data = lightgbm.Dataset(
        np.concatenate([rows[page.id] for page in pages])[drawn],
        np.concatenate([labelled[page.id].shares for page in pages])[drawn],
        weight=weights[drawn] / chance[drawn],
    )
    dump = lightgbm.train(BOOSTING, data, TREES).dump_model()
    return "".join(f"tree {preorder(tree['tree_structure'])}\n" for tree in dump["tree_info"])


def preorder(node: dict[str, Any]) -> str:
    if "leaf_value" in node:
        return f"{node['leaf_value']:.4f}"
    split = f"{node['split_feature']}>{node['threshold']:.5g}"
    return f"{split} {preorder(node['left_child'])} {preorder(node['right_child'])}"


def train(pages: Sequence[Page], labelled: dict[str, Labelled]) -> str:
    def vocabularies(taught: Sequence[Page]) -> str:
        return vocabulary("name", taught, labelled) + vocabulary("word", taught, labelled)

    # The forest sees each page through vocabularies that have not seen its site, as it will see new pages.
    rows: dict[str, Floats] = {}
    for taught, held_out in folds(pages, INNER_FOLDS):
        model = vocabularies(taught)
        rows |= features(
            [p for p in held_out if bucket(p.id, UNKNOWN_LANGUAGE_EVERY) == 0], without_words(model)
        )
        rows |= features([p for p in held_out if p.id not in rows], model)
    return HEADER + vocabularies(pages) + forest(pages, rows, labelled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds truth.json and pages/<id>.html.gz")
    pages = load(parser.parse_args().folder)
    MODEL_PATH.write_text(train(pages, label(pages)), encoding="utf-8")


if __name__ == "__main__":
    main()
