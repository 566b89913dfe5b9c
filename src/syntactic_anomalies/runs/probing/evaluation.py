"""A run's predictions, scored as the `anomaly_detection` metric scores them."""

from statistics import fmean

import pyarrow as pa
import pyarrow.compute as pc

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.results.measurements import LOCALIZATION, matching
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.scoring.detection import Metrics, transfer_metrics


def transfer_matrix(
    results: Results, encoder: str, layer: int | None, pooling: str | None
) -> dict[str, dict[str, Metrics]]:
    """Where the transfer analysis did not run, each source has only itself as a target."""
    check_choice("encoder", encoder, results.manifest["encoders"])
    table = matching(results.predictions, encoder=encoder)
    table = table.filter(pc.field("analysis") != LOCALIZATION)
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
