"""One weight for each term, fitted to all spins' losses at once under a Gaussian prior."""

import warnings

import numpy as np

from mrfbench_plugins.learners.nodewise.curvature import (
    MAX_BLOCK_VALUES,
    Blocks,
    Shared,
    passes_per_measurement,
)
from mrfbench_plugins.learners.nodewise.design import Design
from mrfbench_plugins.learners.nodewise.losses import LOGISTIC, Floats, Loss

MAX_STEPS = 300
_MAX_INNER_STEPS = 200
_ROUNDING = 2e-6


class JointFit:
    """Minimises Σ_spins Σ_draws loss + ½ Σ_terms precision × (weight − mean)².

    It is a partitioned quasi-Newton method (Griewank and Toint, 1982): each spin has its own
    estimate of its Hessian, and conjugate gradients solve their sum. These estimates and the
    last pass are kept, so `solve` under another prior takes few passes.

    The loss counts a term once for each of its spins. A prior of variance v on a term of
    degree d therefore has a `precision` of d / v.
    """

    def __init__(self, design: Design, loss: Loss = LOGISTIC, start: Floats | None = None) -> None:
        self.design, self.loss = design, loss
        self._slot_term = design.features.slot_term.astype(np.intp)
        self.weights = np.zeros(sum(map(len, design.features.terms)))
        if start is None:
            self.weights[: design.features.n] = design.independent_fields()
        else:
            self.weights[:] = start
        self.last = design.evaluate(self.weights[self._slot_term], loss)
        """The pass at `weights`."""
        self.hessians = Shared(design) if design.dense else Blocks(design, design.spins)
        self._can_measure = not design.dense or (design.sizes**2).sum() <= MAX_BLOCK_VALUES
        self._patience = passes_per_measurement(design)
        self._unmeasured_steps = 0

    def by_term(self, slot_values: Floats) -> Floats:
        """The sum over each term's slots."""
        return np.bincount(self._slot_term, slot_values).astype(np.float64, copy=False)

    def solve(
        self, precision: Floats, mean: Floats | float = 0.0, tolerance: float = 1e-5
    ) -> Floats:
        """Step until one gains less than `tolerance` for each spin; warn if none does."""
        for _ in range(MAX_STEPS):
            gain = self.step(precision, mean)
            if gain < tolerance * self.design.features.n:
                return self.weights
        warnings.warn(
            f"The solver stopped short of its tolerance: after {MAX_STEPS} steps the loss was "
            f"still falling by {gain:.2g} a step. Use more samples or a stronger ridge.",
            stacklevel=2,
        )
        return self.weights

    def step(self, precision: Floats, mean: Floats | float = 0.0) -> float:
        """Take one step, and return the fall in the objective that its direction promised."""
        design, before = self.design, self.last
        if self._can_measure and self._unmeasured_steps >= self._patience:
            if isinstance(self.hessians, Shared):
                self.hessians = Blocks(design, design.spins)
            self.hessians.measure(self.weights[self._slot_term], self.loss, design.spins)
            self._unmeasured_steps = 0
        self._unmeasured_steps += 1
        pull = precision * (self.weights - mean)
        gradient = self.by_term(before.gradient) + pull
        direction = self._direction(gradient, precision)
        slope, stiffness = gradient @ direction, direction @ (precision * direction)
        length = 1 / max(1.0, np.abs(direction).max() / 2)
        for _ in range(30):
            step = length * direction[self._slot_term]
            after = design.evaluate(self.weights[self._slot_term] + step, self.loss)
            rise = length * (pull @ direction + length * stiffness / 2)
            rise += loss_change(
                before.loss.sum(), after.loss.sum(), (before.gradient + after.gradient) @ step / 2
            )
            if rise <= 1e-4 * length * slope:
                self.weights, self.last = self.weights + length * direction, after
                scale = (before.curvature + after.curvature).repeat(design.sizes) / 2
                self.hessians.learn(step, (after.gradient - before.gradient) / scale, design.spins)
                break
            length *= shortening(length * slope, rise)
        return float(-slope / 2)

    def _direction(self, gradient: Floats, precision: Floats) -> Floats:
        """Solve the quadratic model by conjugate gradients.

        They are preconditioned by the diagonal that centred features would give, since in a
        magnetised model every feature is nearly the constant.
        """
        design, n = self.design, self.design.features.n
        scale = self.last.curvature.repeat(design.sizes)
        is_field = design.features.slot_feature == 0
        overlap = self.hessians.times(is_field.astype(np.float64)) * scale
        centre = overlap / (overlap[is_field] + precision[:n]).repeat(design.sizes)
        centre[is_field] = 0
        diagonal = self.by_term(np.maximum(scale - centre * overlap, 1e-3 * scale)) + precision

        def precondition(residual: Floats) -> Floats:
            centred = residual - self.by_term(centre * residual[:n].repeat(design.sizes))
            centred /= diagonal
            centred[:n] -= design.by_spin(centre * centred[self._slot_term])
            return centred

        direction, residual = np.zeros_like(gradient), -gradient
        search = precondition(residual)
        size, gained = residual @ search, 0.0
        for count in range(1, _MAX_INNER_STEPS + 1):
            image = self.by_term(scale * self.hessians.times(search[self._slot_term]))
            image += precision * search
            bend = search @ image
            if bend <= 0:
                break
            direction += size / bend * search
            residual -= size / bend * image
            gained += size**2 / bend
            # The rule of Nash and Sofer (1990): stop when a step adds little to the mean gain.
            if count * size**2 / bend < 0.02 * gained:
                break
            preconditioned = precondition(residual)
            previous, size = size, residual @ preconditioned
            search = preconditioned + size / previous * search
        return direction


def loss_change(before: Floats, after: Floats, by_slopes: Floats) -> Floats:
    """after − before; but where rounding hides that, what the slopes at both ends imply."""
    noise = _ROUNDING * np.abs(before)
    return np.clip(by_slopes, after - before - noise, after - before + noise)


def shortening(slope: Floats, rise: Floats) -> Floats:
    """The share of a failed step at which a parabola through it is lowest."""
    return np.clip(-slope / np.maximum(2 * (rise - slope), 1e-300), 0.1, 0.5)
