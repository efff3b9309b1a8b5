"""Splitting lines of text into cells."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from mrfbench.data.table import Table, number
from mrfbench.errors import Error

_SEPARATORS = "\t;,| "
_SAMPLED_LINES = 200
# A spreadsheet's #N/A or #DIV/0! is a cell, not a comment.
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|```|sep=)")


def read_delimited(text: Iterator[str], name: str, trailing_comments: bool) -> Table:
    if trailing_comments:
        text = (re.sub(r"(?<=\S)\s+#.*", "", line) for line in text)
    head = list(islice(text, _SAMPLED_LINES))
    if any("\0" in line for line in head):
        raise UnicodeError
    separator = _separator([line for line in head if line.strip() and not _COMMENT.match(line)])
    comment: list[str] = []

    def numbered_rows() -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(
            _tidied(chain(head, text), separator),
            delimiter=separator,
            skipinitialspace=True,
            strict=True,
        )
        line, above_rows = 1, True
        try:
            for row in reader:
                if row and not _COMMENT.match(row[0]):
                    above_rows = False
                    yield line, row
                elif row and above_rows:
                    first = row[0].lstrip("#% ")
                    comment[:] = row[1:] if separator == " " and not first else [first, *row[1:]]
                line = reader.line_num + 1
        except csv.Error as error:
            raise Error(f"{name}, line {line}: {error}. Check its quotation marks.") from None

    table = Table.from_rows(name, numbered_rows())
    return replace(table, comment=[cell.strip() for cell in comment])


def _tidied(lines: Iterable[str], separator: str) -> Iterator[str]:
    if separator == " ":
        return (line.replace("\t", " ").replace("\xa0", " ").strip() for line in lines)
    after_quote = re.compile(f'" +(?={re.escape(separator)}|$)')
    return (after_quote.sub('"', line) if '" ' in line else line for line in lines)


def _separator(lines: list[str]) -> str:
    """The one that yields only numbers, or else the one that splits most lines alike."""
    agreement = {}
    for separator in _SEPARATORS:
        try:
            rows = list(
                csv.reader(_tidied(lines, separator), delimiter=separator, skipinitialspace=True)
            )
        except csv.Error:
            continue
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if 2 * widths.total() < len(rows) or not widths:
            continue
        words = {cell.strip() for row in rows[len(rows) // 2 :] for cell in row} - {""}
        if words and not any(math.isnan(number(word)) for word in words):
            return separator
        # Names and dates hold spaces, so spaces separate only where nothing else does.
        agreement[separator] = 0 if separator == " " else max(widths.values())
    return max(agreement, key=agreement.__getitem__, default=",")
