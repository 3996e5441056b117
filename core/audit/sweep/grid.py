"""Which patches a sweep trains."""

from typing import Any

from briarpatch.arguments import checked_number, is_several, refusal
from briarpatch.audit.sweep.options import SweepOptions
from briarpatch.errors import BriarPatchError
from briarpatch.training.methods import find_method, settings_for
from briarpatch.training.methods.method import Method

OF_A_FEW_SCORES = ("adaptive", "universal")
"""They protect the same thing, and so can share one chart."""


def plan_grid(options: SweepOptions) -> list[Method]:
    sources = [options.method] if options.method else OF_A_FEW_SCORES
    methods, lambdas = (
        {each.name: each for each in map(find_method, sources)},
        options.lambdas or {},
    )
    if unswept := lambdas.keys() - methods.keys():
        name = min(map(str, unswept))
        raise BriarPatchError(f'The values of λ for {name} go with `method="{name}"`')
    scattering = [name for name, each in methods.items() if "scatter" in each.settings] or [
        *methods
    ]
    # Seeds come outermost, so that a sweep cut short has every λ of its first repeats.
    return [
        settings_for(
            method,
            lam=lam,
            seed=seed,
            steps=options.steps,
            batch_size=options.batch_size,
            scatter=options.scatter if name in scattering else None,
        )
        for seed in range(options.repeats)
        for name, method in methods.items()
        for lam in _in_order(name, lambdas.get(name, method.sweep_lambdas))
    ]


def _in_order(name: str, values: Any) -> list[float]:
    if not is_several(values) or not len(values):
        raise refusal("lambdas", f"a list of numbers for {name}", values)
    return sorted({checked_number("lambdas", value, float) for value in values})
