"""What one commit to the Hub holds: a dataset, the probes of a run, or a metric as a Space."""

import html
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from huggingface_hub import SpaceCard

from syntactic_anomalies.core.cards import hub_code, render_card
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat, PathLike
from syntactic_anomalies.core.paths import PACKAGE, shipped_folder
from syntactic_anomalies.hub.local_paths import LocalPaths
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET
from syntactic_anomalies.pairs.storage import files_of, open_dataset
from syntactic_anomalies.probes.probe import load_probe
from syntactic_anomalies.reporting.elements import Number, number
from syntactic_anomalies.reporting.probes.encoders import (
    EncoderResults,
    encoders_of,
    one_for_each,
    tasks_of,
)
from syntactic_anomalies.results.localization import WordResults
from syntactic_anomalies.results.measurements import GENERAL, GENERAL_WORDS, Measurement
from syntactic_anomalies.results.storage import (
    PROBE_RESULTS,
    WITHOUT_PROBES,
    read_results,
)
from syntactic_anomalies.stress.layout import STRESS_DATASET

_LANGUAGE_CODE = re.compile(r"(?<=\nlanguage:\n- )\w+[-_][\w-]+")


@dataclass(frozen=True)
class Upload:
    repo_type: str
    files: dict[str, Path | bytes]
    """By path in the repository."""
    marker: str
    """The file that shows a repository to hold an earlier upload of this kind."""
    replaceable: str = ""
    """A pattern for the paths that an earlier upload may have left behind."""
    format: FolderFormat | None = None
    """What the marker must be the manifest of."""


def files_named(folder: Path, names: list[str]) -> dict[str, Path | bytes]:
    for name in names:
        # A manifest from someone else must not get other files uploaded.
        if Path(name).is_absolute() or ".." in Path(name).parts or not (folder / name).is_file():
            raise InputError(f"{folder} is incomplete: it has no {name}.")
    return {name: folder / name for name in names}


def upload_of(source: PathLike, repo_id: str, space_sdk: str = "static") -> Upload:
    folder = Path(source).expanduser()
    for dataset_format in (ANOMALY_DATASET, STRESS_DATASET):
        if dataset_format.holds(folder):
            return _dataset(folder, dataset_format)
    if PROBE_RESULTS.holds(folder):
        return _probes(folder, repo_id)
    for results in WITHOUT_PROBES:
        if results.holds(folder):
            kind = results.name.removesuffix("-results")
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
    paths = LocalPaths(dataset.manifest)
    files[folder_format.manifest] = _as_json(paths.removed_from(dataset.manifest))
    card = paths.removed_from((folder / "README.md").read_text(encoding="utf-8"))
    # The card of an earlier release may have a code that the Hub refuses.
    card = _LANGUAGE_CODE.sub(lambda found: hub_code(found[0]), card, count=1)
    files["README.md"] = card.encode()
    return Upload("dataset", files, folder_format.manifest, parquet, folder_format)


def _probes(folder: Path, repo_id: str) -> Upload:
    """Without the predictions and the report, which quote the corpus."""
    run = read_results(folder)
    # Its hashes would tell whether a sentence is in the corpus.
    run.manifest.pop("trained_on", None)
    paths = LocalPaths(run.manifest)
    run = replace(
        run,
        manifest=paths.removed_from(run.manifest),
        measurements=paths.removed_from(run.measurements),
    )
    names = []
    for entry in run.manifest["probes"]:
        load_probe(folder, entry)  # Refuses a damaged one.
        names.append(entry["path"])
    encoders = encoders_of([run], shorten=str)
    tasks = tasks_of(encoders)
    accuracies = {e.label: [number(e.pick("detection", task)) for task in tasks] for e in encoders}
    located = {e.name: e.words for e in encoders}
    words = [
        (name, task, layer, [number(m) for m in _word_figures(found, task)])
        for name, found in located.items()
        for task, layer in found.layers.items()
    ]
    tables: dict[str, Any] = {"tasks": tasks, "accuracies": accuracies, "words": words}
    tables |= {name: _general_rows(encoders, name) for name in (GENERAL, GENERAL_WORDS)}
    card = render_card("probes.md", repo_id=repo_id, run=run.manifest, **tables)
    rows = "".join(json.dumps(row) + "\n" for row in run.measurements).encode()
    files: dict[str, Path | bytes] = {"results.jsonl": rows, "run.json": _as_json(run.manifest)}
    files |= files_named(folder, names) | {"README.md": card.encode()}
    probes = r"probes/\d+-[^/]+\.safetensors"
    return Upload("model", files, PROBE_RESULTS.manifest, probes, PROBE_RESULTS)


def _as_json(manifest: Any) -> bytes:
    return (json.dumps(manifest, indent=1) + "\n").encode()


def _general_rows(
    encoders: Sequence[EncoderResults], analysis: str
) -> list[tuple[str, str | None, str, list[Number | None]]]:
    rows = []
    for encoder in one_for_each(encoders):
        if found := encoder.general.get(analysis):
            for task in found.tasks:
                figure = found.pick(task, found.metric)
                if analysis == GENERAL and found.has_one_task:
                    figure = figure or encoder.chosen.get(task)
                figures = [figure, *found.at_threshold(task), found.false_alarms]
                rows.append((encoder.name, found.place, task, list(map(number, figures))))
    return rows


def _word_figures(found: WordResults, task: str) -> list[Measurement | None]:
    own = [found.pick(task, metric) for metric in ("precision", "recall", "f1", "hit_rate")]
    return [*own, found.false_alarms(task)]


_SCORING_IMPORT = re.compile(r"^from syntactic_anomalies\.scoring\.(\w+) import", re.M)
_CARRIED = "carried_scoring"
_STATIC_PAGE = """\
<!doctype html>
<meta charset="utf-8">
<title>{title}</title>
<pre style="white-space: pre-wrap">{text}</pre>
"""


def metric_space(folder: Path, name: str, sdk: str) -> Upload:
    """evaluate looks for a script named as the Space is, and fetches its relative imports."""
    if "." in name or name in ("app", _CARRIED):
        raise InputError(f"evaluate could not import a metric called {name!r}. Choose another id.")
    script = (folder / f"{folder.name}.py").read_text(encoding="utf-8")
    modules = _SCORING_IMPORT.findall(script)
    if not modules:
        raise InputError(f"{folder} must import from a syntactic_anomalies.scoring file.")
    carried = ((PACKAGE / "scoring" / f"{module}.py").read_bytes() for module in modules)
    app = (folder / "app.py").read_text(encoding="utf-8")
    files = files_named(folder, ["README.md", "requirements.txt"]) | {
        f"{name}.py": _SCORING_IMPORT.sub(f"from .{_CARRIED} import", script).encode(),
        f"{_CARRIED}.py": b"\n\n".join(carried),
        "app.py": app.replace(f'"{folder.name}.py"', f'"{name}.py"').encode(),
    }
    card = SpaceCard((folder / "README.md").read_text(encoding="utf-8"))
    card.data["sdk"], card.data["app_file"] = sdk, "index.html" if sdk == "static" else "app.py"
    page = _STATIC_PAGE.format(title=html.escape(name), text=html.escape(card.text.strip()))
    files |= {"README.md": str(card).encode(), "index.html": page.encode()}
    return Upload("space", files, f"{_CARRIED}.py")
