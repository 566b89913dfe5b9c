import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (["cli"], {"torch", "spacy", "numpy", "pyarrow"}),
        (["anomalies", "scoring.detection", "scoring.intervals"], {"torch", "spacy"}),
        (
            ["models.encoders.transformer", "models.loading", "runs.probing.trainer"],
            {"datasets", "evaluate", "spacy", "sklearn"},
        ),
        (["runs.report", "results.storage"], {"torch", "spacy", "scipy.stats"}),
    ],
)
def test_heavy_libraries_are_paid_for_only_where_used(modules, unwanted):
    imports = "; ".join(f"import syntactic_anomalies.{module}" for module in modules)
    command = [sys.executable, "-c", f"{imports}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert unwanted.isdisjoint(loaded)
