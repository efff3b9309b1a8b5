"""What can be known about a problem's trials without sampling or fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from mrfbench.errors import Error, InvalidOutput, NotApplicable, NotConverged
from mrfbench.fitting import admit
from mrfbench.generating import admit_sampling
from mrfbench.hints import reveal
from mrfbench.runner.instances import Unpack, draw_truth
from mrfbench.runner.trials import HELD_OUT, Entrant, Problem


@dataclass
class Forecast:
    refusals: list[Error] = field(default_factory=list)
    skips: dict[tuple[str, int], str] = field(default_factory=dict)
    """The reason for each learner and sample count that would be skipped."""


def forecast(problem: Problem, entrants: Sequence[Entrant], unpack: Unpack) -> Forecast:
    """Draw the first replicate's model, and put it to every precheck."""
    result = Forecast()

    def note(error: Error, who: str, affected: Sequence[Entrant], counts: Sequence[int]) -> None:
        if isinstance(error, NotApplicable):
            result.skips |= {(e.name, count): str(error) for e in affected for count in counts}
        elif not isinstance(error, InvalidOutput | NotConverged):  # Those become failed rows.
            result.refusals.append(type(error)(f"{who}{problem.describe()}: {error}"))

    try:
        truth = draw_truth(problem, 0, unpack)
        sampler, count = problem.sampler, HELD_OUT + max(problem.counts)
        admit_sampling(unpack(sampler.package), truth, count, sampler.options)
    except Error as error:
        note(error, "In ", entrants, problem.counts)
        return result
    hints = reveal(truth, problem.reveal)
    for entrant in entrants:
        for count in problem.counts:
            try:
                for candidate in entrant.candidates:
                    admit(unpack(entrant.package), truth.n, count, hints, candidate.options)
            except Error as error:
                note(error, f"The learner '{entrant.name}' refuses ", [entrant], [count])
    return result
