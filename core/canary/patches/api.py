"""Train a patch with canary photos, and attack its file."""

from briarpatch.canary.patches.membership import examine, flip_coins, without_tails
from briarpatch.canary.patches.options import ProbeOptions
from briarpatch.canary.patches.report import MembershipReport
from briarpatch.options import takes_options
from briarpatch.patch import Patch
from briarpatch.report import prepare_folder
from briarpatch.tables.labels import read_labels
from briarpatch.tables.reading import TableSource
from briarpatch.training.methods import chosen_method
from briarpatch.training.train import train

__all__ = ["MembershipReport", "probe_patch"]

PATCH = "patch.safetensors"


@takes_options
def probe_patch(labels: TableSource, *, options: ProbeOptions) -> MembershipReport:
    """Test whether a patch file tells which photos it was trained on.

    A coin flip, which follows `seed`, leaves each of `canaries` photos in the training or out.
    """
    method, path = chosen_method(options), options.output / PATCH
    first, others = method.order_attributes(options.sensitive)
    photos = read_labels(labels, first, options.tasks, options.images)
    chosen, included = flip_coins(photos, options.canaries, method.seed)
    prepare_folder(options.output)
    train(without_tails(photos, chosen, included), options, method, path, others)
    patch = Patch.load(path)  # the attacker gets only what the file holds
    head_was_fitted = not (options.head or options.logits)
    report = MembershipReport(examine(patch, chosen, included, head_was_fitted=head_was_fitted))
    report.save(options.output)
    return report
