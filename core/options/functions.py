"""Give a public function its options as keywords."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, cleandoc, signature
from typing import Any, TypeVar

from briarpatch.arguments import refusal
from briarpatch.errors import BriarPatchError
from briarpatch.options.declaring import REQUIRED, Option, options_of
from briarpatch.progress import Listener, reporting

Result = TypeVar("Result")

_PROGRESS = Parameter("progress", Parameter.KEYWORD_ONLY, default=None, annotation=Listener | None)


def takes_options(function: Callable[..., Result]) -> Callable[..., Result]:
    """Put a keyword for each field, and `progress`, in place of the parameter `options`."""
    inner = signature(function)
    own = dict(inner.parameters)
    declared = own.pop("options").annotation
    options = options_of(declared)
    outer = inner.replace(parameters=[*own.values(), *map(_keyword, options), _PROGRESS])

    @wraps(function)
    def public(*positional: object, **keywords: object) -> Result:
        try:
            given = dict(outer.bind(*positional, **keywords).arguments)
        except TypeError as error:
            raise BriarPatchError(
                f"{function.__qualname__.removesuffix('.__init__')}: {error}"
            ) from None
        progress = given.pop("progress", None)
        if not (progress is None or callable(progress)):
            raise refusal("progress", "a function", progress)
        chosen = declared(**{name: value for name, value in given.items() if name not in own})
        with reporting(progress):
            return function(options=chosen, **{name: given[name] for name in own if name in given})

    described = [f"{each.name}: {each.declared.help}" for each in options if each.declared.help]
    public.__doc__ = "\n".join([cleandoc(function.__doc__ or ""), "", *described])
    vars(public)["__signature__"] = outer
    return public


def _keyword(option: Option) -> Parameter:
    default: Any = Parameter.empty if option.default is REQUIRED else option.default
    return Parameter(
        option.name, Parameter.KEYWORD_ONLY, default=default, annotation=option.annotation
    )
