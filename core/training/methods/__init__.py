"""The patch methods. A new one takes a module that defines `METHOD`, and a line here."""

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from briarpatch.arguments import refusal
from briarpatch.errors import BriarPatchError

if TYPE_CHECKING:
    from briarpatch.training.methods.method import Method
    from briarpatch.training.options import MethodOptions

METHODS = {
    "adaptive": "a disc made for each photo, which cancels what a few scores tell",
    "universal": "one disc for all photos, as in the paper",
    "carrier": "a disc that takes over a transformer's embedding, and carries only the tasks",
}
DEFAULT_METHOD = "adaptive"


def find_method(source: "str | Method") -> "Method":
    """Imported late, since a method needs PyTorch and the list of them must not."""
    from briarpatch.encoders.importing import import_named
    from briarpatch.training.methods.method import Method

    found: Any = source
    if isinstance(source, str) and source in METHODS:
        found = import_module(f"{__name__}.{source}").METHOD
    elif isinstance(source, str) and ":" in source:
        found = import_named("Method", source)
    if isinstance(found, type) and issubclass(found, Method):
        try:
            found = found()
        except TypeError as error:
            raise BriarPatchError(f"Method {source} cannot be made: {error}") from error
    if not isinstance(found, Method):
        raise refusal("method", f"{', '.join(METHODS)}, module:NAME or a Method", source)
    return found


def chosen_method(options: "MethodOptions") -> "Method":
    from briarpatch.training.options import Settings

    return settings_for(options.method, **{key: vars(options).get(key) for key in vars(Settings())})


def settings_for(source: "str | Method", **choices: Any) -> "Method":
    """The method, with every choice that is not None in place of its own setting."""
    method = find_method(source)
    given = {name: value for name, value in choices.items() if value is not None}
    if foreign := sorted(given.keys() - method.settings.keys()):
        takers = [name for name in METHODS if foreign[0] in find_method(name).settings]
        raise BriarPatchError(
            f"`{foreign[0]}=...` goes with " + " or ".join(f'`method="{name}"`' for name in takers)
        )
    return replace(method, **given)
