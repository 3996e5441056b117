"""What a vendor of the whole embedding reads from the files that `protect` writes for test.csv.

The figures are those of the independent scorer's own functions. It is imported instead of run, so
that the clean photos are embedded once for all the draws.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from shared import load_scorer
from timing import print_header, print_row
from trial import Trial

from briarpatch.patch import Patch

FIGURES = ("own_head_auc", "linear_auc", "nonlinear_auc", "race_auc", "own_head_ap", "retrained_ap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--patch", default="carrier")
    parser.add_argument("--draws", type=int, default=3)
    args = parser.parse_args()
    scorer, encoder = load_scorer("score_embedding"), Patch.load(args.patch).card.encoder

    with TemporaryDirectory() as folder:
        trial = Trial.of_test_photos(Path(folder))
        clean = scorer.embed(trial.photos, encoder)

        def report(title: str, embeddings: np.ndarray) -> list[float]:
            figures = scorer.measure(clean, embeddings, trial.table)
            print_row(title, *(f"{figures[name]:.3f}" for name in FIGURES))
            return [figures[name] for name in FIGURES]

        print_header(encoder, *FIGURES)
        report("Clean", clean)
        erased = scorer.owner_erasure_ap(clean, trial.table)
        print_row("Erased by the owner", "", "", "", "", f"{erased:.3f}", "")
        draws = [
            report(f"Draw {seed}", scorer.embed(trial.protect(args.patch, seed), encoder))
            for seed in range(args.draws)
        ]
        print_row("The mean", *(f"{figure:.3f}" for figure in np.mean(draws, 0)))


if __name__ == "__main__":
    main()
