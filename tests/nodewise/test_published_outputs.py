import numpy as np
import pytest

import mrfbench as mb


def gap_to_published(learner, histogram, matrix, **options):
    table, published = (np.loadtxt(path, delimiter=",") for path in (histogram, matrix))
    estimate = mb.learn(learner, table[:, 1:], counts=table[:, 0], **options)
    ours = estimate.couplings() + np.diag(estimate.fields())
    return np.abs(ours - (published + published.T) / 2).max()


@pytest.mark.parametrize("name", ["RISE", "logRISE", "RPLE"])
@pytest.mark.parametrize(
    ("data", "options", "tolerance"), [("b", {}, 1e-4), ("mvt", {"c": 0.2}, 3e-4)]
)
def test_graphical_model_learning_jl(reference_data, name, data, options, tolerance):
    folder = reference_data / "gml"
    files = folder / f"{data}_samples.csv", folder / f"{data}_{name}_learned.csv"
    assert gap_to_published(name.lower(), *files, **options) < tolerance


def test_lokhov_and_others(reference_data):
    folder = reference_data / "lokhov"
    files = folder / "output_samples.csv", folder / "reconstructed_couplings.csv"
    assert gap_to_published("logrise", *files) < 1e-4
