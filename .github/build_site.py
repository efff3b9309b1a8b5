"""Copy each board's stored report into a site, under an index. Needs only the standard library."""

import argparse
import csv
import shutil
from html import escape
from pathlib import Path
from urllib.parse import quote

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>mrfbench leaderboards</title>
<style>
body {{ font: 15px/1.45 system-ui, sans-serif; max-width: 64rem; margin: auto; padding: 1rem; }}
main {{ display: grid; gap: 2rem; grid-template-columns: repeat(auto-fill, minmax(18rem, 1fr)); }}
h2, p {{ margin: .3rem 0; overflow-wrap: anywhere; }}
a {{ color: #0072b2; }}
img {{ width: 100%; }}
</style>
<h1>mrfbench leaderboards</h1>
<p>Learners of Ising models and higher-order Markov random fields, ranked on the same samples.
<a href="{source}">The suites, the results and the findings</a> are in the repository.</p>
<main>
{boards}
</main>
</html>
"""


def card(name: str, report: Path) -> str:
    with (report / "leaderboard.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    first = ", ".join(
        row["learner"] for row in rows if (row["group"], row["rank"]) == ("standard", "1")
    )
    link, title = quote(name), escape(name)
    verdict = f" Unbeaten without size hints: {escape(first)}." if first else ""
    parts = [
        f'<h2><a href="{link}/index.html">{title}</a></h2>',
        f"<p>{len(rows)} learners.{verdict}</p>",
    ]
    for figure in sorted(report.glob("figures/error_vs_beta*.svg"))[:1]:
        image = f'<img src="{link}/figures/{figure.name}" alt="Error against beta on {title}">'
        parts.append(f'<a href="{link}/index.html">{image}</a>')
    return f"<section>{''.join(parts)}</section>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", type=Path, help="the folder that holds NAME/report/")
    parser.add_argument("site", type=Path, help="the folder to write")
    parser.add_argument("source", help="the address of the boards in the repository")
    arguments = parser.parse_args()
    cards = []
    for page in sorted(arguments.boards.glob("*/report/index.html")):
        name = page.parents[1].name
        shutil.copytree(page.parent, arguments.site / name, dirs_exist_ok=True)
        cards.append(card(name, page.parent))
    if not cards:
        parser.error(f"{arguments.boards} holds no NAME/report/index.html")
    index = PAGE.format(source=escape(arguments.source), boards="\n".join(cards))
    (arguments.site / "index.html").write_text(index, encoding="utf-8")


if __name__ == "__main__":
    main()
