"""Tables 1, 2a and 2b, the rank, and quality against k, all on frozen DINOv2-S features.

"Printed" is the paper's figure for ResNet-18 on all of COCO 2014.
"""

import argparse
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from benchmarks.codir_paper import retrieval
from benchmarks.codir_paper.common import stacked_rank, tag_scores
from benchmarks.codir_paper.heads import Bxent, Codir, Data
from benchmarks.printing import show
from codir.method.factors import Factors, compress
from codir.method.paper import Paper
from codir.method.templates import fit_thresholds
from codir_training.options import Options
from codir_training.world import join

Row = list[object]


class Experiments:
    def __init__(self, data: Data, epochs: int, rate: float) -> None:
        self.data = data
        options = partial(Options.of, "paper", epochs=epochs, learning_rate=rate)
        self.bxent = cache(lambda n_l: Bxent(data, n_l, options()))
        self.codir = cache(lambda **changes: Codir(data, options(**changes)))
        self.factors = cache(lambda model, split: _whole(model.matrices(getattr(data, split))))

    def scored(self, model: Bxent | Codir) -> list[float]:
        return tag_scores(model.present(self.data.test), self.data.test.classes)

    def table_1(self) -> Iterator[Row]:
        large = {"environments": 1000, "context_labels": 1000, "most_labels": 100}
        yield ["BXENT (single)", *self.scored(self.bxent(0)), 0.566]
        yield ["CoDiR (class)", *self.scored(self.codir(context_from="classes")), 0.601]
        yield ["BXENT (joint), n_l 300", *self.scored(self.bxent(300)), 0.611]
        yield ["BXENT (joint), n_l 1000", *self.scored(self.bxent(1000)), 0.614]
        yield ["CoDiR (capt), n_e 300, R 40", *self.scored(self.codir()), 0.629]
        yield ["CoDiR (capt), n_e and n_l 1000, R 100", *self.scored(self.codir(**large)), 0.638]
        yield ["CoDiR (capt), n_e 300, rho 1e-6", *self.scored(self.codir(rho=1e-6)), 0.629]

    def sizes(self) -> Iterator[Row]:
        for n_e, most in (3, 40), (10, 40), (30, 40), (100, 40), (30, 1), (30, 10), (30, 300):
            yield [n_e, most, self.scored(self.codir(environments=n_e, most_labels=most))[0]]

    def table_2a(self) -> Iterator[Row]:
        data, paper = self.data, self.codir().paper
        factors = self.factors(self.codir(), "test")
        five = _truncated(factors, 5)
        matched = retrieval.correlation_matching(data.train)
        for name, search, printed in [
            ("SEM (single)", retrieval.semantic(self.bxent(0).outputs(data.test)), ".64, .53, 93"),
            ("SEM (joint)", retrieval.semantic(self.bxent(300).outputs(data.test)), ".71, .29, 97"),
            ("CNN", retrieval.by_class_means(data, lambda x: x.features), ".71, .37, 92"),
            ("CM", retrieval.by_class_means(data, matched), ".72, .19, 100"),
            ("CoDiR", retrieval.codir(paper, factors), ".70, .30, 97"),
            ("C-CoDiR(5)", retrieval.codir(paper, five), ".70, .30, 97"),
            ("C-CoDiR(5), edit as printed", retrieval.codir(paper, five, True), ".70, .30, 97"),
        ]:
            yield [name, *retrieval.judge(data, search), printed]

    def table_2b(self) -> Iterator[Row]:
        test = self.data.test
        for n_l, kind, context, printed in [
            (0, "single", {"context_from": "classes"}, (0.0, 0.10, 0.06)),
            (300, "joint", {}, (0.0, 0.08, 0.10)),
        ]:
            model, name = self.codir(**context), "class" if context else "capt"
            five = np.array([compress(d, 5).matrix() for d in model.matrices(test)])
            yield [f"SEM ({kind})", _probe(self.bxent(n_l).outputs(test), test.unseen), printed[0]]
            yield [f"CoDiR ({name})", _probe(model.matrices(test), test.unseen), printed[1]]
            yield [f"C-CoDiR(5) ({name})", _probe(five, test.unseen), printed[2]]
        yield ["the frozen features", _probe(test.features, test.unseen), ""]

    def ranks(self) -> Iterator[Row]:
        yield ["trained", stacked_rank(self.codir().matrices(self.data.test)), 499]
        yield ["before training", stacked_rank(self.codir().untrained), ""]

    def against_k(self) -> Iterator[Row]:
        model, data = self.codir(), self.data
        for k in 1, 2, 3, 5, 10, len(model.means):
            known, test = (_truncated(self.factors(model, x), k) for x in ("validation", "test"))
            cosines = np.array([model.paper.cosines(x) for x in known])
            paper = Paper(model.paper.templates, fit_thresholds(cosines, data.validation.classes))
            present = np.array([paper.scores(x) > paper.cut for x in test])
            searched = retrieval.judge(data, retrieval.codir(paper, test))
            yield [k, tag_scores(present, data.test.classes)[0], *searched]


def _whole(matrices: np.ndarray) -> list[Factors]:
    return [compress(d, len(d)) for d in matrices]


def _truncated(factors: list[Factors], k: int) -> list[Factors]:
    return [Factors(x.u[:, :k], x.s[:k], x.v[:k]) for x in factors]


def _probe(representations: np.ndarray, words: np.ndarray, axes: int = 256) -> float:
    """Cross-validated F1 of a logistic regression on the leading axes, averaged over the words."""
    x = representations.reshape(len(words), -1)
    x = x - x.mean(axis=0)
    spread, basis = np.linalg.eigh(x @ x.T)
    x = basis[:, -axes:] * np.sqrt(spread[-axes:].clip(min=0) * len(x) / spread.sum())
    probe = LogisticRegression(class_weight="balanced", max_iter=1000)
    return float(np.mean([cross_val_score(probe, x, y, scoring="f1") for y in words.T]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coco", type=Path)
    parser.add_argument("--photos", type=int, default=5000, help="the most to take of a split")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--learning-rate", type=float, default=3e-3)
    args = parser.parse_args()
    with join() as world:
        data = Data.read(args.coco, args.photos, world)
    run, searched = (
        Experiments(data, args.epochs, args.learning_rate),
        ["NN F1", "M-NN precision", "F1%"],
    )
    print("Photos:", *(len(x.classes) for x in (data.train, data.validation, data.test)))
    show("Table 1", ["method", "F1", "precision", "recall", "printed F1"], run.table_1())
    show("The effect of n_e and R", ["n_e", "R", "F1"], run.sizes())
    show("Table 2a", ["method", *searched, "printed"], run.table_2a())
    show(f"Table 2b: {', '.join(data.unseen_words)}", ["method", "F1", "printed"], run.table_2b())
    show("Rank", ["critics", "rank", "printed"], run.ranks())
    show("Quality against k", ["k", "tag F1", *searched], run.against_k())


if __name__ == "__main__":
    main()
