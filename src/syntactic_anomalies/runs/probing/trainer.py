"""`probe` and `ProbeTrainer`: a dataset and encoders in, a results folder out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from syntactic_anomalies.core.arguments import is_path
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import documenting, takes_read_options
from syntactic_anomalies.models.encoders.protocol import Layers
from syntactic_anomalies.models.naming.checkpoints import Checkpoints
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpec, ModelSpecs, unwrapped
from syntactic_anomalies.results.manifest import default_model
from syntactic_anomalies.results.measurements import GENERAL, GENERAL_WORDS, LOCALIZATION, matching
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.runs.loop import Run
from syntactic_anomalies.runs.options import ProbeOptions
from syntactic_anomalies.runs.probing.task import ProbeTask
from syntactic_anomalies.scoring.detection import Metrics, transfer_metrics


@takes_read_options()
@documenting(ProbeOptions)
def probe(
    encoder: ModelSpecs | None = None,
    *,
    tokenizer: Any = None,
    checkpoints: Checkpoints | None = None,
    data: Any = "syntactic_anomalies",
    config: str | Sequence[str] | None = None,
    probe: str = "mlp",
    layers: Layers = "last",
    pooling: str | Sequence[str] | None = None,
    dtype: str = "auto",
    analysis: str | Sequence[str] | None = None,
    external: Mapping[str, PathLike] | Sequence[str] | None = None,
    clean: PathLike | None = None,
    column: str | None = None,
    normal: str | None = None,
    controls: bool = False,
    surprisal: PathLike | None = None,
    preference: bool = False,
    start_token: str = "auto",
    locate: bool = False,
    test: Any = None,
    seeds: int = 1,
    out: PathLike = "results",
    append: bool = False,
    trust_remote_code: bool = False,
    **reading: Any,
) -> Path:
    """Run the study on frozen encoders, and return the path of the results folder."""
    return Run(ProbeTask, ProbeOptions(**locals())).complete()


class ProbeTrainer:
    """Trains and tests probes on frozen encoders: `train`, then `evaluate` and `save`.

    Under `accelerate launch`, every process makes the same calls and gets the same answers.
    """

    @takes_read_options()
    @documenting(ProbeOptions)
    def __init__(
        self,
        encoder: ModelSpecs | None = None,
        data: Any = "syntactic_anomalies",
        *,
        tokenizer: Any = None,
        checkpoints: Checkpoints | None = None,
        data_source: PathLike | None = None,
        config: str | Sequence[str] | None = None,
        probe: str = "mlp",
        layers: Layers = "last",
        pooling: str | Sequence[str] | None = None,
        dtype: str = "auto",
        analysis: str | Sequence[str] | None = None,
        external: Mapping[str, PathLike] | Sequence[str] | None = None,
        clean: PathLike | None = None,
        column: str | None = None,
        normal: str | None = None,
        controls: bool = False,
        surprisal: PathLike | None = None,
        preference: bool = False,
        start_token: str = "auto",
        locate: bool = False,
        test: Any = None,
        seeds: int = 1,
        out: PathLike | None = None,
        append: bool = False,
        trust_remote_code: bool = False,
        accelerator: Any = None,
        **reading: Any,
    ) -> None:
        """Read and check the data. No encoder is loaded yet.

        Args:
            out: With a results folder, each encoder is saved as it finishes, and a failed run
                goes on from there. Otherwise finished encoders are kept in the trainer.
            accelerator: An `Accelerator` whose processes share the work. Default: all that the
                launcher started.
        """
        given = {name: value for name, value in locals().items() if name != "self"}
        accelerator = given.pop("accelerator")
        self._run = Run(ProbeTask, ProbeOptions(**given), accelerator)

    def train(self) -> None:
        """Run the analyses on each encoder in turn, with one encoder in memory at a time."""
        self._run.measure()

    def evaluate(
        self,
        encoder: ModelSpec | None = None,
        *,
        layer: int | None = None,
        pooling: str | None = None,
    ) -> dict[str, dict[str, Metrics]]:
        """The test metrics as `result[source][target]`, averaged over the seeds.

        They are what the metric's `transfer` config gives.

        Args:
            encoder: Its name, or the object that was passed. Default: the last checkpoint, or
                else the first encoder.
            layer: Default: the deepest that was probed.
            pooling: Default: the first that was probed.
        """
        run = self._run
        if not (run.results or run.finished):
            raise InputError("No encoder has finished yet. Call train() first.")
        results = run.results or Results.joined(list(run.finished.values()))
        source = unwrapped(encoder)
        named = (ref.name for ref in run.task.models if ref.source is source)
        name: Any = next(named, encoder or default_model(results.manifest["encoders"]))
        if is_path(name) and name not in results.manifest["encoders"]:
            name = ModelRef.of(name).name
        return _transfer_matrix(results, name, layer, pooling)

    def save(self, out: PathLike | None = None) -> Path:
        """Write a results folder with its report, and return its path.

        After a failed `train`, the finished encoders go into a folder beside it instead.

        Args:
            out: The folder. An earlier run in it is kept aside. Default: the trainer's `out`, or
                else `results`.
        """
        return self._run.save(out)


def _transfer_matrix(
    results: Results, encoder: str, layer: int | None, pooling: str | None
) -> dict[str, dict[str, Metrics]]:
    """Where the transfer analysis did not run, each source has only itself as a target."""
    check_choice("encoder", encoder, results.manifest["encoders"])
    table = matching(results.predictions, encoder=encoder)
    table = table.filter(~pc.field("analysis").isin([LOCALIZATION, GENERAL, GENERAL_WORDS]))
    main_view = results.manifest["encoders"][encoder]["main_view"]
    analysis = "transfer" if matching(table, analysis="transfer") else "detection"
    for field, wanted in (("layer", layer), ("pooling", pooling)):
        wanted = main_view[field] if wanted is None else wanted
        if wanted is not None and main_view[field] is None:
            raise InputError(f"{encoder} has no {field} to choose. Leave out {field}=.")
        check_choice(field, str(wanted), map(str, table[field].unique().to_pylist()))
        table = matching(table, **{field: wanted})
    if not (table := matching(table, analysis=analysis)):
        raise InputError(
            'With layers="all", transfer runs only at the last and the best layer. List the layers '
            'that you want, make the ProbeTrainer with analysis="detection", or read detection '
            "from `load_results`."
        )
    by_seed = [_scored(matching(table, seed=seed)) for seed in table["seed"].unique().to_pylist()]
    return {
        source: {target: _mean([seed[source][target] for seed in by_seed]) for target in targets}
        for source, targets in by_seed[0].items()
    }


def _scored(table: pa.Table) -> dict[str, dict[str, Metrics]]:
    scores, *rest = (table[name].to_numpy() for name in ("probability", "label", "train", "test"))
    return transfer_metrics(scores > 0.5, *rest)


def _mean(by_seed: list[Metrics]) -> Metrics:
    """A metric that is undefined for one seed has no mean."""
    means: Metrics = {}
    for name in by_seed[0]:
        values = [value for metrics in by_seed if (value := metrics[name]) is not None]
        means[name] = fmean(values) if len(values) == len(by_seed) else None
    return means
