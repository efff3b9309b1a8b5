"""A user's own model as a family."""

from pathlib import Path

import mrfbench as mb


def saved_model(n: int | None = None, beta: float = 1.0, *, path: Path) -> mb.MRF:
    """A saved model, with every weight multiplied by β."""
    model = mb.MRF.load(path)
    if n not in (None, model.n):
        raise mb.Error(f"{path} has {model.n} spins, but n = {n}. Leave n out.")
    return beta * model
