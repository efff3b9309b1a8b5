"""How large the local fields |∂ψ| that samples meet are, beside their bound, the width."""

from itertools import product

import numpy as np
import pandas as pd

import mrfbench as mb
from leaderboards.boards import FOLDER

PATH = FOLDER / "local-fields.csv"


def measure() -> None:
    rows = []
    for n, beta, seed in product([16, 32, 64, 128], [0.5, 1.0, 1.5], range(10)):
        model = mb.draw("sk", n, beta, field="none", seed=seed)
        fields = np.abs(model.margins(mb.sample(model, 1000, seed=seed)))
        rows.append((n, beta, seed, model.width, np.quantile(fields, 0.99)))
    table = pd.DataFrame(rows, columns=["n", "beta", "seed", "width", "field_99"])
    table.to_csv(PATH, index=False, float_format="%.4f", lineterminator="\n")
