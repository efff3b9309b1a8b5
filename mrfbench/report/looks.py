"""How each learner is drawn. A built-in learner looks the same in every report."""

from collections.abc import Collection
from typing import Any

# Okabe and Ito's colours, less the yellow and the black.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
# Kin share a panel, so each row uses every colour. The most used learners differ across rows too.
_KIN = (
    "sparsitron glmtron exact-rademacher sparsitron-offset sparsitron-median sparsitron-textbook",
    "elasso pseudolikelihood mpf rise logrise rple",
    "bethe sessak-monasson adaptive tap mean-field max-likelihood",
)
_MARKERS = ("osD^vP", "sD^vPo", "D^vPos", "X*hp<>")
_DASHES = ("-", (0, (4, 1)), (0, (5, 1, 1, 1)))
_MOST_IN_A_PANEL = 7


class Looks:
    """Colour tells kin apart; marker, fill and dashes tell all learners apart."""

    def __init__(self, learners: Collection[str]) -> None:
        self._places = {
            name: (row, colour)
            for row, kin in enumerate(_KIN)
            for colour, name in enumerate(kin.split())
            if name in learners
        }
        taken = [colour for _, colour in self._places.values()]
        rarest = sorted(range(len(COLOURS)), key=taken.count)
        for index, name in enumerate(sorted(set(learners) - set(self._places))):
            row, place = divmod(index, len(COLOURS))
            self._places[name] = (len(_KIN) + row, rarest[place])

    def __getitem__(self, learner: str) -> dict[str, Any]:
        row, place = self._places[learner]
        colour, fill = COLOURS[place], row % 3
        return {
            "color": colour,
            "linestyle": _DASHES[fill],
            "marker": _MARKERS[row % len(_MARKERS)][place],
            "markerfacecolor": "white" if fill == 1 else colour,
            "markeredgecolor": "#222222" if fill == 2 else colour,
            "markeredgewidth": 0.7 if fill == 2 else 1,
        }

    def batches(self, learners: Collection[str]) -> list[list[str]]:
        """Batches small enough for a panel, with kin together and in the given order."""
        batches: list[list[str]] = [[]]
        for row in sorted({self._places[name][0] for name in learners}):
            kin = [name for name in learners if self._places[name][0] == row]
            if len(batches[-1]) + len(kin) > _MOST_IN_A_PANEL:
                batches.append([])
            batches[-1] += kin
        return batches
