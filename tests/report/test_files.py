import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

import mrfbench as mb
from benchmarks.synthetic_results import store, synthetic_results
from mrfbench.cli import main
from mrfbench.report import canvas
from mrfbench.report.looks import Looks
from mrfbench.report.plots import pareto_front

SMALL = {"beta": [1.0], "samples": [1000]}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def blank_figures(monkeypatch):
    """Figures are laid out but not rendered, which is most of a report's time."""
    monkeypatch.setattr(canvas, "files", lambda figure: {"svg": b"", "pdf": b""})


def test_the_same_results_give_the_same_bytes(report, awkward_results, tmp_path):
    shuffled = store(awkward_results.sample(frac=1, random_state=0), tmp_path)
    # A new process has another hash seed.
    subprocess.run([sys.executable, "-m", "mrfbench", "report", shuffled], check=True)
    assert contents(shuffled / "report") == contents(report)


def test_markdown_keeps_names_as_text(report, awkward_names):
    tokens = (
        MarkdownIt("commonmark").enable("table").parse((report / "README.md").read_text("utf-8"))
    )
    inline = [token.children for token in tokens if token.type == "inline"]
    plain = {parts[0].content for parts in inline if [part.type for part in parts] == ["text"]}
    assert plain >= {*awkward_names, "Leaderboard: <b>p_1</b> $"}
    assert not [part for parts in inline for part in parts if "html" in part.type]
    assert "\\$x^2\\$" in (report / "README.md").read_text("utf-8")


def test_csv_holds_the_figures_numbers_and_no_formula(report, awkward_results, awkward_names):
    guarded = [name.replace("=", "'=") for name in awkward_names]
    assert pd.read_csv(report / "leaderboard.csv")["learner"].tolist() == guarded
    cells = pd.read_csv(report / "figures/cells.csv").set_index(["learner", "beta"])
    own = awkward_results[awkward_results["learner"] == awkward_names[0]]
    columns = ["rel_error", "graph_ap", "seconds", "cramer_rao"]
    expected = own.groupby("beta")[columns].median()
    np.testing.assert_allclose(cells.loc[awkward_names[0], columns], expected, rtol=1e-3)
    assert cells.loc[awkward_names[-1], "seconds"].isna().all()


def test_figures_keep_names_as_text(report, awkward_names):
    def texts(name):
        root = ElementTree.parse(report / f"figures/{name}.svg").getroot()
        assert not root.findall(".//{*}script")
        assert (report / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        return {element.text for element in root.findall(".//{*}text")}

    assert texts("error_vs_beta") >= {*awkward_names, "zero", "Cramér–Rao"}
    assert texts("graph_recovery") >= set(awkward_names)
    assert set(awkward_names) - texts("error_vs_time") == {awkward_names[-1]}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("main_file", ["leaderboard.tex", "paper.tex"])
def test_latex_compiles_alone_and_in_a_paper(report, tmp_path, main_file):
    shutil.copy(report / "leaderboard.tex", tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}"
        r"\begin{document}\input{leaderboard}\typeout{carried on}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", main_file]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-1000:]
    assert ("carried on" in done.stdout) == (main_file == "paper.tex")
    source = (tmp_path / "leaderboard.tex").read_text("ascii")
    assert r"a\textbar{}b\_c 5\%" in source and r"\textless{}script\textgreater{}" in source


def test_the_methods_state_what_was_run(tmp_path, blank_figures):
    options = '{"field": "none", "reveal": "width,graph"}'
    results = synthetic_results({"a": 1, "b": 2}, **SMALL).assign(problem_options=options)
    results.loc[0, ["status", "message"]] = "timeout", "Too slow."
    results.loc[[2, 3], "certified"] = False
    mb.write_report(results, tmp_path)
    page = (tmp_path / "README.md").read_text("utf-8")
    for fact in [
        "(field=none, reveal=width+graph) with n = 16 spins at β = 1,",
        "Of 20 trials, 1 failed and 0 were skipped",
        "The draws of 1 instance are not certified",
        "| a | timeout | 1 | Too slow. |",
    ]:
        assert fact in page


def test_a_bound_that_most_instances_lack_is_not_shown(tmp_path, blank_figures):
    results = synthetic_results({"a": 1}, **SMALL)
    results.loc[results["replicate"] > 2, "cramer_rao"] = np.nan
    mb.write_report(results, tmp_path)
    assert pd.read_csv(tmp_path / "figures/cells.csv")["cramer_rao"].isna().all()


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda rows: rows[rows["replicate"] == 0], "are all ties"),
        (
            lambda rows: rows.assign(status=rows["learner"].map({"a": "error", "b": "ok"})),
            "no result",
        ),
        (lambda rows: rows.assign(status="crashed"), "| a | failed |"),
        (lambda rows: rows.assign(status="unconverged"), "Left out: 10 of 10 instances"),
        (lambda rows: rows.assign(beta=0.0, rel_error=np.nan), "Ranked by largest error"),
    ],
)
def test_thin_results_give_a_sensible_report(change, expected, tmp_path, blank_figures):
    mb.write_report(change(synthetic_results({"a": 1, "b": 2}, **SMALL)), tmp_path)
    page = (tmp_path / "README.md").read_text("utf-8")
    assert expected in page and "nan" not in page.lower()


def test_an_empty_folder_gets_a_clear_message(tmp_path):
    result = CliRunner().invoke(main, ["report", str(tmp_path)])
    assert result.exit_code == 2 and "holds no results" in result.stderr
    assert not list(tmp_path.iterdir())


def test_only_a_reports_own_files_are_replaced(tmp_path, blank_figures):
    results = synthetic_results({"a": 1}, **SMALL).assign(exact=False, seconds=np.nan)
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(mb.Error, match="no report wrote it"):
        mb.write_report(results, tmp_path)
    assert contents(tmp_path) == {Path("README.md"): b"mine"}

    figures = tmp_path / "out/figures"
    mb.write_report(results, figures.parent)
    (figures / "mine.svg").touch()
    mb.write_report(results.assign(graph_ap=np.nan), figures.parent)
    assert (figures / "mine.svg").exists() and not (figures / "graph_recovery.svg").exists()


def test_looks_are_distinct_and_those_of_built_in_learners_are_fixed():
    built_in = ["sparsitron", "glmtron", "pseudolikelihood", "rise", "elasso", "adaptive", "bethe"]
    names = [*built_in, *(f"mine-{index}" for index in range(18))]
    looks = Looks(names)
    assert len({str(looks[name]) for name in names}) == len(names)
    assert all(Looks([name])[name] == looks[name] for name in built_in)
    batches = looks.batches(names)
    assert max(map(len, batches)) <= 7 and sorted(np.concatenate(batches)) == sorted(names)


def test_the_pareto_front_holds_the_points_that_nothing_beats():
    points = np.random.default_rng(0).random((40, 2))
    expected = [i for i, point in enumerate(points) if not (points < point).all(axis=1).any()]
    front = pareto_front(pd.DataFrame(points, columns=["seconds", "value"]))
    assert sorted(front.index) == expected
