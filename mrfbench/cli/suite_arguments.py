"""The arguments of `mrfbench run`, as a suite."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mrfbench.cli.options import parse_settings, parse_value
from mrfbench.errors import Error, spelled_as_known
from mrfbench.registry.files import split_reference
from mrfbench.registry.plugin import Kind
from mrfbench.runner.shipping import pack
from mrfbench.runner.suite import DEFAULT_LEARNERS
from mrfbench.runner.suite_file import read_suite
from mrfbench.seeds import digest

_AXES = ("n", "beta", "samples", "sampler", "reveal")
# 10,000 and 1,500, but not the list 100,300.
_THOUSANDS = re.compile(r"\d,0\d\d\b|^\d,\d{3}$")


def suite_from_arguments(
    target: str, learners: Sequence[str], settings: Sequence[str], **given: Any
) -> tuple[dict[str, Any], Path]:
    """A family's default suite, or a suite file, with what the command line overrides."""
    is_file = target.lower().endswith(".toml") or Path(target).is_file()
    is_file &= not target.endswith(".py")
    tables, base = read_suite(target if is_file else {"problems": {target: {}}})
    given = {key: value for key, value in given.items() if value is not None}
    if _THOUSANDS.search(given.get("samples", "")):
        raise Error(
            f"In --samples {given['samples']}, a comma separates counts. "
            "Write each without a thousands separator, as in 1500,1e4."
        )
    options = {key: parse_value(given.pop(key)) for key in _AXES if key in given}
    options |= parse_settings(settings)
    tables |= given
    if options.get("reveal") in ("none", ""):
        options["reveal"] = []
    known = tables["learners"]
    names = [spelled_as_known(name, known) for name in learners or known or DEFAULT_LEARNERS]
    tables["learners"] = {name: known.get(name, _entry(name, base)) for name in names}
    for name, problem in tables["problems"].items():
        problem |= {key: options[key] for key in _AXES if key in options}
        for key, value in options.items():
            if key not in _AXES:
                _place_option(key, value, name, tables, base)
    return tables, base


def _entry(learner: str, base: Path) -> dict[str, Any]:
    """A file named on the command line is found from here, not from the suite."""
    if base == Path.cwd() or not (in_file := split_reference(learner)):
        return {}
    return {"use": f"{os.path.relpath(in_file[0].resolve(), base.resolve())}:{in_file[1]}"}


def _place_option(key: str, value: Any, name: str, tables: dict[str, Any], base: Path) -> None:
    """Give `--set` to the plugin it names, or else to the first kind that has such an option."""

    def has(kind: Kind, use: Any) -> bool:
        if not isinstance(use, str):
            return False
        options = pack(kind, use, base)[0].options
        return spelled_as_known(option, options) in options

    problem, learners = tables["problems"][name], tables["learners"]
    owner, _, option = key.rpartition(".")
    sampler = problem.get("sampler", tables["grid"].get("sampler", "auto"))
    sampler = dict(sampler) if isinstance(sampler, Mapping) else {"use": sampler}
    if owner in learners:
        learners[owner][option] = value
    elif not owner and has("family", problem.get("use", name)):
        problem[key] = value
    elif owner == "sampler" or (not owner and has("sampler", sampler.get("use", "auto"))):
        problem["sampler"] = sampler | {option: value}
    else:
        takers = [e for n, e in learners.items() if not owner and has("learner", e.get("use", n))]
        for entry in takers or [problem]:
            entry[key] = value


def default_folder(target: str, tables: Mapping[str, Any]) -> Path:
    """One folder for each set of problems, so that the same command finds its results again."""
    stem = re.sub(r"[^\w-]+", "-", Path(target).stem)[:40]
    problems = [tables.get(key) for key in ("seed", "replicates", "grid", "problems")]
    return Path("results") / f"{stem}-{digest(problems)[:6]}"
