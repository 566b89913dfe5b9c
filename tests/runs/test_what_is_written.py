"""What reaches the terminal and the disk, besides the figures."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from support import ROOT

import syntactic_anomalies as sa
from syntactic_anomalies.core.code import library_versions
from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.exports import drawn

STORED = ROOT / "tests/formats"
NAME = "red\x1b[31m\x07\x9b"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def test_control_characters_reach_neither_the_terminal_nor_a_report(tmp_path, cli):
    options = ["--data", STORED / "anomaly-dataset-1", "--probe", "logreg", "--out", tmp_path / "a"]
    (tmp_path / f"{NAME}.py").write_text("embed = lambda batch: [[len(text)] for text in batch]")
    encoders = ["--encoder", "bow", "--encoder", f"python:{tmp_path / NAME}.py:embed"]
    code, *shown = cli("probe", *encoders, *options)
    (tmp_path / "mine.txt").write_text(f"It is {NAME} now.", encoding="utf-8")
    scored, *printed = cli("score", tmp_path / "a", tmp_path / "mine.txt")
    assert code == scored == 0 and "red\ufffd" in shown[0] and "It is red" in printed[0]
    sa.report(tmp_path / "a", out=tmp_path / "page")
    files = [path for path in (tmp_path / "page").rglob("*") if path.is_file()]
    assert {path.suffix for path in files} >= {".svg", ".csv", ".html"}
    for text in (*shown, *printed, *(path.read_text(encoding="utf-8") for path in files)):
        assert not CONTROL.search(text)
    assert not list(tmp_path.rglob("*.lock"))


def test_every_kind_of_plot_is_valid_xml_whatever_its_names():
    series = {NAME: [{"value": 0.7, "ci_low": 0.6, "ci_high": 0.8}]}
    for plot in (
        *plots.bars("", [NAME], series, axis=""),
        plots.heat_map("", series, [NAME], axes_titles=("", ""), floor=0.5),
        *plots.curves("", [0], series, step_axis=""),
    ):
        assert ElementTree.fromstring(drawn(plot, "svg", {})).tag.endswith("svg")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.slow
def test_a_full_disk_under_score_is_one_message(tmp_path):
    (tmp_path / "mine.txt").write_text("It rains.")
    command = [sys.executable, "-m", "syntactic_anomalies", "score", STORED / "probe-results-1"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*command, tmp_path / "mine.txt"], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith("Error: Could not write the output")
    assert done.stderr.count("No space left") == 1


def test_the_recorded_version_is_that_of_the_copy_that_python_imports(tmp_path, monkeypatch):
    (tmp_path / "numpy-0.1.dist-info").mkdir()
    (tmp_path / "numpy-0.1.dist-info/METADATA").write_text("Name: numpy\nVersion: 0.1\n")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    assert library_versions.__wrapped__()["numpy"] == np.__version__
