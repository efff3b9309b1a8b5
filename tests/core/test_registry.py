import os
import subprocess
import sys

import pytest

import mrfbench as mb

PACKAGES = {
    "good": "def fit(samples, order, *, ridge=2.5):\n    'Says nothing.'\n"
    "@mb.hookimpl\ndef mrfbench_learners():\n    return {'fresh': fit, 'zero': fit}",
    "broken": "import a_module_that_is_missing",
    "misspelt": "@mb.hookimpl\ndef mrfbench_lerners():\n    return {}",
}


def test_broken_and_duplicate_plugins_are_named_and_the_rest_still_work(tmp_path):
    for name, source in PACKAGES.items():
        (tmp_path / f"{name}.py").write_text(f"import mrfbench as mb\n{source}\n")
        (info := tmp_path / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[mrfbench]\n{name} = {name}\n")
    listing = subprocess.run(
        [sys.executable, "-m", "mrfbench", "list"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=True,
    )
    for shown in ("fresh  (from good)", "Says nothing.", "ridge=2.5", "zero  (from mrfbench)"):
        assert shown in listing.stdout
    for named in ("a_module_that_is_missing", "'zero' is a duplicate", "mean 'mrfbench_learners'"):
        assert named in listing.stderr
    assert "Warning: mrfbench:" not in listing.stderr


def write_learner(folder, weight):
    folder.mkdir(exist_ok=True)
    (folder / "local_settings.py").write_text(f"WEIGHT = {weight}\n")
    (folder / "mine.py").write_text(
        "import mrfbench as mb\nfrom local_settings import WEIGHT\n"
        "def fit(samples):\n    return mb.MRF(2, {(0, 1): WEIGHT})\n"
    )
    return f"{folder / 'mine.py'}:fit"


def test_each_file_sees_its_own_neighbours_as_they_are_now(tmp_path):
    def weight(reference):
        return mb.learn(reference, [[1, -1]]).terms[0, 1]

    first, second = write_learner(tmp_path / "a", 1), write_learner(tmp_path / "b", 2)
    assert [weight(first), weight(second), weight(first)] == [1, 2, 1]
    write_learner(tmp_path / "a", 3)
    assert weight(first) == 3


@pytest.mark.parametrize(
    ("source", "suffix", "message"),
    [
        ("def fit(samples): ...", "", "Name the function too"),
        ("def fit(samples): ...", ":fitt", "Did you mean 'fit'"),
        ("x = 1\n1 / 0", ":fit", "at line 2: ZeroDivisionError"),
        ("def fit(:", ":fit", "SyntaxError"),
    ],
)
def test_a_wrong_file_names_the_cause(tmp_path, source, suffix, message):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(mb.Error, match=message):
        mb.learn(f"{tmp_path / 'mine.py'}{suffix}", [[1, -1]])
