"""Print each topic's figures as Markdown. Name topics to run only those. Exits 1 on a miss."""

import importlib
import os
import pkgutil
import sys
from pathlib import Path


def main() -> int:
    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    missed = False
    for topic in sys.argv[1:] or names:
        measure = getattr(importlib.import_module(f"{__package__}.{topic}"), "measure", None)
        if measure is None:
            continue
        print(f"\n### {topic}\n\n| What | Measured | Target | Detail |\n|---|---|---|---|")
        for figure in measure():
            bounds = [("≥", figure.at_least), ("≤", figure.at_most)]
            target = ", ".join(f"{sign} {bound:g}" for sign, bound in bounds if bound is not None)
            verdict = "" if figure.met else " **missed**"
            value = f"{float(f'{figure.value:.3g}'):g}"
            print(f"| {figure.what} | {value} | {target}{verdict} | {figure.detail} |", flush=True)
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
