"""The results folder: results.jsonl, predictions.parquet, run.json and the probes."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow.parquet as pq

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.folders import FolderFormat, PathLike
from syntactic_anomalies.core.hub_client import local_file, local_folder
from syntactic_anomalies.results.measurements import INTEGER_FIELDS, Measurement
from syntactic_anomalies.results.results import Results, SavedProbe

if TYPE_CHECKING:
    from pandas import DataFrame

_REPORT = (
    r"report\.html|\.report_files\.lock"
    r"|report_files/(files\.json|\d+-[a-z0-9-]*\.(svg|csv|pdf|tex))"
)
PROBE_RESULTS = FolderFormat("probe-results", 2, "run.json", "probe", derived=_REPORT)
STRESS_RESULTS = FolderFormat("stress-results", 1, "run.json", "stress run", derived=_REPORT)
PREFERENCE_RESULTS = FolderFormat("preference-results", 1, "run.json", "prefer", derived=_REPORT)

_PACKAGES = ("torch", "transformers", "sentence-transformers", "scikit-learn", "spacy", "numpy")
_INTEGERS = dict.fromkeys(INTEGER_FIELDS, "Int64")
_FLOATS = dict.fromkeys(["value", "ci_low", "ci_high"], "float64")


def write_results(
    out: Path,
    folder_format: FolderFormat,
    results: Results,
    check: Callable[[], None] = lambda: None,
) -> None:
    """`check` is called once no other process can write `out`, and may refuse."""
    manifest: dict[str, Any] = results.manifest | {"packages": _package_versions()}
    with folder_format.writing(out, manifest) as folder:
        check()
        lines = [json.dumps(row, allow_nan=False) + "\n" for row in results.measurements]
        (folder / "results.jsonl").write_text("".join(lines), encoding="utf-8")
        with (folder / "predictions.parquet").open("wb") as file:
            pq.write_table(results.predictions, file, compression="zstd")
        for number, (about, content) in enumerate(results.probes):
            task = re.sub(r"[^\w.-]", "_", about["train"])[:50]
            path = f"probes/{number:04}-{task}.safetensors"
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_bytes(content)
            manifest.setdefault("probes", []).append({"path": path, **about})


def read_results(source: PathLike, *, with_probes: bool = False) -> Results:
    folder = Path(source).expanduser()
    manifest = _read_manifest(folder)
    measurements = _read_measurements(folder)
    try:
        predictions = pq.read_table(folder / "predictions.parquet")
        probes = [_read_probe(folder, e) for e in manifest.get("probes", ()) if with_probes]
    except (OSError, ValueError) as error:
        raise _damaged(folder, error) from error
    return Results(manifest, measurements, predictions, probes, folder.resolve().name)


def read_measurements(folder: Path) -> Results:
    """Without the predictions, which a published copy lacks."""
    return Results(_read_manifest(folder), _read_measurements(folder))


def load_results(results: PathLike) -> "DataFrame":
    """The results.jsonl of a results folder, or of its published copy, as a DataFrame."""
    import pandas as pd

    folder = local_folder(results, "model", whole=False)
    local_file(results, "model", folder, "results.jsonl")
    return pd.DataFrame(read_measurements(folder).measurements).astype(_INTEGERS | _FLOATS)


def _read_manifest(folder: Path) -> dict[str, Any]:
    others = (STRESS_RESULTS, PREFERENCE_RESULTS)
    folder_format = next((other for other in others if other.holds(folder)), PROBE_RESULTS)
    manifest = folder_format.read_manifest(folder)
    if folder_format is PROBE_RESULTS and manifest["format_version"] == 1:
        # Version 1 does not say which notes are whose, so each encoder keeps them all.
        specs = zip(manifest["encoders"].items(), manifest["settings"]["encoder"], strict=True)
        manifest["resume"] = {
            name: {"spec": spec, "fingerprint": about["fingerprint"], "notes": manifest["notes"]}
            for (name, about), spec in specs
        }
    return manifest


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


@cache
def _package_versions() -> dict[str, str]:
    versions = {}
    for name in ("syntactic-anomalies", *_PACKAGES):
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
