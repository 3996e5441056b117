"""`briarpatch demo`."""

import argparse
import signal
import time
from contextlib import suppress

from briarpatch.cli.flags import Commands, add_flags, options_from
from briarpatch.cli.outcome import DONE
from briarpatch.options import Options, option

STOP_SIGNALS = {"SIGINT", "SIGTERM", "SIGHUP"}


class DemoOptions(Options):
    patch: tuple[str, ...] = option(
        (), "a patch to start with, shipped or your own; may repeat", metavar="NAME"
    )
    port: int | None = option(
        None, "the port on 127.0.0.1 (default: the first free one from 7860)", low=1, high=65535
    )


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "demo",
        help="try a patch in the browser",
        description="Serve a page for trying patches on photos, to this machine only. "
        "Ctrl-C stops it and deletes every photo that it was given.",
    )
    add_flags(parser, DemoOptions)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.demo.server import serving

    options = options_from(args, DemoOptions)
    # Photos must also be deleted after `kill`, and when the terminal is closed.
    for stop in signal.Signals:
        if stop.name in STOP_SIGNALS:
            signal.signal(stop, signal.default_int_handler)
    with serving(options.patch, options.port) as url, suppress(KeyboardInterrupt):
        print(f"The demo is at {url} until you press Ctrl-C.", flush=True)
        while True:
            time.sleep(60)
    return DONE
