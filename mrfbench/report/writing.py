"""A report's files, from stored results alone."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from mrfbench.errors import Error
from mrfbench.report import formats
from mrfbench.report.figures import draw_figures
from mrfbench.report.methods import details, methods
from mrfbench.report.ranking import Ranking
from mrfbench.report.tables import Table, grids, overall, printable
from mrfbench.report.trials import headline, measured, prepare
from mrfbench.runner.results import load
from mrfbench.runner.store import read_manifest

_INVENTORY = ".mrfbench-report"
_LATEX_COLUMNS = 4
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("mrfbench.report"),
    autoescape=jinja2.select_autoescape(["html"]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters |= {"text": formats.markdown, "table": formats.markdown_table}
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}


def write_report(
    results: str | os.PathLike[str] | pd.DataFrame,
    out: str | os.PathLike[str],
    *,
    score: str = "rel_error",
    title: str | None = None,
) -> list[Path]:
    """Write the pages, tables and figures of a results folder into `out`, and return their paths.

    A DataFrame, filtered or with a score of your own, can stand for the folder. Only files that
    an earlier report wrote are ever replaced or removed.
    """
    if isinstance(results, pd.DataFrame):
        files = _render(results, score, title, None, {})
    else:
        frame, manifest = load(results), read_manifest(Path(results))
        files = _render(frame, score, title, manifest.seed, manifest.machines)
    return _save(files, Path(out))


def _render(
    results: pd.DataFrame,
    score: str,
    title: str | None,
    seed: int | None,
    machines: Mapping[str, Mapping[str, Any]],
) -> dict[str, bytes]:
    rows = prepare(results)
    ranking = Ranking(headline(rows, score))
    pictures, numbers = draw_figures(ranking)
    summary, cells = overall(ranking), [table for _, table in grids(ranking, intervals=True)]
    paragraph = methods(ranking, seed, machines)
    shared = {
        "title": printable(title or f"Leaderboard: {', '.join(sorted(set(rows['problem'])))}"),
        "pictures": pictures,
        "methods": paragraph,
        "details": list(details(rows)),
    }
    others = [Ranking(view) for view in measured(rows) if view.name != ranking.trials.name]
    scores = [_for_page(ranking, summary, cells)]
    scores += [_for_page(r, overall(r), (t for _, t in grids(r, intervals=True))) for r in others]
    narrow = [part for table in cells for part in table.split(_LATEX_COLUMNS)]
    board = ranking.public_table()
    texts = {
        "README.md": _TEMPLATES.get_template("page.md").render(
            shared, overall=summary, cells=cells
        ),
        "index.html": _TEMPLATES.get_template("page.html").render(
            shared, scores=scores, learners=[printable(name) for name in ranking.learners]
        ),
        "leaderboard.csv": formats.csv(board.assign(tied_with=board["tied_with"].map("; ".join))),
        "leaderboard.tex": formats.latex_document([summary, *narrow], paragraph),
        "figures/cells.csv": formats.csv(numbers),
    }
    files = {name: text.encode() for name, text in texts.items()}
    for picture in pictures:
        files |= {f"figures/{picture.name}.{kind}": data for kind, data in picture.files.items()}
    return files


def _for_page(ranking: Ranking, summary: Table, cells: Iterable[Table]) -> dict[str, Any]:
    """One score's tables. A grid's rows follow `order`, so they need not repeat the names."""
    numbers = {name: number for number, name in enumerate(ranking.learners)}
    return {
        "name": ranking.trials.name,
        "label": ranking.trials.score.label,
        "sign": ranking.trials.sign,
        "order": [numbers[name] for name in ranking.table["learner"]],
        "overall": {
            "title": summary.title,
            "header": summary.header,
            "sections": list(summary.sections.items()),
            "notes": summary.notes,
        },
        "grids": [
            [table.title, table.header, ["|".join(row[1:]) for row in table.rows], table.notes]
            for table in cells
        ],
    }


def _save(files: dict[str, bytes], out: Path) -> list[Path]:
    if out.exists() and not out.is_dir():
        raise Error(f"{out} is a file. Name a folder for the report.")
    inventory = out / _INVENTORY
    ours = set(inventory.read_text("utf-8").split() if inventory.exists() else [])
    for name, data in files.items():
        path = out / name
        if name not in ours and os.path.lexists(path) and path.read_bytes() != data:
            raise Error(
                f"{path} exists, and no report wrote it. Move it, or choose another folder."
            )
    (out / "figures").mkdir(parents=True, exist_ok=True)
    # Claim the files first, so that a report that is cut short can be written again.
    inventory.write_bytes(_lines(ours | set(files)))
    for name, data in files.items():
        (out / name).write_bytes(data)
    for path in (out / "figures").iterdir():
        if f"figures/{path.name}" in ours - set(files):
            path.unlink()
    inventory.write_bytes(_lines(files))
    return [out / name for name in files]


def _lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in sorted(names)).encode()
