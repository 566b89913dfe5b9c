"""What the terminal shows of a finished run."""

from pathlib import Path

from syntactic_anomalies.cli.console import say, show_table
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import DEMO_NOTICE


def show_results(folder: Path) -> None:
    """One table and the warnings of a finished run."""
    if not progress.is_main_process():
        return
    from syntactic_anomalies.reporting.elements import Cell, Number, cell_text
    from syntactic_anomalies.reporting.opening import notes_of
    from syntactic_anomalies.reporting.studies import Studies
    from syntactic_anomalies.reporting.summary import summary_table, summary_warnings
    from syntactic_anomalies.results.findings import judged
    from syntactic_anomalies.results.storage import read_results

    def text(cell: Cell) -> str:
        return f"{cell.text} {cell.interval}" if isinstance(cell, Number) else cell_text(cell)

    run = read_results(folder)
    studies = Studies.of(judged([run]).runs)
    table = summary_table(studies)
    show_table(table.title, table.header, [list(map(text, row)) for row in table.rows])
    say("\nBrackets are 95% intervals. The report explains each figure, and has the rest.")
    for warning in summary_warnings(studies):
        say(f"Warning on {warning}")
    for note in notes_of(run):
        say(f"Note: {note}")
    if run.manifest["dataset"]["demo_data"]:
        say(DEMO_NOTICE)
    say(f"Wrote {folder / 'results.jsonl'} and {folder / 'report.html'}.")
