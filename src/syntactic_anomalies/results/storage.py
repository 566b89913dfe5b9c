"""The results folder: results.jsonl, predictions.parquet, run.json and the probes."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet as pq

from syntactic_anomalies import __version__
from syntactic_anomalies.core.code import library_versions
from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.folders import FolderFormat, PathLike, manifest_at
from syntactic_anomalies.core.hashing import digest, file_digest
from syntactic_anomalies.core.hub_client import local_file, local_folder
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.results.manifest import Manifest, outdated_notice
from syntactic_anomalies.results.measurements import INTEGER_FIELDS, Measurement
from syntactic_anomalies.results.results import Results, SavedProbe
from syntactic_anomalies.results.tidy_tables import TIDY_TABLES, write_tidy_tables
from syntactic_anomalies.results.upgrading import upgraded

if TYPE_CHECKING:
    from pandas import DataFrame

_REPORT = (
    r"report\.html|\.report_files\.lock"
    r"|report_files/(files\.json|\d+-[\w-]*\.(svg|csv|pdf|tex))"
)


def results_format(name: str, version: int, command: str) -> FolderFormat:
    """The format of one kind of run. Its `name` ends in "-results"."""
    return FolderFormat(name, version, "run.json", command, derived=_REPORT)


PROBE_RESULTS = results_format("probe-results", 2, "probe")
STRESS_RESULTS = results_format("stress-results", 1, "stress run")
PREFERENCE_RESULTS = results_format("preference-results", 1, "prefer")
SURPRISAL_RESULTS = results_format("surprisal-results", 1, "surprisal")
INTERVENTION_RESULTS = results_format("intervention-results", 1, "intervene")
WITHOUT_PROBES = (STRESS_RESULTS, PREFERENCE_RESULTS, SURPRISAL_RESULTS, INTERVENTION_RESULTS)
_KINDS = {kind.name: kind for kind in (PROBE_RESULTS, *WITHOUT_PROBES)}

_INTEGERS = dict.fromkeys(INTEGER_FIELDS, "Int64")
_FLOATS = dict.fromkeys(["value", "ci_low", "ci_high"], "float64")


def write_results(
    out: Path, folder_format: FolderFormat, results: Results, *, keep_earlier: bool = True
) -> None:
    """`keep_earlier` is that of `FolderFormat.writing`."""
    packages = {"syntactic-anomalies": __version__} | library_versions()
    manifest: dict[str, Any] = {**results.manifest, "packages": packages, "probes": []}
    with folder_format.writing(out, manifest, keep_earlier=keep_earlier) as folder:
        lines = [json.dumps(row, allow_nan=False) + "\n" for row in results.measurements]
        (folder / "results.jsonl").write_text("".join(lines), encoding="utf-8")
        with (folder / "predictions.parquet").open("wb") as file:
            pq.write_table(results.predictions, file, compression="zstd")
        tables = write_tidy_tables(folder, results.predictions)
        for number, (about, content) in enumerate(results.probes):
            task = re.sub(r"[^\w.-]", "_", about["train"])[:50]
            path = f"probes/{number:04}-{task}.safetensors"
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(content)
            manifest["probes"].append({"path": path, **about})
        manifest["checksum"] = _checksum(folder, manifest["probes"], tables)


def read_results(source: PathLike, *, with_probes: bool = False) -> Results:
    folder = Path(source).expanduser()
    manifest = read_manifest(folder)
    measurements = _read_measurements(folder)
    if not (folder / "predictions.parquet").exists():
        raise InputError(
            f"{folder} has no predictions.parquet, which a published copy leaves out. Use the "
            "folder that the run wrote, or read the figures with sa.load_results."
        )
    try:
        predictions = pq.read_table(folder / "predictions.parquet")
        probes = [_read_probe(folder, entry) for entry in manifest["probes"] if with_probes]
    except (OSError, ValueError) as error:
        raise _damaged(folder, error) from error
    if read_manifest(folder).get("checksum") != manifest.get("checksum"):
        return read_results(folder, with_probes=with_probes)  # Another run took its place.
    return Results(manifest, measurements, predictions, probes, folder.resolve().name)


def read_runs(folders: Sequence[PathLike]) -> list[Results]:
    """If two folders have one name, all are numbered."""
    runs = list(map(read_results, folders))
    if len({run.name for run in runs}) == len(runs):
        return runs
    return [replace(run, name=f"{run.name} {number}") for number, run in enumerate(runs, start=1)]


def is_as_written(folder: Path, manifest: Manifest) -> bool:
    """False if its figures have been edited. Earlier releases left no way to tell."""
    checksum = manifest.get("checksum")
    tables = [name for name in TIDY_TABLES if name in manifest.get("files", ())]
    if not all((folder / name).is_file() for name in tables):
        return False
    return checksum is None or checksum == _checksum(folder, manifest["probes"], tables)


def read_measurements(folder: Path) -> Results:
    """Without the predictions, which a published copy lacks."""
    return Results(read_manifest(folder), _read_measurements(folder))


def load_results(results: PathLike) -> "DataFrame":
    """A run's results.jsonl as a DataFrame, with a row for each measurement.

    Args:
        results: A results folder, or the Hub id of its published copy.
    """
    import pandas as pd

    folder = local_folder(results, "model", whole=False)
    local_file(results, "model", folder, "results.jsonl")
    run = read_measurements(folder)
    if run.manifest["outdated"]:
        remark(outdated_notice(run.manifest))
    return pd.DataFrame(run.measurements).astype(_INTEGERS | _FLOATS)


def read_manifest(folder: Path) -> Manifest:
    """Of any kind of run."""
    stored = manifest_at(folder / "run.json")
    if (name := str(stored.get("format"))) not in _KINDS and name.endswith("-results"):
        return upgraded(stored)  # Every kind has the same files, so its rows can be shown.
    return upgraded(_KINDS.get(name, PROBE_RESULTS).read_manifest(folder))


def _checksum(folder: Path, probes: Sequence[dict[str, Any]], tables: Sequence[str]) -> str:
    names = ["results.jsonl", "predictions.parquet", *tables, *(entry["path"] for entry in probes)]
    return digest(*(file_digest(folder / name) for name in names))


def _read_measurements(folder: Path) -> list[Measurement]:
    try:
        lines = (folder / "results.jsonl").read_bytes().splitlines()
        rows = [json.loads(line) for line in lines if line.strip()]
        return [row | {"step": row.get("step")} for row in rows]  # Earlier releases have no step.
    except (OSError, ValueError) as error:
        raise _damaged(folder, error) from error


def _read_probe(folder: Path, entry: dict[str, Any]) -> SavedProbe:
    # The content is copied into a folder that may be published, so it must come from this one.
    if not re.fullmatch(r"probes/[\w.-]+\.safetensors", entry["path"]):
        raise ValueError(f"{entry['path']!r} is not the path of a probe")
    about = {name: value for name, value in entry.items() if name != "path"}
    return SavedProbe(about, (folder / entry["path"]).read_bytes())


def _damaged(folder: Path, error: Exception) -> InputError:
    return InputError(f"The results in {folder} are damaged: {first_line(error)}")
