"""A plugin: a plain function, with what its signature asks for."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from mrfbench.errors import Error, spelled_as_known, unknown_name
from mrfbench.registry.options import REQUIRED, Option

Kind = Literal["family", "sampler", "learner"]
Function = TypeVar("Function", bound=Callable[..., Any])

FREE_HINTS = ("rng", "order", "counts")
DEFAULT_HINTS = ("width", "min_weight", "magnitudes")
REVEALABLE_HINTS = (*DEFAULT_HINTS, "graph", "known_terms")
HINTS = (*FREE_HINTS, *REVEALABLE_HINTS)

INPUTS: dict[Kind, tuple[str, ...]] = {
    "family": ("rng", "n", "beta"),
    "sampler": ("model", "count", "rng"),
    "learner": HINTS,
}
_RESERVED = ("seed", "use", "tune", "reveal", "sampler", "samples")


def precheck(check: Callable[..., object]) -> Callable[[Function], Function]:
    """Attach a quick check that refuses a job before any work, or any trial, begins.

    `check` asks by name for any of `n`, `count` (the number of samples), the plugin's options,
    and a sampler's `model` or a learner's hints. It raises `TooLarge`, `NotApplicable` or `Error`.
    """

    def attach(function: Function) -> Function:
        vars(function)["mrfbench_precheck"] = check
        return function

    return attach


def reads_only_if(hint: str, option: str) -> Callable[[Function], Function]:
    """Withhold an optional hint unless `option` is true, so that tables do not list it as used."""

    def attach(function: Function) -> Function:
        vars(function).setdefault("mrfbench_conditions", {})[hint] = option
        return function

    return attach


@dataclass(frozen=True)
class Plugin:
    kind: Kind
    name: str
    function: Callable[..., Any]
    origin: str
    inputs: Mapping[str, Any]
    """Positional parameters with their defaults. For a learner, those after `samples`."""
    options: Mapping[str, Option]

    @classmethod
    def inspect(cls, kind: Kind, name: str, function: Callable[..., Any], origin: str) -> "Plugin":
        """Read a function's signature, and refuse one that the harness could not call."""
        label = f"The {kind} '{name}'"
        if not callable(function):
            raise Error(f"{label} must be a function, not {type(function).__name__}.")
        signature = inspect.signature(function)
        with suppress(Exception):  # Annotations may name types imported only for type checkers.
            signature = inspect.signature(function, eval_str=True)
        parameters = signature.parameters.values()
        positional = [p for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD]
        if kind == "learner":
            if not positional:
                raise Error(f"{label} must take the samples as its first parameter.")
            positional = positional[1:]
        for parameter in positional:
            if parameter.name not in INPUTS[kind]:
                raise Error(
                    f"{label} has a parameter that mrfbench cannot fill. "
                    f"{unknown_name('positional parameter', parameter.name, INPUTS[kind])} "
                    f"To make it an option, put it after a *: (..., *, {parameter.name}=...)."
                )
        options = {
            p.name: Option(p.name, p.default, p.annotation)
            for p in parameters
            if p.kind is p.KEYWORD_ONLY
        }
        for option in options:
            if option in INPUTS[kind]:
                raise Error(f"{label} has an option named '{option}'. Put it before the *.")
            if option in _RESERVED:
                raise Error(f"{label} has an option with the reserved name '{option}'. Rename it.")
        return cls(kind, name, function, origin, {p.name: p.default for p in positional}, options)

    @property
    def summary(self) -> str:
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @property
    def needed_hints(self) -> list[str]:
        """The hints that a learner cannot do without, and that a problem may withhold."""
        required = (name for name, default in self.inputs.items() if default is REQUIRED)
        return [name for name in required if name in REVEALABLE_HINTS]

    def configure(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Check users' options, and fill in the defaults."""
        owner = f"the {self.kind} '{self.name}'"
        given = {spelled_as_known(name, self.options): value for name, value in given.items()}
        for name in given:
            if name not in self.options:
                raise unknown_name(f"option of {owner}:", name, self.options)
        values = {}
        for name, option in self.options.items():
            if name in given:
                values[name] = option.convert(given[name], owner)
            elif option.default is REQUIRED:
                raise Error(f"Set the option '{name}': {owner} has no default for it.")
            else:
                values[name] = option.default
        return values

    def check(self, facts: Mapping[str, Any]) -> None:
        """Run the plugin's `precheck`, if it has one, on those of `facts` that it asks for."""
        if check := getattr(self.function, "mrfbench_precheck", None):
            wanted = inspect.signature(check).parameters
            check(**{name: facts[name] for name in wanted if name in facts})

    def inputs_read(self, options: Mapping[str, Any]) -> list[str]:
        conditions = getattr(self.function, "mrfbench_conditions", {})
        return [name for name in self.inputs if name not in conditions or options[conditions[name]]]

    def call(self, *leading: Any, inputs: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
        """Call the function with the inputs that it asks for."""
        given = {name: inputs[name] for name in self.inputs_read(options) if name in inputs}
        arguments = [given.get(name, default) for name, default in self.inputs.items()]
        return self.function(*leading, *arguments, **options)
