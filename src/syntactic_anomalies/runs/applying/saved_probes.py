"""The probes in a results folder, a published copy or a detector that ships with the package."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hub_client import local_folder
from syntactic_anomalies.core.paths import shipped_folder
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.pairs.layout import CONTENT_ONLY
from syntactic_anomalies.results.manifest import default_model
from syntactic_anomalies.results.measurements import (
    GENERAL,
    GENERAL_WORDS,
    LOCALIZATION,
    distinct,
    grouped,
    select,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import PROBE_RESULTS, read_measurements

Entry = dict[str, Any]
"""One of the `probes` in run.json."""


@dataclass(frozen=True)
class SavedProbes:
    """The sentence probes, or the word probes, of one encoder."""

    folder: Path
    run: Results
    of_words: bool
    name: str
    """The encoder's."""

    @classmethod
    def open(cls, results: PathLike, *, of_words: bool) -> "SavedProbes":
        """Those of the last checkpoint, or else of the first encoder that has any."""
        folder = _folder_of(results)
        PROBE_RESULTS.read_manifest(folder)  # Refuses any other kind of folder.
        saved = cls(folder, read_measurements(folder), of_words, "")
        models = saved.run.manifest["encoders"]
        if offered := {name: models[name] for name in models if saved._has_any(name)}:
            return replace(saved, name=default_model(offered))
        if of_words:
            raise InputError(f"{results} holds no word probes. Run `probe` again with --locate.")
        raise InputError(f"{results} holds only content-word probes, which cannot read sentences.")

    def of_encoder(self, name: str) -> "SavedProbes":
        check_choice("encoder", name, self.run.manifest["encoders"])
        if not self._has_any(name):
            raise InputError(f"{name} has no word probes. Choose {self.name} with --encoder.")
        return replace(self, name=name)

    @property
    def about(self) -> dict[str, Any]:
        return self.run.manifest["encoders"][self.name]

    @property
    def general(self) -> list[Entry]:
        """One for each seed. It is empty if the run trained no general probe."""
        return self._entries(GENERAL_WORDS if self.of_words else GENERAL)

    @property
    def by_task(self) -> dict[str, list[Entry]]:
        """At every layer, and for every seed."""
        return grouped(self._entries(LOCALIZATION if self.of_words else None), "train")

    def of_task(self, task: str, layer: int | None) -> list[Entry]:
        """Without a `layer`, word probes are at their best, and sentence probes at the deepest."""
        entries = self.by_task[task]
        if self.of_words:
            usual = self.about[LOCALIZATION]["layers"][task]
        else:
            usual = self.about["main_view"]["layer"]
            entries = select(entries, pooling=self.about["main_view"]["pooling"])
        return self.at_layer(entries, usual if layer is None else layer)

    def at_layer(self, entries: list[Entry], layer: int | None) -> list[Entry]:
        layers = distinct(entries, "layer")
        if "series" in self.about and layer not in layers:
            raise InputError(
                f"Of a checkpoint, only the probes of layer {layers[0]} are saved. For another "
                f"layer, run `probe --encoder {self.run.manifest['resume'][self.name]['spec']}`."
            )
        if layers == [None] and layer is not None:
            raise InputError(f"{self.name} has no layers to choose from. Leave out --layer.")
        check_choice("layer", str(layer), map(str, layers))
        return select(entries, layer=layer)

    def _entries(self, analysis: str | None) -> list[Entry]:
        own = select(self.run.manifest["probes"], analysis=analysis, encoder=self.name)
        return [entry for entry in own if not entry["train"].endswith(CONTENT_ONLY)]

    def _has_any(self, name: str) -> bool:
        other = replace(self, name=name)
        return bool(other.general or other.by_task)


def _folder_of(results: PathLike) -> Path:
    """A results folder of the user's own comes before a shipped detector of its name."""
    shipped = {folder.name: folder for folder in shipped_folder("detectors").glob("*/")}
    if not (isinstance(results, str) and results.lower() in shipped):
        return local_folder(results, "model")
    if not PROBE_RESULTS.holds(Path(results)):
        return shipped[results.lower()]
    remark(
        f"These are the probes in the folder ./{results}. For the detector of that name that "
        "ships with the package, work in another folder."
    )
    return Path(results)
