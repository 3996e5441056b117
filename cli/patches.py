"""`briarpatch patches`."""

import argparse
import json
from dataclasses import replace
from typing import TYPE_CHECKING

from briarpatch.cli.flags import Commands
from briarpatch.cli.outcome import DONE

if TYPE_CHECKING:
    from briarpatch.patch.description import Description


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "patches",
        help="list the shipped patches, or describe a patch file",
        description="Say what a patch is for, and what it was measured to do.",
    )
    parser.add_argument("patch", metavar="FILE", nargs="?", help="a file, hf:ORG/NAME or a name")
    parser.add_argument("--json", action="store_true", help="print a line of JSON for each patch")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.patch import SHIPPED
    from briarpatch.patch.description import describe_patch

    descriptions = [describe_patch(source) for source in ([args.patch] if args.patch else SHIPPED)]
    if args.json:
        print(*(json.dumps(each.to_dict()) for each in descriptions), sep="\n")
    else:
        print(*map(_as_text, descriptions), sep="\n\n")
        print(
            "\nAn AUC of 0.50 is chance. Only one attacker is shown: `briarpatch audit` tries more."
        )
    return DONE


def _as_text(patch: "Description") -> str:
    from briarpatch.patch import Patch
    from briarpatch.patch.card import auc_keys
    from briarpatch.training.doubts import doubts

    figures = patch.validation

    def change(key: str, words: str) -> str:
        clean, patched = (figures.get(f"{state}_{key}") for state in ("clean", "patched"))
        if clean is None or patched is None:
            return "not measured"
        return f"{words} {clean:.2f} without the disc, {patched:.2f} with it"

    download = patch.download_bytes
    megabytes = f" ({download / 1e6:.0f} MB)" if download else ""
    rows = [
        ("Model", f"{patch.model} ({patch.encoder})"),
        ("Vendor gets", f"its {patch.exposure}"),
        *(
            ("Hides", f"{name}: {change(key, 'a retrained linear vendor has AUC')}")
            for name, key in auc_keys(patch.sensitive).items()
        ),
        *(("Keeps", f"{t}: {change(f'ap:{t}', 'average precision is')}") for t in patch.tasks),
        ("Measured on", patch.measured_on),
        *(
            ("Warning", doubt)
            for doubt in doubts(replace(Patch.load(patch.name).card, validation=figures))
        ),
        ("Disc", f"{patch.area:.1%} of what the encoder sees"),
        *([("Meant for", f"{patch.only} only")] if patch.only else []),
        ("Size", f"{patch.file_bytes / 1e6:.1f} MB"),
        ("Downloads", "nothing" if download == 0 else f"{patch.reader}{megabytes}, once"),
        ("SHA-256", patch.sha256),
    ]
    heading = patch.name if patch.name == patch.method else f"{patch.name} ({patch.method})"
    return "\n".join([heading, *(f"  {title:13}{text}" for title, text in rows)])
