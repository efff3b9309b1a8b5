"""Check a suite's tables, and expand their axes into problems and entrants."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any

from mrfbench.errors import Error, TooLarge, spelled_as_known, unknown_name
from mrfbench.fitting import tuning_grid
from mrfbench.generating import DEFAULT_N, inverse_temperature, whole_number
from mrfbench.registry.options import REQUIRED
from mrfbench.registry.plugin import DEFAULT_HINTS, FREE_HINTS, HINTS, REVEALABLE_HINTS
from mrfbench.runner.configuring import Configurer, axis
from mrfbench.runner.suite_file import table
from mrfbench.runner.trials import Configured, Entrant, Limits, Problem, Suite

DEFAULT_GRID = {"beta": [0.5, 1, 2, 3], "samples": [1000, 10_000]}
DEFAULT_LEARNERS = (
    "adaptive",
    "sparsitron",
    "sparsitron-textbook",
    "pseudolikelihood",
    "mean-field",
    "zero",
)
MAX_TRIALS = 5_000_000


def build_suite(tables: Mapping[str, Any], base: Path) -> Suite:
    """`tables` comes from `read_suite`. Files are found relative to `base`."""
    if not tables["problems"]:
        raise Error("The suite has no `problems`. Add a table such as [problems.sk].")
    seed = whole_number("seed", _number(tables.get("seed", 0)), least=0)
    replicates = whole_number("replicates", _number(tables.get("replicates", 10)))
    timeout = _positive("timeout", tables.get("timeout", 60))
    limits = Limits(
        timeout,
        _positive("setup_timeout", tables.get("setup_timeout", max(900, timeout))),
        _positive("memory_mb", tables["memory_mb"]) if "memory_mb" in tables else None,
    )
    if not isinstance(compress := tables.get("compress", False), bool):
        raise Error(f"compress must be true or false, not {compress!r}.")
    problems: dict[str, Problem] = {}
    for name, entry in tables["problems"].items():
        with _inside(f"[problems.{name}]{' with [grid]' if tables['grid'] else ''}"):
            for problem in _problems(name, DEFAULT_GRID | tables["grid"] | entry, seed, base):
                problems[problem.key] = problem
    entrants: dict[str, Entrant] = {}
    for name, entry in (tables["learners"] or {name: {} for name in DEFAULT_LEARNERS}).items():
        with _inside(f"[learners.{name}]"):
            for entrant in _entrants(name, dict(entry), base):
                if entrants.setdefault(entrant.name, entrant).version != entrant.version:
                    raise Error(f"Two learners are named '{entrant.name}'. Rename one.")
    suite = Suite(seed, replicates, limits, compress, [*problems.values()], [*entrants.values()])
    if suite.size > MAX_TRIALS:
        raise TooLarge(
            f"The suite has {suite.size:,} trials, past the limit of {MAX_TRIALS:,}. "
            "Lower `replicates`, or split it."
        )
    return suite


@contextmanager
def _inside(where: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise type(error)(f"In {where}: {error}") from error.__cause__


def _number(value: Any) -> Any:
    """Read a number that was typed in quotes."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value)
    return value


def _positive(name: str, value: Any) -> float:
    number = _number(value)
    if isinstance(number, bool) or not isinstance(number, int | float) or not 0 < number < math.inf:
        raise Error(f"{name} must be a finite number above 0, not {value!r}.")
    return float(number)


def _problems(name: str, entry: dict[str, Any], seed: int, base: Path) -> Iterator[Problem]:
    family = Configurer.of("family", entry.pop("use", name), base)
    sizes = axis("n", entry.pop("n", None))
    betas = [inverse_temperature(_number(beta)) for beta in axis("beta", entry.pop("beta"))]
    counts = {whole_number("samples", _number(c)) for c in axis("samples", entry.pop("samples"))}
    reveal = _revealed(entry.pop("reveal", DEFAULT_HINTS))
    samplers = [
        configured
        for sampler in axis("sampler", entry.pop("sampler", "auto"))
        for configured in _samplers(sampler, base)
    ]
    for key in entry:
        if spelled_as_known(key, family.plugin.options) not in family.plugin.options:
            known = [*family.plugin.options, "use", "n", "beta", "samples", "reveal", "sampler"]
            raise unknown_name(f"key for the family '{family.plugin.name}':", key, known)
    variants = [family.configure(point) for point in family.points(entry)]
    for variant, n, beta, sampler in product(variants, sizes, betas, samplers):
        reads_a_file = any(isinstance(value, Path) for value in variant.options.values())
        if n is not None:
            n = whole_number("n", _number(n))
        elif not reads_a_file or family.plugin.inputs.get("n") is REQUIRED:
            n = DEFAULT_N if "n" in family.plugin.inputs else None
        yield Problem(name, seed, n, beta, tuple(sorted(counts)), reveal, variant, sampler)


def _revealed(value: Any) -> tuple[str, ...]:
    listed = value if isinstance(value, list | tuple) else [value]
    names = [spelled_as_known(str(name), HINTS) for name in listed]
    for name in names:
        if name not in FREE_HINTS and name not in REVEALABLE_HINTS:
            raise unknown_name("hint in `reveal`:", name, REVEALABLE_HINTS)
    return tuple(name for name in REVEALABLE_HINTS if name in names)


def _samplers(entry: Any, base: Path) -> list[Configured]:
    options = table(entry, "sampler", ["use"]) if isinstance(entry, Mapping) else {"use": entry}
    sampler = Configurer.of("sampler", options.pop("use", "auto"), base)
    return [sampler.configure(point) for point in sampler.points(options)]


def _entrants(name: str, entry: dict[str, Any], base: Path) -> Iterator[Entrant]:
    use = entry.pop("use", name)
    learner = Configurer.of("learner", use, base)
    if use == name and learner.package.path is None:
        name = learner.plugin.name
    tune = entry.pop("tune", {})
    points = learner.points(entry)
    tuning_grid(learner.plugin, points[0], tune)
    tune = {spelled_as_known(key, learner.plugin.options): list(tune[key]) for key in tune}
    if both := tune.keys() & points[0].keys():
        raise Error(f"The option {min(both)} is both set and tuned. Remove one of the two.")
    listed = [k for k in points[0] if any(point[k] != points[0][k] for point in points)]
    for point in points:
        choices = [dict(zip(tune, values, strict=True)) for values in product(*tune.values())]
        candidates = tuple(learner.configure(point | choice) for choice in choices)
        variant = ", ".join(f"{key}={point[key]}" for key in listed)
        tuned = {key: [c.shown[key] for c in candidates] for key in tune}
        tuned = {key: [v for k, v in enumerate(vs) if v not in vs[:k]] for key, vs in tuned.items()}
        yield Entrant(f"{name} ({variant})" if variant else name, candidates, tuned)
