"""The carriers on photos of ordinary shapes, through the independent scorer's pipelines.

python benchmarks/carriers.py [NAME]... [--together] [--keep DIR]

Race is attacked by the audit, on the embeddings of the stock pipeline.
"""

from pathlib import Path

import numpy as np
from ordinary import CARRIERS, Album, Owner, album_for, parser_of, scorer
from timing import print_header, print_row

import briarpatch

FIGURES = ("lost", "linear_auc", "own_head_ap")


def report(name: str, album: Album, protected: Path, pipelines: list[str]) -> None:
    def print_figures(title: str, rows: np.ndarray) -> None:
        figures = scorer.measure(clean, rows, album.table)
        print_row(title, *(f"{figures[key]:.4f}" for key in FIGURES))

    owner = Owner(name, album)
    print_header(f"{name}, wearing {protected.name}", *FIGURES)
    print_figures("clean", clean := owner.embed())
    for pipeline in pipelines:
        print_figures(pipeline, rows := owner.embed(protected, pipeline))
        if pipeline == "stock":
            audit = briarpatch.audit_patch(
                album.table, sensitive="race", tasks="age_40_plus", embeddings=(clean, rows)
            )
            race = audit.findings.attackers["linear"]
            print_row("stock, race", "", f"{race.clean.value:.3f} → {race.patched.value:.3f}", "")


def main() -> None:
    parser = parser_of(__doc__, count=800)
    parser.add_argument("--together", action="store_true", help="paint all three on each photo")
    parser.add_argument("--pipelines", nargs="+", default=[*scorer.PIPELINES])
    args = parser.parse_args()
    with album_for(args) as album:
        for name in args.names:
            protected = album.wearing(CARRIERS if args.together else [name])
            report(name, album, protected, args.pipelines)


if __name__ == "__main__":
    main()
