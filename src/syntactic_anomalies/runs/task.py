"""`Task`: what a command measures on one model, and how it compares several."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from syntactic_anomalies.core.folders import FolderFormat
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.results.manifest import Manifest
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.runs.options import RunOptions

Options = TypeVar("Options", bound=RunOptions)


class Task(ABC, Generic[Options]):
    """It never touches a results folder. The run loop decides what to measure, and saves it.

    A subclass reads its data when it is made, and sets `manifest`. All processes make the same
    calls on it.
    """

    format: ClassVar[FolderFormat]
    manifest: Manifest
    """Its `settings`, `dataset` and `inputs`, and whatever else run.json should hold.

    `command` is None if the data cannot be named on a command line.
    """
    compares: Collection[str] = ()
    """The analyses that `conclude` adds. Their stored rows are never reused."""

    def __init__(self, options: Options, models: list[ModelRef], processes: ProcessGroup) -> None:
        self.options, self.models, self.processes = options, models, processes
        self.loaded: dict[str, LoadedModel] = {}
        """Models of the run that `prepare` has loaded already, by name. They go first."""

    @abstractmethod
    def measure(self, model: LoadedModel) -> Results:
        """One model's figures, with its entry under `encoders` in their manifest."""

    def open(self, ref: ModelRef) -> LoadedModel:
        """The model as this task runs it. Nothing is loaded yet."""
        return LoadedModel(ref, self.processes, **self.options.for_model())

    def check(self, refs: Sequence[ModelRef], *, joins_others: bool) -> None:
        """Refuse before any work what would fail later, without loading any weights.

        `joins_others` says that the results will also hold models that are not in `refs`.
        """

    def further_inputs(self) -> Any:
        """Whatever the figures depend on beside the code, the model, `inputs` and the settings."""

    def resources(self) -> Any:
        """The downloads that it computes with, such as a parser. They count as code."""

    def fingerprint(self, model: LoadedModel) -> str | None:
        """Identifies a model that has no files to hash. With None, it is measured every time."""
        return None

    def prepare(self) -> Results:
        """The figures that belong to no model. It runs before the models do."""
        return Results({})

    def conclude(self, results: Results) -> Results:
        """Add what compares the models, to the results of them all."""
        return results


def dataset_entries(abouts: Sequence[Any]) -> Manifest:
    """What run.json says of a run's datasets. Demo data in any of them marks the run."""
    first, *others = abouts
    is_demo = any(each["demo_data"] for each in abouts)
    return {"dataset": first | {"demo_data": is_demo}, "test_datasets": others}
