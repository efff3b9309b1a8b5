"""The nodewise learners beside scikit-learn, liblinear, skglm and glmnet.

Peers fit one spin at a time, so they are timed on a few spins, from the most balanced to the
most frozen, and scaled up. Each gets the distinct rows where it takes weights, and the loosest
tolerance that comes within `_GAP` of the best objective, which is a sum over draws.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import mrfbench as mb
from benchmarks.targets.figure import Figure, best_seconds
from mrfbench_plugins.learners.features import FeatureMap
from mrfbench_plugins.learners.nodewise import mrfbench_learners
from mrfbench_plugins.learners.nodewise.design import Design
from mrfbench_plugins.learners.nodewise.joint import JointFit
from mrfbench_plugins.learners.nodewise.lasso import Lasso
from mrfbench_plugins.learners.nodewise.losses import LOGISTIC
from mrfbench_plugins.learners.nodewise.ridge import choose_ridge

_DRAWS = 10_000
_GAP = 0.01
_TIMED_SPINS = {24: 6, 64: 3, 256: 2}
_REGIMES = {
    "β = 1": {"beta": 1.0},
    "β = 3": {"beta": 3.0},
    "strong fields": {"beta": 1.0, "field_mean": 2.0},
}
_DATA = Path(os.environ.get("MRFBENCH_DATA", Path(__file__).parents[3] / "shared" / "data"))
_GLMNET = """
suppressMessages(library(glmnet))
x <- as.matrix(read.table("samples.txt")); n <- ncol(x); J <- matrix(0, n, n)
for (threshold in c(1e-7, 1e-11)) {
  seconds <- system.time(for (i in 1:n) {
    path <- glmnet(x[, -i], x[, i], family = "binomial", thresh = threshold)
    ebic <- deviance(path) + path$df * (log(nrow(x)) + 0.5 * log(n - 1))
    J[i, -i] <- path$beta[, which.min(ebic)] / 2
  })[[1]]
  cat(seconds, "")
}
cat((J + t(J)) / 2 * (J * t(J) != 0))
"""
_LARGE = """
import resource, sys, time, numpy as np, mrfbench as mb
flips = np.random.default_rng(0).integers(4, size=(100_000, 1000), dtype=np.int8) == 0
chain = np.logical_xor.accumulate(flips, axis=1)
mb.learn(sys.argv[1], chain)
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9, time.process_time())
"""


def measure() -> Iterator[Figure]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if _DATA.is_dir():
            yield from _published()
            yield _dwave()
        for n in _TIMED_SPINS:
            for regime, options in _REGIMES.items():
                model = mb.draw("sk", n=n, seed=0, **options)
                samples = mb.sample(model, _DRAWS, sampler="glauber", sweeps=50)
                yield from _speeds(f"`sk`, n = {n}, {regime}", samples)
        yield _third_order()
        if shutil.which("Rscript"):
            yield from _glmnet()
    for learner in ("pseudolikelihood", "rple"):
        gigabytes, seconds = _numbers([sys.executable, "-c", _LARGE, learner])
        what = f"`{learner}`, n = 1,000, 1e5 samples: peak GB of the process"
        yield Figure(what, gigabytes, at_most=2, detail=f"{seconds:.0f} s")


def _numbers(command, folder=None):
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return np.array(output.split(), float)


def _seconds(learner, samples, order=2):
    """The time from raw draws to a model, the histogram included."""
    fit = mrfbench_learners()[learner]
    return best_seconds(
        lambda: fit(*mb.distinct_rows(samples), order), 2 if samples.size > 1e6 else 4
    )


def _published():
    names = ("RISE", "logRISE", "RPLE")
    gml = {
        data: [(name, f"gml/{data}_samples", f"gml/{data}_{name}_learned") for name in names]
        for data in ("b", "mvt")
    }
    lokhov = [("logRISE", "lokhov/output_samples", "lokhov/reconstructed_couplings")]
    for what, cases, options, tolerance in (
        ("GraphicalModelLearning.jl's `b`", gml["b"], {}, 1e-4),
        ("GraphicalModelLearning.jl's `mvt`", gml["mvt"], {"c": 0.2}, 3e-4),
        ("Lokhov and others", lokhov, {}, 1e-4),
    ):
        gaps = []
        for name, *files in cases:
            table, matrix = (np.loadtxt(_DATA / f"{file}.csv", delimiter=",") for file in files)
            fit = mb.learn(name.lower(), table[:, 1:], counts=table[:, 0], **options)
            gaps.append(
                abs(fit.couplings() + np.diag(fit.fields()) - (matrix + matrix.T) / 2).max()
            )
        yield Figure(f"Largest gap to the outputs of {what}", max(gaps), at_most=tolerance)


def _speeds(problem, samples):
    rows, counts = mb.distinct_rows(samples)
    spins = _TIMED_SPINS[samples.shape[1]]
    ours = {name: _seconds(name, samples) for name in ("pseudolikelihood", "rple")}
    peers = _ridge_peers(rows, counts, 2, spins)
    yield _speedup(
        f"`pseudolikelihood` over scikit-learn, {problem}", ours["pseudolikelihood"], peers, 10
    )
    peers = _lasso_peers(rows, counts, spins)
    yield _speedup(f"`rple` over skglm and liblinear, {problem}", ours["rple"], peers, 5)
    for name in ("rise", "logrise"):
        ratio = _seconds(name, samples) / ours["rple"]
        yield Figure(f"Time of `{name}` / `rple`, {problem}", ratio, at_most=2)


def _speedup(what, ours, peers, target):
    times = ", ".join(
        f"{name} {seconds:.3g} s" for name, seconds in {"ours": ours, **peers}.items()
    )
    return Figure(what, min(peers.values()) / ours, at_least=target, detail=times)


def _dwave():
    import pandas as pd

    table = pd.read_csv(_DATA / "lokhov" / "dwave_samples.zip", header=None).to_numpy()
    rows, counts = table[:, 1:].astype(np.int8), table[:, 0].copy()
    ours = best_seconds(partial(mrfbench_learners()["pseudolikelihood"], rows, counts, 2), 2)
    what = "`pseudolikelihood` over scikit-learn, D-Wave histogram (252,310 × 62)"
    return _speedup(what, ours, _ridge_peers(rows, counts, 2, 1), 10)


def _third_order():
    samples = mb.sample(mb.draw("pure-spin", n=24, beta=0.5), _DRAWS)
    peers = _ridge_peers(*mb.distinct_rows(samples), 3, 2)
    what = "`pseudolikelihood` over scikit-learn, `pure-spin`, order 3, n = 24"
    return _speedup(what, _seconds("pseudolikelihood", samples, 3), peers, 10)


def _regressions(design, rows, spins):
    """Each timed spin's slots, features and labels, and how many spins it stands for."""
    features, balance = design.features, np.abs(design.spin_means)
    varying = np.argsort(balance)[: np.count_nonzero(balance < 1)]
    values = features.evaluate(rows)
    for group in np.array_split(varying, spins):
        spin = group[len(group) // 2]
        slots = slice(*features.first_slot[spin : spin + 2])
        X = values[features.slot_feature[slots][1:]].T.astype(float, order="C")
        yield slots, X, rows[:, spin].astype(float), len(group)


def _loss(X, y, counts, intercept, slopes):
    return counts @ np.logaddexp(0, -y * (X @ slopes + intercept))


def _seconds_to_reach(goal, objective, fit):
    """A peer that never gets there is charged only its tightest try."""
    for tolerance in (1e-3, 1e-4, 1e-5, 1e-6):
        start = time.process_time()
        peer = fit(tolerance)
        seconds = time.process_time() - start
        if objective(np.ravel(peer.intercept_)[0], peer.coef_.ravel()) <= goal + _GAP:
            break
    return seconds


def _ridge_peers(rows, counts, order, spins):
    """scikit-learn is told the ridge that `pseudolikelihood` has to find."""
    from sklearn.linear_model import LogisticRegression

    design = Design(FeatureMap.build(rows.shape[1], order), rows, counts)
    C = 4 / choose_ridge(JointFit(design))
    totals = dict.fromkeys(("lbfgs", "newton-cholesky"), 0.0)
    for _, X, y, share in _regressions(design, rows, spins):

        def fit(solver, tolerance, X=X, y=y):
            peer = LogisticRegression(C=C, solver=solver, tol=tolerance, max_iter=1000)
            return peer.fit(X, y, sample_weight=counts)

        def objective(intercept, slopes, X=X, y=y):
            return _loss(X, y, counts, intercept, slopes) + slopes @ slopes / (2 * C)

        best = fit("newton-cholesky", 1e-9)
        goal = objective(best.intercept_[0], best.coef_[0])
        for solver in totals:
            totals[solver] += share * _seconds_to_reach(goal, objective, partial(fit, solver))
    return totals


def _lasso_peers(rows, counts, spins):
    """The goal is our own objective, so a peer never has to be more accurate than we are."""
    from skglm import SparseLogisticRegression
    from sklearn.linear_model import LogisticRegression

    design = Design(FeatureMap.build(rows.shape[1], 2), rows, counts)
    alpha = 0.1 * np.sqrt(np.log(rows.shape[1] ** 2 / 0.05) * design.total)
    lasso = Lasso(design, LOGISTIC)
    for group in lasso.groups():
        lasso.solve(2 * alpha * (design.features.slot_feature > 0), group)
    totals = dict.fromkeys(("liblinear", "skglm"), 0.0)
    for slots, X, y, share in _regressions(design, rows, spins):
        draws = np.asfortranarray(X.repeat(counts, axis=0)), y.repeat(counts)

        def liblinear(tolerance, X=X, y=y):
            options = {"solver": "liblinear", "intercept_scaling": 100, "max_iter": 30}
            peer = LogisticRegression(C=1 / alpha, l1_ratio=1, tol=tolerance, **options)
            return peer.fit(X, y, sample_weight=counts)

        def skglm(tolerance, draws=draws):
            return SparseLogisticRegression(alpha / design.total, tol=tolerance).fit(*draws)

        def objective(intercept, slopes, X=X, y=y):
            return _loss(X, y, counts, intercept, slopes) + alpha * np.abs(slopes).sum()

        ours = 2 * lasso.weights[slots]
        skglm(0.1)  # Compiles it.
        for fit in (liblinear, skglm):
            seconds = _seconds_to_reach(objective(ours[0], ours[1:]), objective, fit)
            totals[fit.__name__] += share * seconds
    return totals


def _glmnet():
    samples = mb.sample(mb.draw("ea", n=24, beta=1.0, field="none"), _DRAWS)
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(Path(folder) / "samples.txt", samples, "%d")
        (Path(folder) / "path.R").write_text(_GLMNET)
        seconds, _, *couplings = _numbers(["Rscript", "path.R"], folder)
    gap = abs(mb.learn("elasso", samples).couplings().ravel() - couplings).max()
    yield Figure("Largest gap of `elasso` to R's glmnet, `ea`, n = 24", gap, at_most=1e-3)
    yield _speedup("`elasso` over R's glmnet", _seconds("elasso", samples), {"glmnet": seconds}, 2)
