"""The source files that a plugin's behaviour depends on."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path


def is_library_folder(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages")


def local_sources(path: Path, root: Path) -> dict[str, bytes]:
    """The file and all that it imports from under `root`, by path relative to `root`."""
    own_package = path.relative_to(root).parts[0]

    def is_local(package: str) -> bool:
        return package == own_package if is_library_folder(root) else package != "mrfbench"

    sources: dict[str, bytes] = {}
    pending = [path]
    while pending:
        file = pending.pop()
        relative = file.relative_to(root)
        if relative.as_posix() in sources:
            continue
        # A checkout on Windows holds the same code.
        source = sources[relative.as_posix()] = file.read_bytes().replace(b"\r\n", b"\n")
        for parts in _imported_modules(source, relative.parent.parts):
            if parts and is_local(parts[0]):
                pending.extend(_files_of(parts, root, inside=relative.parent.parts))
    return sources


def _files_of(parts: tuple[str, ...], root: Path, inside: tuple[str, ...]) -> Iterator[Path]:
    for depth in range(1, len(parts) + 1):
        # The importer's own packages only register plugins, unless it takes names from them.
        if depth < len(parts) and parts[:depth] == inside[:depth]:
            continue
        module = root.joinpath(*parts[:depth])
        yield from filter(
            Path.is_file, [module.with_name(f"{module.name}.py"), module / "__init__.py"]
        )


@lru_cache(maxsize=1024)
def _imported_modules(source: bytes, package: tuple[str, ...]) -> list[tuple[str, ...]]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return []  # Importing the file reports this better.
    modules: list[tuple[str, ...]] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules += [tuple(alias.name.split(".")) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else ()
            base += tuple(node.module.split(".")) if node.module else ()
            modules += [base, *((*base, alias.name) for alias in node.names)]
    return modules
