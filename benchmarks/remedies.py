"""Each carrier beside what people do today, drawn into docs/pictures/remedies.png.

python benchmarks/remedies.py [NAME]... [--keep DIR]

The photos are those of carriers.py, and the audit attacks their embeddings.
"""

from collections.abc import Iterator
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from ordinary import Album, Owner, album_for, parser_of
from timing import print_header, print_row

import briarpatch
from briarpatch.audit.baselines import FACE_FILTERS, grey_disc, with_hidden_faces
from briarpatch.audit.comparison import BASELINES
from briarpatch.audit.findings import Remedy
from briarpatch.patch import Patch
from briarpatch.photos import Photo
from briarpatch.protecting.faces import find_faces
from briarpatch.protecting.protector import Protector
from briarpatch.report.charts import THEME
from briarpatch.report.remedies import LOOKS, mark_remedy

PICTURE = Path(__file__).parents[1] / "docs/pictures/remedies.png"
TASK = "age_40_plus"


def write(photo: Photo, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(photo.encode("jpeg"))


def hide_faces(album: Album) -> dict[str, Path]:
    folders = {key: album.folder.with_name(key) for key in FACE_FILTERS}
    for path in album.paths():
        if not all((folder / path.name).exists() for folder in folders.values()):
            photo = Photo.open(path)
            for key, copy in with_hidden_faces(photo, find_faces(photo)).items():
                write(copy, folders[key] / path.name)
    return folders


def paint_grey(patch: Patch, album: Album, protected: Path) -> Path:
    protector, folder = Protector(patch), protected.with_name(f"{patch.name}-grey")
    for path in album.paths():
        placement = protector.find(Photo.open(protected / path.name)).placement
        (photo := Photo.open(path)).paint(grey_disc(patch), placement)
        write(photo, folder / path.name)
    return folder


def remedies(patch: Patch, album: Album) -> Iterator[tuple[str, str, Remedy]]:
    owner, protected = Owner(patch.name, album), album.wearing([patch.name])
    folders = hide_faces(album) | {"grey": paint_grey(patch, album, protected)}
    clean = owner.embed()
    for key, folder in (folders | {"patched": protected}).items():
        audit = briarpatch.audit_patch(
            album.table, sensitive="gender", tasks=TASK, embeddings=(clean, owner.embed(folder))
        )
        found = audit.findings.comparison.remedies
        yield key, BASELINES[key][0] if key in BASELINES else "Our disc", found["patched"]
    yield from ((key, found[key].title, found[key]) for key in ("erased", "clean"))


def main() -> None:
    args = parser_of(__doc__, count=200).parse_args()
    with album_for(args) as album, matplotlib.rc_context(THEME):
        figure = Figure((3.2 * len(args.names), 3.6), layout="constrained")
        (panels,) = figure.subplots(1, len(args.names), sharex=True, sharey=True, squeeze=False)
        for axes, patch in zip(panels, map(Patch.load, args.names), strict=True):
            print_header(patch.name, "Gender, AUC", "Task, AP")
            for key, title, remedy in remedies(patch, album):
                auc, precision = remedy.auc, remedy.tasks[TASK]
                print_row(title, f"{auc.value:.3f}", f"{precision.value:.3f}")
                mark_remedy(axes, LOOKS[key], title, vars(auc), vars(precision))
            axes.axvline(0.5, ls="--", lw=1, color="grey")
            axes.set(title=patch.card.model_name, xlabel="Gender, AUC (0.5 is chance)")
        panels[0].set_ylabel("The task, AP")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
        figure.savefig(PICTURE, dpi=110)


if __name__ == "__main__":
    main()
