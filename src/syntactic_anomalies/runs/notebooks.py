"""The path that a run returns, which a notebook shows as the opening of its report."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.reporting.writing import opening_html
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.storage import read_runs

# Before Python 3.12, only the class of this system's paths can be extended.
_SystemPath: Any = type(Path())


class _ResultsPath(_SystemPath):
    _folders: Sequence[Path] = ()
    """A path that is made from this one has none."""

    def __repr__(self) -> str:
        return repr(Path(self))

    def __reduce__(self) -> Any:
        return Path, (str(self),)

    def _repr_html_(self) -> str | None:
        try:
            runs = read_runs(self._folders)
        except InputError:  # It has been moved or deleted since, and is shown as a path.
            return None
        return opening_html(compared_and_judged(runs)) if runs else None


def shown_in_notebooks(path: Path, folders: Sequence[PathLike]) -> Path:
    """`path`, which shows the opening of the report on these results `folders`."""
    shown = _ResultsPath(path)
    shown._folders = [Path(folder).expanduser().resolve() for folder in folders]
    return shown
