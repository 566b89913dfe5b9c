"""A warning that bears on the measurements is also kept as a note of the run."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from syntactic_anomalies.core.errors import InputWarning, Note


@contextmanager
def noting_warnings(note: Note) -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("always", InputWarning)
        show = warnings.showwarning

        def note_and_show(message: Any, category: type[Warning], *place: Any, **more: Any) -> None:
            if category is InputWarning:
                note(str(message))
            elif category.__name__ == "ConvergenceWarning":
                note("Some logistic regressions stopped before they had converged.")
                return
            show(message, category, *place, **more)

        warnings.showwarning = note_and_show
        yield
