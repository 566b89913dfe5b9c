"""The benchmarks import private modules, and are too slow to run here, so a move can break them."""

import runpy
import sys

import pytest
from support import ROOT

BENCHMARKS = ROOT / "benchmarks"
SCRIPTS = sorted(path.name for path in BENCHMARKS.glob("*.py") if "__main__" in path.read_text())


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_benchmarks_imports_resolve(script, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    assert callable(runpy.run_path(str(BENCHMARKS / script))["main"])


def test_a_commands_peak_memory_leaves_out_its_callers():
    timed_process = runpy.run_path(str(BENCHMARKS / "measuring.py"))["timed_process"]
    held = b"x" * 300_000_000
    _, peak, printed = timed_process(sys.executable, "-c", "print(len(b'x' * 100_000_000))")
    assert printed == "100000000\n"
    assert 0.1 < peak < 0.2 < len(held) / 1e9
