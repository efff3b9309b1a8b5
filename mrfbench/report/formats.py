"""Tables as Markdown, LaTeX and CSV. Whatever a user named stays text in each."""

import io
import re
import unicodedata
from collections.abc import Iterable
from csv import writer as csv_writer
from typing import Any

import pandas as pd

from mrfbench.report.tables import Table
from mrfbench.report.wording import printable

_MARKDOWN_SPECIAL = re.compile(
    r"[\\`*|$~#]|(?<![^\W_])_|_(?![^\W_])"  # An underscore inside a word is plain.
    r"|(?<=\])\(|:(?=//|[\w+-]+:)|(?<=www)\."  # Links and emoji.
)
_LATEX_SYMBOLS = {
    **{symbol: "\\" + symbol for symbol in "&%$#_{}"},
    **{symbol: "{" + symbol + "}" for symbol in "[*"},
    "-": "-{}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "–": "--",
    "†": r"\dag{}",
    "ℓ": r"$\ell$",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "ł": r"\l{}",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi"
_LATEX_SYMBOLS |= {chr(ord("α") + i): f"$\\{name}$" for i, name in enumerate(_GREEK.split())}
_GREEK_AFTER_OMICRON = "pi rho varsigma sigma tau upsilon phi chi psi omega"
_LATEX_SYMBOLS |= {
    chr(ord("π") + i): f"$\\{name}$" for i, name in enumerate(_GREEK_AFTER_OMICRON.split())
}
_LATEX_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True)
)
_LATEX_START = r"""% Written by mrfbench report.
% Compile this file, or \input it in a document that uses booktabs.
\makeatletter
\ifx\@nodocument\relax
  \def\mrfbenchpage{}\def\mrfbenchend{}
\else
  \documentclass{article}
  \usepackage[margin=1in]{geometry}
  \usepackage{booktabs}
  \def\mrfbenchpage{\clearpage}\def\mrfbenchend{\end{document}}
  \begin{document}
  \sloppy
\fi
\makeatother
"""


def markdown(text: str) -> str:
    escaped = _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def markdown_table(table: Table) -> str:
    rule = [":--" if table.is_text(column) else "--:" for column in range(len(table.header))]
    lines = [list(map(markdown, table.header)), rule]
    for heading, rows in table.sections.items():
        if heading:
            label = f"*{markdown(heading)}*"
            lines.append([label * (name == "learner") for name in table.header])
        lines += [list(map(markdown, row)) for row in rows]
    body = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([body, *map(markdown, table.notes)])


def latex(text: str) -> str:
    # At the start of a row, [ and * would be read as part of the line break before it.
    return re.sub(r"""[^ -~]|[&%$#_{}\\~^<>|"`]|^[\[*]|-(?=-)""", _latex_symbol, printable(text))


def _latex_symbol(found: re.Match[str]) -> str:
    symbol = found[0]
    parts = unicodedata.normalize("NFD", symbol)
    letter, accent = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and accent in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[accent]}{{{letter}}}"
    # pdflatex stops at a character that its fonts lack.
    return _LATEX_SYMBOLS.get(symbol, f"(U+{ord(symbol):04X})")


def latex_table(table: Table) -> str:
    def line(row: list[str]) -> str:
        return " & ".join(map(latex, row)) + r" \\"

    width = len(table.header)
    alignment = "".join("l" if table.is_text(column) else "r" for column in range(width))
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{latex(' '.join([table.title + '.', *table.notes]))}}}\smallskip",
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(table.header),
    ]
    for heading, rows in table.sections.items():
        lines.append(r"\midrule")
        if heading:
            lines.append(rf"\multicolumn{{{width}}}{{l}}{{\emph{{{latex(heading)}}}}} \\")
        lines += map(line, rows)
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}"])


def latex_document(tables: Iterable[Table], methods: str) -> str:
    blocks = [_LATEX_START, rf"\paragraph{{Methods.}} {latex(methods)}"]
    for count, table in enumerate(tables, 1):
        # LaTeX holds only so many tables that wait for a place.
        blocks += [latex_table(table), *[r"\mrfbenchpage"] * (count % 12 == 0)]
    return "\n\n".join([*blocks, "\\mrfbenchend\n"])


def csv(frame: pd.DataFrame) -> str:
    """Scores have four digits. A spreadsheet reads what follows an apostrophe as text."""

    def field(value: Any, digits: int = 4) -> str:
        if isinstance(value, str):
            return re.sub(r"^(?=\s*[=+\-@])", "'", printable(value))
        if pd.isna(value):
            return ""
        is_whole = abs(value) < 1e15 and value == int(value)
        return str(int(value)) if is_whole else f"{value:.{digits}g}"

    # Beta names a cell, so it is not rounded.
    columns = [
        [field(name), *(field(value, 12 if name == "beta" else 4) for value in values.tolist())]
        for name, values in frame.items()
    ]
    text = io.StringIO()
    csv_writer(text, lineterminator="\n").writerows(zip(*columns, strict=True))
    return text.getvalue()
