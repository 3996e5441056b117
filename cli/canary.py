"""`briarpatch canary`, and its subcommands."""

from briarpatch.cli import canary_patch, canary_plant, canary_score, canary_table
from briarpatch.cli.flags import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "canary",
        help="test whether a synthesizer or a patch leaks its training data",
        description="Plant secrets in training data, and see whether they come back.",
    )
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for subcommand in (canary_table, canary_plant, canary_score, canary_patch):
        subcommand.register(subcommands)
