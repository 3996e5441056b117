"""What is audited, and how thoroughly. It is light enough for `--help` to import."""

from pathlib import Path
from typing import Any

from briarpatch.arguments import MOST_SEED
from briarpatch.errors import BriarPatchError
from briarpatch.options import REQUIRED, option
from briarpatch.options.shared import LabelOptions, PatchOptions

AVERAGED_COPIES = 5
PLACEMENTS_FOR_SCORES, MOST_PLACEMENTS = 3, 100
COSTLY_SHARE, FEWEST_COSTLY = 1 / 3, 400
FEWEST_PHOTOS = 20

_GIVEN, _MORE, _RUN = "what was protected elsewhere", "further attackers and figures", "the run"
_NEED_PHOTOS = ("patch", "protected", "encoder", "view", "images", "transfer", "show_photos")


class AuditOptions(PatchOptions, LabelOptions):
    sensitive: tuple[str, ...] = option(REQUIRED, "the attribute to attack", metavar="COLUMN")
    output: Path | None = option(
        None, "the folder for the report", flag="-o --out", metavar="DIR", flag_required=True
    )
    avoid_faces: bool = option(True, "keep the disc off faces, as protect does")
    show_photos: bool = option(False, "put example photos, with their names, in the report")

    protected: Path | None = option(
        None,
        "audit the finished copies in this folder, and paint none",
        metavar="DIR",
        group=_GIVEN,
    )
    encoder: str | None = option(
        None, "what reads those copies (default: the patch's encoder)", metavar="SPEC", group=_GIVEN
    )
    embeddings: tuple[Any, ...] | None = option(None)
    """The clean and the protected array, or their .npy files."""

    also: tuple[str, ...] = option(
        (),
        "also attack this attribute, which the patch need not be trained to hide; may repeat",
        metavar="COLUMN",
        group=_MORE,
    )
    by: tuple[str, ...] = option(
        (),
        "also give figures for each value of this column; may repeat",
        metavar="COLUMN",
        group=_MORE,
    )
    person: str | None = option(
        None, "who is in each photo: adds averaging over a person", metavar="COLUMN", group=_MORE
    )
    transfer: str | None = option(
        None, "add another encoder, such as timm:resnet50.a1_in1k", metavar="SPEC", group=_MORE
    )

    placements: int | None = option(
        None,
        f"how often each photo is painted (default: {PLACEMENTS_FOR_SCORES}; for an embedding, 1)",
        low=1,
        high=MOST_PLACEMENTS,
        group=_RUN,
    )
    costly_photos: int | None = option(
        None,
        "how many photos get the edits, the averaged copies, inpainting and the baselines "
        f"(default: all; for an embedding, a third and at least {FEWEST_COSTLY})",
        low=FEWEST_PHOTOS,
        group=_RUN,
    )
    pipeline_photos: int = option(
        200, "how many photos a carrier sends through the owners' pipelines, or 0", group=_RUN
    )
    max_photos: int = option(
        5000, "beyond this many, a sample is audited", low=FEWEST_PHOTOS, group=_RUN
    )
    examples: int = option(4, "how many photos --show-photos shows", high=32, group=_RUN)
    seed: int = option(
        0, "the first copies are what protect writes with this seed", high=MOST_SEED, group=_RUN
    )
    workers: int | None = option(None, "threads (default: one for each core)", low=1, group=_RUN)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.sensitive) > 1:
            raise BriarPatchError(
                "`sensitive=...` must name one column. "
                "An audit takes further attributes as `also=...`."
            )
        if 0 < self.pipeline_photos < FEWEST_PHOTOS:
            raise BriarPatchError(f"`pipeline_photos=...` must be 0, or at least {FEWEST_PHOTOS}")
        if self.embeddings is not None:
            self._refuse_with("embeddings", *_NEED_PHOTOS)
        if self.protected and callable(self.patch):
            self._refuse_with("protected", "patch")
        if self.encoder and not callable(self.patch):
            self._refuse_with("encoder", "patch")
            if not self.protected:
                raise BriarPatchError(
                    "`encoder=...` goes with `protected=...`, since a patch has its own encoder"
                )

    def _refuse_with(self, name: str, *others: str) -> None:
        for other in others:
            if getattr(self, other):
                raise BriarPatchError(f"Give `{name}=...` or `{other}=...`, not both")

    def placements_for(self, embedding: bool) -> int:
        """An embedding comes from a slow encoder, so by default its passes are rationed."""
        return self.placements or (1 if embedding else PLACEMENTS_FOR_SCORES)

    def costly_photos_for(self, embedding: bool, photos: int) -> int:
        share = COSTLY_SHARE if embedding else 1
        return self.costly_photos or max(FEWEST_COSTLY, round(share * photos))
