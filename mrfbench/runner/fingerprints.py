"""A version for any function or value: it changes whenever the behaviour may have."""

import hashlib
import io
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from mrfbench.registry.sources import is_library_folder, local_sources


def fingerprint(value: object, *, live_module: str = "__main__") -> tuple[str, list[str]]:
    """The version, and the source files behind it.

    Functions of `live_module` count as they are in memory; other modules count by their source.
    """
    buffer = io.BytesIO()
    describer = _Describer(buffer, live_module)
    describer.dump(value)
    return hashlib.sha256(buffer.getvalue()).hexdigest()[:16], describer.files


def sources_version(sources: dict[str, bytes]) -> str:
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


def is_library(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None)
    return (
        file is None
        or module.__name__.partition(".")[0] in sys.stdlib_module_names
        or any(map(is_library_folder, Path(file).parents))
    )


class _Describer(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles a value, with code replaced by a description that ignores where it was typed."""

    def __init__(self, buffer: io.BytesIO, live_module: str) -> None:
        super().__init__(buffer, protocol=5)
        self.live_modules = {live_module, "__main__"}
        self.files: list[str] = []
        self.seen: set[int] = set()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, set | frozenset):
            return sorted(map(repr, value))
        if isinstance(value, ModuleType):
            return value.__name__ if is_library(value) else self._source_of(value)
        if type(value).__module__.startswith("numba") and hasattr(value, "py_func"):
            value = value.py_func
        if isinstance(value, FunctionType | type):
            return self._describe(value)
        return None

    def _describe(self, value: FunctionType | type) -> Any:
        module = sys.modules.get(value.__module__)
        if module and module.__name__ not in self.live_modules and "<" not in value.__qualname__:
            from_library = isinstance(value, type) and is_library(module)
            source = module.__name__ if from_library else self._source_of(module)
            return f"{source}:{value.__qualname__}"
        if id(value) in self.seen:
            return value.__qualname__
        self.seen.add(id(value))
        if isinstance(value, type):
            members = vars(value).items()
            return value.__bases__, [m for m in members if m[0][0] != "_" or callable(m[1])]
        names = sorted(_names_used(value.__code__) & value.__globals__.keys())
        used = [(name, value.__globals__[name]) for name in names]
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        return value.__code__, value.__defaults__, value.__kwdefaults__, closure, used

    def _source_of(self, module: ModuleType) -> str:
        path = Path(getattr(module, "__file__", None) or "")
        if (
            path.suffix != ".py"
            or not path.is_file()
            or module.__name__.split(".")[0] == "mrfbench"
        ):
            return module.__name__
        depth = module.__name__.count(".") + (path.name == "__init__.py")
        sources = local_sources(path, path.parents[min(depth, len(path.parents) - 1)])
        self.files += sources
        return sources_version(sources)


def _names_used(code: CodeType) -> set[str]:
    nested = [_names_used(inner) for inner in code.co_consts if isinstance(inner, CodeType)]
    return set(code.co_names).union(*nested)
