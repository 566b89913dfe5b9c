"""The benchmarks import private modules, and are too slow to run here, so a move can break them."""

import runpy

import pytest
from support import ROOT

BENCHMARKS = ROOT / "benchmarks"
SCRIPTS = sorted(path.name for path in BENCHMARKS.glob("*.py") if "__main__" in path.read_text())


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_benchmarks_imports_resolve(script, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    assert callable(runpy.run_path(str(BENCHMARKS / script))["main"])
