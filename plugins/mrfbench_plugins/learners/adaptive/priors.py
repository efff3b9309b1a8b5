"""Empirical Bayes for the weights of one degree, each seen through its own Gaussian noise.

Five shapes of prior are fitted by EM, and their posteriors are averaged by penalised evidence.
Each shape is a mixture of some of five Gaussians: a spike at 0, a wide and a narrow slab
about 0, and a pair at +a and −a.
"""

import numpy as np

import mrfbench as mb
from mrfbench_plugins.learners.nodewise.losses import Floats

SPIKE, WIDE, NARROW, PLUS, MINUS = range(5)
SHARE, MEAN, VARIANCE = range(3)

# Each shape's starting shares, whether its pair has any width, and its cost in nats.
_SHAPES = [
    ([0, 1, 0, 0, 0], False, 0.0),  # dense
    ([1, 1, 0, 0, 0], False, 1.5),  # sparse
    ([1, 0.5, 0.5, 0, 0], False, 4.0),  # heavy-tailed
    ([1, 0, 0, 0.5, 0.5], False, 3.0),  # of one size
    ([1, 0.1, 0, 0.45, 0.45], True, 6.0),  # of about one size
]
_SHARES, _SPREADS, _COSTS = (np.array(column) for column in zip(*_SHAPES, strict=True))
PSEUDO = 0.3


class Prior:
    def __init__(self, variance: float) -> None:
        self.mixtures = np.zeros((len(_SHAPES), 3, 5))
        self.restart(0.5, variance)

    def restart(self, density: float, variance: float) -> None:
        """Start every shape with this share of weights that are not 0, of this mean square."""
        shares = _SHARES * np.array([1 - density, *[density] * 4])
        self.mixtures[:, SHARE] = shares / shares.sum(axis=1, keepdims=True)
        self.mixtures[:, MEAN] = np.sqrt(variance) * np.array([0, 0, 0, 1, -1])
        self.mixtures[:, VARIANCE] = variance * np.array([0, 1.5, 0.2, 0.05, 0.05])
        self.mixtures[~_SPREADS, VARIANCE, PLUS:] = 0

    def refresh(self) -> None:
        kept = self.mixtures[:2].copy()
        self.restart(kept[1, SHARE, WIDE], kept[1, VARIANCE, WIDE])
        self.mixtures[:2] = kept

    @property
    def scale(self) -> float:
        return float(self.mixtures[1, VARIANCE, WIDE])

    def posterior(self, seen: Floats, noise: Floats, steps: int) -> Floats:
        """Take EM steps, and return each weight's posterior mean and variance."""
        moments = np.empty((len(_SHAPES), 2, len(seen)))
        evidence = np.empty(len(_SHAPES))
        _fit(
            self.mixtures, _SPREADS, seen, noise, steps, PSEUDO, moments, evidence, np.empty((7, 5))
        )
        evidence -= _COSTS
        self.belief = belief = np.exp(evidence - evidence.max())
        averaged = (belief / belief.sum() @ moments.reshape(len(belief), -1)).reshape(2, -1)
        averaged[1] -= averaged[0] ** 2
        return averaged


@mb.kernel(fastmath=True)
def _fit(mixtures, spreads, seen, noise, steps, pseudo, moments, evidence, work):
    odds, inverse, count, pull, weight, power, determined = (
        work[0],
        work[1],
        work[2],
        work[3],
        work[4],
        work[5],
        work[6],
    )
    for shape in range(len(mixtures)):
        share, mean, variance = mixtures[shape, 0], mixtures[shape, 1], mixtures[shape, 2]
        for _ in range(steps):
            for c in range(5):
                count[c] = pull[c] = weight[c] = power[c] = determined[c] = 0.0
            evidence[shape] = 0.0
            for k in range(len(seen)):
                top = -1e300
                for c in range(5):
                    if share[c] > 0:
                        inverse[c] = 1 / (variance[c] + noise[k])
                        odds[c] = -0.5 * (seen[k] - mean[c]) ** 2 * inverse[c]
                        top = max(top, odds[c])
                total = 0.0
                for c in range(5):
                    if share[c] > 0:
                        odds[c] = share[c] * np.sqrt(inverse[c]) * np.exp(max(odds[c] - top, -60.0))
                        total += odds[c]
                evidence[shape] += top + np.log(total)
                first = second = 0.0
                for c in range(5):
                    if share[c] > 0:
                        chance, gain = odds[c] / total, variance[c] * inverse[c]
                        move = gain * (seen[k] - mean[c])
                        count[c] += chance
                        weight[c] += chance * inverse[c]
                        pull[c] += chance * inverse[c] * seen[k]
                        power[c] += chance * move * move
                        determined[c] += chance * gain
                        first += chance * (mean[c] + move)
                        second += chance * ((mean[c] + move) ** 2 + gain * noise[k])
                moments[shape, 0, k], moments[shape, 1, k] = first, second
            total = 0.0
            for c in range(5):
                if share[c] > 0:
                    share[c] = count[c] + pseudo
                    total += share[c]
            for c in range(5):
                share[c] /= total
            for c in (WIDE, NARROW):
                variance[c] = (power[c] + 0.001) / (determined[c] + 0.01 + 0.001 / 4)
            if share[PLUS] > 0:
                mean[PLUS] = (pull[PLUS] - pull[MINUS]) / (weight[PLUS] + weight[MINUS] + 1)
                mean[MINUS] = -mean[PLUS]
                if spreads[shape]:
                    variance[PLUS] = variance[MINUS] = (power[PLUS] + power[MINUS]) / (
                        determined[PLUS] + determined[MINUS] + 1e-9
                    )
