import click

from leaderboards import local_fields
from leaderboards.boards import BOARDS
from leaderboards.pages import PAGES, refreshed


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*BOARDS, "local-fields"]))
@click.option("--no-run", is_flag=True, help="Only redraw the reports from the stored results.")
def main(names: tuple[str, ...], no_run: bool) -> None:
    """Run the trials that these boards lack (by default all), and rewrite reports and tables."""
    for name in names or BOARDS:
        if name == "local-fields":
            local_fields.measure()
            continue
        board = BOARDS[name]
        if not no_run:
            board.run()
        board.write_report(board.folder / "report")
    for page in PAGES:
        page.write_bytes(refreshed(page).encode())


main()
