"""Decide whether an output may be written, and under which name, so that nothing is lost."""

from dataclasses import dataclass

from briarpatch.collections.folders import Folder
from briarpatch.collections.outputs import naming
from briarpatch.collections.outputs.origin import Origin
from briarpatch.collections.outputs.slot import Holder, OutputSlot
from briarpatch.collections.protect.listing import Job
from briarpatch.errors import PhotoError

REPLACED = "replaced an earlier output, made from another file (`keep_both=True` keeps both)"
KEPT_BOTH = "renamed, to keep an earlier file of the same name"
RENAMED = "renamed, since another input has the same name"

_REFUSALS = {
    Holder.NAMESAKE: "was made from another photo of the same name",
    Holder.OTHER_VERSION: "was written by a later version of briarpatch",
    Holder.STRANGER: "was not written by briarpatch, or has changed since",
}
_UNVOUCHED = (Holder.STRANGER, Holder.OTHER_VERSION)


@dataclass(frozen=True)
class Destination:
    """The output folder, with the rules for the files that are in it already."""

    folder: Folder
    among_inputs: tuple[str, ...]
    """Names that start with one of these lie under an input folder."""
    overwrite: bool
    keep_both: bool
    started: float
    """When the run began, in seconds since the epoch."""

    def claim(
        self, job: Job, name: str, origin: Origin, *, large: bool = False
    ) -> tuple[OutputSlot, tuple[str, ...]]:
        """The slot to fill, and the notes that filling it calls for. Raises `PhotoError`."""
        if name in job.off_limits:
            raise PhotoError(
                f"its output would replace the input {self.folder.locate(name)}; "
                "choose another output folder"
            )
        notes = (RENAMED,) * naming.is_renamed(job.source.entry.name, name)
        slot = self._look(name, origin, large)
        if self.keep_both and slot.holder in _REFUSALS:
            slot = self._look_beside(name, origin, large)
            notes += (KEPT_BOTH,)
        if slot.holder in _UNVOUCHED and slot.name.startswith(self.among_inputs):
            raise PhotoError(
                f"{slot.location} lies under an input and was not written by briarpatch, so it may "
                "be an original and is never replaced; choose another output folder"
            )
        if slot.holder is Holder.NAMESAKE and self.folder.modified(slot.name) > self.started:
            raise PhotoError(
                f"{slot.location} was made from another photo of the same name, by another run "
                "into this folder since this one began; `keep_both=True` keeps both"
            )
        if slot.holder in _REFUSALS and not self.overwrite:
            raise PhotoError(
                f"{slot.location} {_REFUSALS[slot.holder]}; `overwrite=True` replaces it, "
                "and `keep_both=True` keeps both"
            )
        return slot, notes + (REPLACED,) * (slot.holder is Holder.NAMESAKE)

    def is_done(self, slot: OutputSlot) -> bool:
        return slot.holder is Holder.FINISHED and not self.overwrite

    def _look_beside(self, name: str, origin: Origin, large: bool) -> OutputSlot:
        """A copy that was kept with a record of version 1 stays under the name that it got."""
        slot = self._look(naming.name_beside(name, origin.plain_hash), origin, large)
        if slot.record:
            return slot
        return self._look(naming.name_beside(name, origin.source_hash), origin, large)

    def _look(self, name: str, origin: Origin, large: bool) -> OutputSlot:
        slot = OutputSlot(self.folder, name, origin, large=large)
        try:
            slot.look()
        except PhotoError:
            if not self.overwrite:  # which needs no right to read
                raise
        return slot
