"""The files to upload for each kind of folder. Files that the user added are left out."""

import json
from pathlib import Path

from syntactic_anomalies.core.cards import render_card
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat, PathLike
from syntactic_anomalies.core.paths import shipped_folder
from syntactic_anomalies.hub.metric_space import metric_space
from syntactic_anomalies.hub.upload import Upload, files_named
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET
from syntactic_anomalies.pairs.storage import files_of, open_dataset
from syntactic_anomalies.probes.saving import load_probe
from syntactic_anomalies.reporting.elements import number
from syntactic_anomalies.reporting.probes.encoders import encoders_of, tasks_of
from syntactic_anomalies.results.localization import WordResults
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.storage import (
    PREFERENCE_RESULTS,
    PROBE_RESULTS,
    STRESS_RESULTS,
    read_results,
)
from syntactic_anomalies.stress.layout import STRESS_DATASET


def upload_of(source: PathLike, repo_id: str, space_sdk: str = "static") -> Upload:
    folder = Path(source).expanduser()
    for dataset_format in (ANOMALY_DATASET, STRESS_DATASET):
        if dataset_format.holds(folder):
            return _dataset(folder, dataset_format)
    if PROBE_RESULTS.holds(folder):
        return _probes(folder, repo_id)
    for kind, results in (("stress", STRESS_RESULTS), ("preference", PREFERENCE_RESULTS)):
        if results.holds(folder):
            raise InputError(f"{folder} holds {kind} results, which have no probes to publish.")
    for metric in (folder.resolve(), shipped_folder("metrics") / folder):
        if (metric / f"{metric.name}.py").is_file() and (metric / "app.py").is_file():
            return metric_space(metric, repo_id.split("/")[1], space_sdk)
    raise InputError(
        f"{folder} is nothing to publish. Name a folder that `build`, `stress build` or `probe` "
        "wrote, or a metric: anomaly_detection or nli_stress."
    )


def _dataset(folder: Path, folder_format: FolderFormat) -> Upload:
    dataset = open_dataset(folder, folder_format)
    names = ["README.md", folder_format.manifest]
    for config, splits in dataset.configs.items():
        for split, entry in splits.items():
            # Reading a file refuses one that has changed.
            shards = zip(files_of(entry), dataset.shards(config, split), strict=True)
            names += [file["path"] for file, _ in shards]
    parquet = r"[^/]+/[^/]+-[0-9a-f]{12}\.parquet"
    files = files_named(folder, names)
    if dataset.manifest.get("command"):  # It shows the user's paths.
        public = json.dumps(dataset.manifest | {"command": None}, indent=1) + "\n"
        files[folder_format.manifest] = public.encode()
    return Upload("dataset", files, folder_format.manifest, parquet, folder_format)


def _probes(folder: Path, repo_id: str) -> Upload:
    """Without the predictions and the report, which quote the corpus."""
    run = read_results(folder)
    names = ["results.jsonl", PROBE_RESULTS.manifest]
    for entry in run.manifest["probes"]:
        load_probe(folder, entry)  # Refuses a damaged one.
        names.append(entry["path"])
    encoders = encoders_of([run])
    tasks = tasks_of(encoders)
    accuracies = {e.label: [number(e.pick("detection", task)) for task in tasks] for e in encoders}
    located = {e.name: e.words for e in encoders}
    words = [
        (name, task, layer, [number(m) for m in _word_figures(found, task)])
        for name, found in located.items()
        for task, layer in found.layers.items()
    ]
    tables = {"tasks": tasks, "accuracies": accuracies, "words": words}
    card = render_card("probes.md", repo_id=repo_id, run=run.manifest, **tables)
    files = files_named(folder, names) | {"README.md": card.encode()}
    probes = r"probes/\d+-[^/]+\.safetensors"
    return Upload("model", files, PROBE_RESULTS.manifest, probes, PROBE_RESULTS)


def _word_figures(found: WordResults, task: str) -> list[Measurement | None]:
    own = [found.pick(task, metric) for metric in ("precision", "recall", "f1", "hit_rate")]
    return [*own, found.false_alarms(task)]
