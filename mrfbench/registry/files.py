"""Plugins in lone files, named as `mine.py:fit`."""

import ast
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mrfbench.errors import Error, unknown_name
from mrfbench.registry.sources import local_sources
from mrfbench.seeds import digest

# For each file loaded: the sources it was loaded from, and its module.
_loaded: dict[Path, tuple[dict[str, bytes], types.ModuleType]] = {}
# The modules beside the last file loaded. Two folders may each hold a `utils.py`.
_siblings: set[str] = set()


def split_reference(reference: str) -> tuple[Path, str] | None:
    """The path and function in `mine.py:fit`, or None for the name of an installed plugin."""
    path, _, function = reference.rpartition(":")
    if path.endswith(".py"):
        return Path(path).expanduser(), function
    if reference.endswith(".py"):
        raise Error(f"Name the function too, as in '{reference}:fit'.")
    return None


def load_function(path: Path, name: str) -> Callable[..., Any]:
    """Import a file, afresh if it or a module beside it has been edited, and take one function."""
    path = path.resolve()
    if not path.is_file():
        raise Error(f"The plugin file {path} does not exist. Check the path.")
    sources = local_sources(path, path.parent)
    if path not in _loaded or _loaded[path][0] != sources:
        _loaded[path] = sources, _execute(path, sources)
    module = _loaded[path][1]
    if not hasattr(module, name):
        functions = [key for key, value in vars(module).items() if callable(value)]
        raise unknown_name(f"function in {path.name}:", name, functions)
    function: Callable[..., Any] = getattr(module, name)
    return function


def _execute(path: Path, sources: dict[str, bytes]) -> types.ModuleType:
    names = {name.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for name in sources}
    for sibling in _siblings:
        sys.modules.pop(sibling, None)
    _siblings.clear()
    _siblings.update(names - sys.modules.keys())
    folder = str(path.parent)
    sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
    module = types.ModuleType(f"mrfbench_file_{digest(str(path))}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Bytecode is matched by size and whole second, so it can miss a quick edit.
    writes_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(ast.parse(sources[path.name], path), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        where = f" at line {lines[-1]}" if lines else ""
        raise Error(f"Cannot import {path}{where}: {type(error).__name__}: {error}") from error
    finally:
        sys.dont_write_bytecode = writes_bytecode
    return module
