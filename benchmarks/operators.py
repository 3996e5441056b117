"""Times the native operators beside peers: python benchmarks/operators.py [--device cuda]."""

import argparse
import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import overpaint_peers as peers
import torch
from timing import Work, duration, median_seconds, print_header, print_row
from torch import Tensor

from briarpatch import ops
from briarpatch.ops import twins

OVERPAINT = "Overpaint forward + backward"
USUAL = 64, 224, 80  # photos, their side, the disc's diameter
ROUNDS = 31
"""Many, since a busy neighbour slows our short steps more than it does a peer's."""
GROWTH = [USUAL, (640, 224, 80), (64, 388, 80), (64, 708, 80), (64, 708, 253)]


def race(device: str, *rivals: Work) -> tuple[float, ...]:
    if device == "cuda":
        return median_seconds(*rivals, synchronise=torch.cuda.synchronize)
    return median_seconds(*rivals, rounds=ROUNDS)


def report(device: str, work: str, ours: Work, peer: str, theirs: Work) -> None:
    our_time, their_time = race(device, ours, theirs)
    print_row(work, duration(our_time), peer, duration(their_time), f"{their_time / our_time:.2f}×")


def overpaint_rows(device: str) -> None:
    scene = peers.make_scene(*USUAL, device)
    in_place = {"in place": peers.native_in_place}
    every_form = in_place | {"into a buffer": peers.native, "allocating": peers.native_allocating}
    rivals = [  # name, module, painter, allowed disagreement, our forms
        ("kornia", "kornia", peers.kornia, 0.05, every_form),
        ("the PyTorch twin", "torch", peers.twin, 1e-3, in_place),
    ]
    if device == "cpu":
        rivals.append(("Adversarial Robustness Toolbox", "art", peers.art, 0.15, in_place))
    for name, module, painter, allowed, forms in rivals:
        if find_spec(module) is None:
            print_row(OVERPAINT, "", name, "not installed", "")
            continue
        paint = painter(scene)
        if not (difference := peers.disagreement(scene, paint)) <= allowed:
            sys.exit(f"{name} computes something else: it differs by {difference:.1%}")
        peer, theirs = f"{name} (differs by {difference:.1%})", partial(scene.step, paint)
        for form, ours in forms.items():
            report(device, f"{OVERPAINT}, {form}", partial(scene.step, ours(scene)), peer, theirs)


def floor_rows(device: str) -> None:
    """A painter that leaves its input alone cannot beat one copy of the batch."""
    planar = peers.make_scene(*USUAL, device)
    last = peers.make_scene(*USUAL, device, torch.channels_last)
    copy = partial(torch.empty_like(planar.images).copy_, planar.images)
    for layout, scene in [
        ("", planar),
        (", channels-last", last),
        (", channels-last uint8", replace(last, images=(last.images * 255).byte())),
    ]:
        ours = partial(scene.step, peers.native(scene))
        report(device, f"{OVERPAINT}, into a buffer{layout}", ours, "one float32 copy", copy)
    if device == "cuda":
        # The usual batch takes a GPU less time than Python needs to launch it.
        large = peers.make_scene(1024, *USUAL[1:], device)
        copy = partial(torch.empty_like(large.images).copy_, large.images)
        work = "Overpaint forward, 1,024 photos"
        report(device, work, peers.native(large), "one float32 copy", copy)


def mmd_rows(device: str) -> None:
    generator = torch.Generator().manual_seed(0)
    groups = (torch.arange(128) % 2).to(device)

    def step(
        mmd_loss: Callable[..., tuple[Tensor, Tensor]],
        scores: Tensor,
        clean: Tensor,
        **options: Any,
    ) -> tuple[Tensor, Tensor]:
        loss, _ = mmd_loss(scores, groups, clean, **options)
        return loss, torch.autograd.grad(loss, scores)[0]

    for columns in 3, 512:
        scores, clean = torch.randn(2, 128, columns, generator=generator).to(device)
        scores.requires_grad_()
        for kernel in "linear", "rbf":
            options = {"lam": 0.1, "kernel": kernel, "bandwidth": columns**0.5}
            ours = partial(step, ops.mmd_loss, scores, clean, **options)
            theirs = partial(step, twins.mmd_loss, scores, clean, **options)
            torch.testing.assert_close(ours(), theirs(), rtol=1e-4, atol=1e-7)
            work = f"MMD loss + gradient, {kernel}, 128×{columns}"
            report(device, work, ours, "the PyTorch twin", theirs)


def peak_bytes(device: str) -> int:
    if device == "cuda":
        return torch.cuda.max_memory_allocated()
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def growth_row(count: int, side: int, disc: int, device: str) -> None:
    warm_up = peers.make_scene(2, 16, 8, device)
    warm_up.step(peers.native(warm_up))
    scene = peers.make_scene(count, side, disc, device)
    out = torch.zeros_like(scene.images)
    paint = partial(ops.overpaint, patch=scene.patch, placements=scene.placements, out=out)
    steps = [partial(scene.step, partial(paint, images)) for images in (out, scene.images)]
    before = peak_bytes(device)
    times = map(duration, race(device, *steps))
    megabytes = f"{out.nbytes / 1e6:,.0f} MB", f"{(peak_bytes(device) - before) / 1e6:.1f} MB"
    print_row(count, f"{side} px", f"{disc} px", *times, *megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--growth", action="store_true", help="also vary batch, photo and disc")
    arguments = parser.parse_args()

    print(f"{USUAL[0]} photos of {USUAL[1]} px and a disc of {USUAL[2]} px, unless a row says so.")
    print_header("Work", "BriarPatch", "Peer", "Peer's time", "Speed-up")
    for rows in overpaint_rows, floor_rows, mmd_rows:
        rows(arguments.device)
    if arguments.growth:
        print_header("Photos", "Side", "Disc", "In place", "Into a buffer", "Batch", "Memory added")
        # A process for each row, because peak memory never falls.
        context = multiprocessing.get_context("forkserver")
        with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
            for size in GROWTH:
                pool.submit(growth_row, *size, arguments.device).result()


if __name__ == "__main__":
    main()
