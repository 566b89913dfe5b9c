"""The results of a run, or of a part of one, in memory."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import pyarrow as pa
import pyarrow.compute as pc

from syntactic_anomalies.results.manifest import Manifest, Models, Origin
from syntactic_anomalies.results.measurements import (
    SURPRISAL_PREFIX,
    Measurement,
    grouped,
    joined_predictions,
    matching,
)

# The entries of run.json that have a value for each model, under its name.
_BY_MODEL = ("encoders", "reference_vectors", "resume")


class SavedProbe(NamedTuple):
    about: dict[str, Any]
    """Its entry in run.json, without the path."""
    content: bytes


@dataclass(frozen=True)
class Results:
    manifest: Manifest
    measurements: list[Measurement] = field(default_factory=list)
    predictions: pa.Table = field(default_factory=lambda: pa.table({}))
    probes: list[SavedProbe] = field(default_factory=list)
    name: str = ""
    """The name of the folder that it was read from."""

    @property
    def over_seeds(self) -> list[Measurement]:
        """The mean rows, or the only seed's. The surprisal classifier is only ever fitted once."""
        seeds = self.manifest.get("settings", {}).get("seeds", 1)
        return [
            m
            for m in self.measurements
            if m["seed"] is None or seeds == 1 or str(m["encoder"]).startswith(SURPRISAL_PREFIX)
        ]

    @classmethod
    def joined(cls, parts: Sequence["Results"]) -> "Results":
        manifest: Any = {}
        for part in parts:
            for key, value in part.manifest.items():
                manifest[key] = manifest.get(key, {}) | value if key in _BY_MODEL else value
        notes = (note for part in parts for note in part.manifest.get("notes", ()))
        return cls(
            manifest | {"notes": list(dict.fromkeys(notes))},
            [measurement for part in parts for measurement in part.measurements],
            joined_predictions(part.predictions for part in parts),
            [probe for part in parts for probe in part.probes],
        )

    def by_model(self, without: Collection[str] = ()) -> dict[str, "Results"]:
        """Each model's results as it gave them, less those of the analyses in `without`."""
        measurements = grouped(
            (m for m in self.measurements if m["analysis"] not in without), "encoder"
        )
        predictions, whole, parts = self.predictions, cast(Any, self.manifest), {}
        for analysis in without:
            predictions = predictions.filter(pc.field("analysis") != analysis)
        for name, origin in self.manifest["resume"].items():
            manifest: Any = {key: {name: whole[key][name]} for key in _BY_MODEL if key in whole}
            columns = origin.get("columns", predictions.column_names)
            parts[name] = Results(
                manifest | {"notes": origin["notes"]},
                measurements.get(name, []),
                matching(predictions, encoder=name).select(columns) if columns else pa.table({}),
                [probe for probe in self.probes if probe.about["encoder"] == name],
            )
        return parts

    @property
    def origin(self) -> Origin:
        """Of the one model that a part holds."""
        (origin,) = self.manifest["resume"].values()
        return origin

    @property
    def about(self) -> dict[str, Any]:
        """What run.json says of the one model that a part holds."""
        (about,) = self.manifest["encoders"].values()
        return about


def models_of(parts: Mapping[str, Results]) -> Models:
    return {name: part.about for name, part in parts.items()}
