"""Options that several commands share."""

import tomllib
from collections.abc import Iterable
from typing import Any

import click

from mrfbench.errors import Error

set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    help="Set a plugin's option, as in field=none or mixture=[0,1,0.5]. May be repeated.",
)
seed_option = click.option("--seed", type=int, default=0, show_default=True)


def parse_value(text: str) -> Any:
    """Read a TOML value, a comma-separated list of values, or else plain text."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        if "," in text:
            return [parse_value(part) for part in text.strip("[] ").split(",") if part.strip()]
    try:
        return float(text)
    except ValueError:
        return text.strip()


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    values = {}
    for setting in settings:
        name, equals, text = setting.partition("=")
        if not equals:
            raise Error(f"--set takes NAME=VALUE, as in field=none, not '{setting}'.")
        values[name.strip()] = parse_value(text)
    return values
