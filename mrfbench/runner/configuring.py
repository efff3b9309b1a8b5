"""A suite's table for one plugin → that plugin at every point of its options' axes."""

import hashlib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from mrfbench.errors import Error, spelled_as_known
from mrfbench.registry import Reference
from mrfbench.registry.plugin import Kind, Plugin
from mrfbench.runner.fingerprints import fingerprint
from mrfbench.runner.shipping import Package, pack
from mrfbench.runner.trials import Configured
from mrfbench.seeds import digest

_objects_seen_here: dict[str, Any] = {}


def axis(name: str, value: Any) -> list[Any]:
    """The values of a key that may hold one value or a list."""
    if not isinstance(value, list | tuple | range | np.ndarray):
        return [value]
    if not len(value):
        raise Error(f"`{name}` is an empty list. Give it at least one value.")
    return list(value)


@dataclass(frozen=True)
class Configurer:
    plugin: Plugin
    package: Package
    base: Path

    @classmethod
    def of(cls, kind: Kind, use: Reference, base: Path) -> "Configurer":
        if not isinstance(use, str) and not callable(use):
            raise Error(f'A {kind} is named by text, such as "mine.py:fit", not by {use!r}.')
        return cls(*pack(kind, use, base), base)

    def points(self, given: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Every combination of the options that are lists, but not typed as sequences."""
        axes = {}
        for key, value in given.items():
            name = spelled_as_known(key, self.plugin.options)
            option = self.plugin.options.get(name)
            if option and option.is_sequence:
                nested = isinstance(value, list) and all(isinstance(v, list) for v in value)
                axes[name] = value if nested and value and option.is_flat_sequence else [value]
            else:
                axes[name] = axis(name, value)
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def configure(self, given: Mapping[str, Any]) -> Configured:
        typed = self.plugin.configure(given)
        shown = {name: _plain(value) for name, value in typed.items()}
        defaults = {name: option.default for name, option in self.plugin.options.items()}
        changed = {k: v for k, v in shown.items() if k in given and v != _plain(defaults[k])}
        contents: list[str] = []
        options = {name: self._with_files(value, contents) for name, value in typed.items()}
        version = digest(self.package.version, shown, contents)
        return Configured(self.package, options, shown, changed, version)

    def _with_files(self, value: Any, contents: list[str]) -> Any:
        """Find the files that an option names, and note their contents: they are inputs too."""
        if isinstance(value, list | tuple) and all(isinstance(word, str) for word in value):
            found = [self._found(Path(word), contents) for word in value]
            return type(value)(str(path or word) for path, word in zip(found, value, strict=True))
        if isinstance(value, Path):
            return self._found(value, contents) or value
        return value

    def _found(self, path: Path, contents: list[str]) -> Path | None:
        try:
            with (self.base / path).open("rb") as file:
                contents.append(hashlib.file_digest(file, "sha256").hexdigest())
        except (OSError, ValueError):
            return None
        return (self.base / path).absolute()


def _plain(value: Any) -> Any:
    if isinstance(value, Path):
        return value.as_posix()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if value is None or isinstance(value, bool | int | str):
        return value
    label = f"<{type(value).__name__} {fingerprint(value)[0]}>"
    _objects_seen_here[label] = value
    return label


def restored(shown: Mapping[str, Any]) -> dict[str, Any]:
    """Stored options, with each object that this process has seen back in place of its label."""
    return {name: _objects_seen_here.get(str(value), value) for name, value in shown.items()}
