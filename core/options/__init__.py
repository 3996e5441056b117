"""Declare an option once, for a public function and its command.

A subclass of `Options` has a field for each. `takes_options` makes the fields a function's
keywords, and `cli.flags.add_flags` makes them a command's flags. `--help` imports the subclass,
so its module must import nothing heavy.
"""

from briarpatch.options.declaring import REQUIRED, Options, option
from briarpatch.options.functions import takes_options

__all__ = ["REQUIRED", "Options", "option", "takes_options"]
