"""`briarpatch demo`."""

import argparse
import signal
import time
from contextlib import suppress

from briarpatch.cli.options import Commands, add_patch, between

STOP_SIGNALS = {"SIGINT", "SIGTERM", "SIGHUP"}


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "demo",
        help="try a patch in the browser",
        description="Serve a page for trying patches on photos, to this machine only. "
        "Ctrl-C stops it and deletes every photo that it was given.",
    )
    add_patch(parser)
    parser.add_argument(
        "--port",
        metavar="N",
        type=between(int, 1, 65535),
        help="the port on 127.0.0.1 (default: the first free one from 7860)",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from briarpatch.demo.server import serving

    # Photos must also be deleted after `kill`, and when the terminal is closed.
    for stop in signal.Signals:
        if stop.name in STOP_SIGNALS:
            signal.signal(stop, signal.default_int_handler)
    with serving(args.patch, args.port) as url, suppress(KeyboardInterrupt):
        print(f"The demo is at {url} until you press Ctrl-C.", flush=True)
        while True:
            time.sleep(60)
    return 0
