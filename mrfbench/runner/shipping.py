"""A plugin packed for a worker, with the version of its code."""

import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from mrfbench.errors import Error
from mrfbench.registry import Reference, find
from mrfbench.registry.files import load_function, read_sources, split_reference
from mrfbench.registry.plugin import Kind, Plugin
from mrfbench.runner.fingerprints import fingerprint, is_library, sources_version
from mrfbench.seeds import digest

functions_run_here: dict[str, Callable[..., Any]] = {}
"""Results hold no pickles, so only this process can replay a function that has no file."""


@dataclass(frozen=True)
class Package:
    kind: Kind
    reference: str
    version: str
    files: list[str]
    path: Path | None = None
    sources: dict[str, bytes] = field(default_factory=dict, repr=False)
    pickled: bytes | None = field(default=None, repr=False)


def pack(kind: Kind, reference: Reference, base: Path) -> tuple[Plugin, Package]:
    """Load a plugin here, and pack it. A file is found relative to `base`."""
    if not isinstance(reference, str):
        return _pack_function(kind, reference)
    reference = reference.strip()
    if reference in functions_run_here:
        return _pack_function(kind, functions_run_here[reference])
    if in_file := split_reference(reference):
        path = (base / in_file[0]).resolve()
        sources = read_sources(path)
        version = digest(sources_version(sources), in_file[1])
        package = Package(kind, reference, version, list(sources), path, sources)
        return _from_file(package, path), package
    if reference.startswith("<function "):
        raise Error(
            f"The {kind} was given as {reference}, which results do not store. Call mb.run with "
            "it again first (finished trials are reused), or keep it in a file."
        )
    plugin = find(kind, reference)
    return plugin, Package(kind, plugin.name, *fingerprint(plugin.function))


def _pack_function(kind: Kind, function: Callable[..., Any]) -> tuple[Plugin, Package]:
    plugin = find(kind, function)
    module = sys.modules.get(getattr(function, "func", function).__module__)
    # Send a local function as it is in memory: a worker may not be able to import its module.
    live = module if module and not is_library(module) else sys.modules["__main__"]
    cloudpickle.register_pickle_by_value(live)
    try:
        pickled = cloudpickle.dumps(function)
        version, files = fingerprint(function, live_module=live.__name__)
    except (pickle.PicklingError, TypeError) as error:
        raise Error(
            f"The {kind} '{plugin.name}' cannot be sent to a worker: {error}. "
            "Create that object inside the function, or keep the function in a file."
        ) from None
    finally:
        cloudpickle.unregister_pickle_by_value(live)
    # Two lambdas, or two closures of one function, are different learners.
    reference = f"<function {plugin.name}{f' {version[:6]}' if kind == 'learner' else ''}>"
    functions_run_here[reference] = function
    return plugin, Package(kind, reference, version, files, pickled=pickled)


def _from_file(package: Package, path: Path) -> Plugin:
    name = package.reference.rpartition(":")[2].strip()
    function = load_function(path, name, package.sources)
    return Plugin.inspect(package.kind, package.reference, function, str(path))


class Unpacker:
    """Turns packages back into plugins in a worker. `cache` is its numba cache folder."""

    def __init__(self, cache: Path) -> None:
        self._cache = cache
        self._loaded: dict[tuple[str, str], tuple[Plugin, Path | None]] = {}

    def __call__(self, package: Package) -> Plugin:
        key = package.reference, package.version
        if key not in self._loaded:
            self._drop_stale_kernels(package)
            self._loaded[key] = self._load(package)
        plugin, path = self._loaded[key]
        if path:  # Puts this file's own modules back in place of another file's.
            load_function(path, package.reference.rpartition(":")[2].strip(), package.sources)
        return plugin

    def _load(self, package: Package) -> tuple[Plugin, Path | None]:
        if package.pickled:
            return find(package.kind, pickle.loads(package.pickled)), None
        if package.path:
            path = package.path if package.path.is_file() else self._write_out(package)
            return _from_file(package, path), path
        plugin = find(package.kind, package.reference)
        if fingerprint(plugin.function)[0] != package.version:
            raise Error(
                f"The worker's code for '{plugin.name}' is not the code that this run began with. "
                "Install one version everywhere, or finish editing, and run again with --retry."
            )
        return plugin, None

    def _write_out(self, package: Package) -> Path:
        assert package.path is not None
        folder = self._cache / "sources" / package.version
        for relative, source in package.sources.items():
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            (folder / relative).write_bytes(source)
        return folder / package.path.name

    def _drop_stale_kernels(self, package: Package) -> None:
        # numba notices an edit to a kernel's own file, but not to a file that it calls into.
        marker = self._cache / f"{digest(package.kind, package.reference, package.path)}.version"
        previous = marker.read_text() if marker.exists() else None
        if previous == package.version:
            return
        stems = {Path(file).stem for file in package.files} if previous else set()
        for index in self._cache.glob("*/*.nbi") if stems else ():
            if index.name.partition(".")[0] in stems:
                index.unlink()
        marker.write_text(package.version)
