"""How discs are chosen and placed, for one photo or many."""

from briarpatch.arguments import MOST_SEED
from briarpatch.disc.boxes import checked_box
from briarpatch.disc.geometry import Box
from briarpatch.options import option
from briarpatch.options.shared import SeveralPatchesOptions

_GROUP = "the disc"


class PlacingOptions(SeveralPatchesOptions):
    seed: int | None = option(
        None, "give the same bytes on every run", metavar="N", high=MOST_SEED, group=_GROUP
    )
    keep_clear: tuple[Box, ...] = option(
        (),
        "never paint on this box, in pixels of the upright photo; may repeat",
        metavar="X,Y,W,H",
        check=checked_box,
        group=_GROUP,
    )
    weak_patch: bool = option(
        False, "use a patch that was measured to hide almost nothing", group=_GROUP
    )


class DiscOptions(PlacingOptions):
    avoid_faces: bool = option(
        True, "keep the disc off faces (the default), or save the time of that", group=_GROUP
    )
    second_disc: bool = option(False, "paint even on a photo whose disc holds", group=_GROUP)
