from pathlib import Path

import click


@click.command("report")
@click.argument("folder", type=click.Path(path_type=Path))
@click.option("-o", "--out", type=click.Path(path_type=Path), help="[default: FOLDER/report]")
@click.option("--score", default="rel_error", show_default=True, help="The score to rank by.")
@click.option("--title", help="The heading of the pages.")
def command(folder: Path, out: Path | None, score: str, title: str | None) -> None:
    """Write pages, tables and figures from stored results."""
    from mrfbench.report.writing import write_report

    for path in write_report(folder, out or folder / "report", score=score, title=title):
        click.echo(path)
