import pytest


@pytest.fixture
def no_report(monkeypatch):
    """Drawing the report takes most of a small run's time."""
    monkeypatch.setattr("syntactic_anomalies.runs.output.write_report", lambda *_: None)
