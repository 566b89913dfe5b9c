"""The folders of a run: what they hold from earlier runs, and saving to them.

Finished models lie in a results folder beside `out`, so an earlier run in `out` stays whole.
"""

import glob
import json
import time
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat, keep_aside, locked
from syntactic_anomalies.core.hashing import json_digest
from syntactic_anomalies.results.manifest import Manifest, model_listing
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.results import Results, models_of
from syntactic_anomalies.results.storage import (
    is_as_written,
    read_manifest,
    read_results,
    write_results,
)
from syntactic_anomalies.runs.identity import difference
from syntactic_anomalies.runs.parts import assemble, in_order

Parts = dict[str, Results]
"""Each model's results, by its name."""

_QUICK_SAVE_SECONDS = 2
_UNFINISHED = "This is only the finished part of a run. Run its command again to complete it."


class RunOutput:
    """Only the main process uses it. Runs that go on at once take turns by the lock of `out`."""

    def __init__(self, out: Path, folder_format: FolderFormat) -> None:
        self.out, self._format = out, folder_format
        self.earlier: Manifest | None = None
        """Of the run that `out` held when it was read."""
        self.unsaved: Parts = {}
        self._common = Results({})
        self._next_save = 0.0
        self._saved: tuple[Manifest | None, Parts] = None, {}
        self._kept_aside: set[str] = set()

    def read(
        self, manifest: Manifest, compared: Collection[str], *, append: bool
    ) -> dict[str, Parts]:
        """The models of earlier runs with this run's options and data, by folder.

        They lack the rows of the analyses in `compared`.
        """
        self._format.recover(self.out)
        if not (self._format.holds(self.out) or self._unfinished_folders()):
            self.earlier = None
            return {}
        found = {}
        with locked(self.out):
            for folder in self._unfinished_folders():
                if difference(read_manifest(folder), manifest):
                    progress.tell(f"{folder} has other options or data, and is not used.")
                    continue
                try:
                    found[str(folder)] = _parts_in(folder)
                except InputError as error:
                    raise InputError(f"{error}\nDelete that folder to start anew.") from error
            self.earlier = self._manifest_of(self.out)
            cause = self.earlier and difference(self.earlier, manifest)
            if cause and append:
                raise InputError(
                    f"Cannot append to {self.out}: {cause}, or choose another --out and `report` "
                    "on both."
                )
            try:
                if self.earlier and not cause:
                    found[str(self.out)] = _parts_in(self.out, compared)
            except InputError as error:
                if append:  # Otherwise the damaged run is replaced, and kept aside as any other.
                    raise InputError(f"{error} Run every model again, without --append.") from error
        return found

    def unfinished_folder(self, manifest: Manifest) -> Path:
        # The hash keeps a run with other code, options or data from overwriting this one's work.
        ending = json_digest(manifest["identity"] | {"device": None})[:8]
        return self.out.with_name(f"{self.out.name}.unfinished-{ending}")

    def add_finished(self, parts: Mapping[str, Results], common: Results) -> None:
        """`common` holds the settings, and the results that belong to no model.

        Each save rewrites all finished models, so late in a long sweep saves are spaced out.
        """
        self.unsaved, self._common = self.unsaved | dict(parts), common
        if (start := time.monotonic()) >= self._next_save:
            self.flush()
            taken = time.monotonic() - start
            self._next_save = start + 10 * taken if taken > _QUICK_SAVE_SECONDS else 0

    def flush(self) -> None:
        """Save the finished models that are still waiting."""
        if not self.unsaved:
            return
        folder = self.unfinished_folder(self._common.manifest)
        with locked(self.out):
            seen, saved = self._saved
            if (manifest := self._manifest_of(folder)) != seen:  # Another run has written it.
                saved = _parts_in(folder) if manifest else {}
            overwritten = [
                saved[name]
                for name, part in self.unsaved.items()
                if name in saved and not _includes(part.measurements, saved[name].measurements)
            ]
            if not self._kept_aside.issuperset(map(_signature, overwritten)):
                keep_aside(folder, self.out)
                self._kept_aside.update(map(_signature, saved.values()))
            saved = saved | self.unsaved
            whole = assemble([Results({"notes": [_UNFINISHED]}), self._common, *in_order(saved)])
            write_results(folder, self._format, whole, keep_earlier=False)
            self._saved = self._manifest_of(folder), saved
        progress.tell(f"Saved {model_listing(models_of(self.unsaved))} in {folder}.")
        self.unsaved = {}

    def save(self, results: Results, *, append: bool = False, may_grow: bool = False) -> Results:
        """Put a complete run in `out`, and return it as it was stored.

        With `may_grow`, an earlier run is not kept aside if this one only adds to it.
        """
        with locked(self.out):
            self._format.recover(self.out)
            earlier = self._manifest_of(self.out)
            if append and earlier != self.earlier:
                raise InputError(f"Another run has written {self.out} since this one began.")
            is_held = earlier is not None and _holds_all_of(results, self.out, may_grow)
            if earlier and not (is_held or append):
                listed = model_listing(earlier["encoders"])
                progress.tell(f"Replacing the earlier run in {self.out} ({listed}).", always=True)
            write_results(self.out, self._format, results, keep_earlier=not is_held)
            stored = read_results(self.out)
            self.earlier, self.unsaved = stored.manifest, {}
            self._clear_unfinished(stored)
        return stored

    def _clear_unfinished(self, run: Results) -> None:
        for folder in self._unfinished_folders():
            manifest = read_manifest(folder)
            if difference(manifest, run.manifest):
                continue
            models = manifest["encoders"].items()
            if left := {n: about for n, about in models if n not in run.manifest["encoders"]}:
                message = f"{folder} stays, as it has results for {model_listing(left)}."
                progress.tell(message, always=True)
            elif _includes(run.measurements, read_results(folder).measurements):
                self._format.remove(folder)
            else:
                keep_aside(folder, self.out)

    def _unfinished_folders(self) -> list[Path]:
        start = f"{glob.escape(self.out.name)}.unfinished-"
        for killed in self.out.parent.glob(f".{start}*.old"):
            self._format.recover(killed.with_name(killed.stem[1:]))
        return sorted(filter(self._format.holds, self.out.parent.glob(f"{start}*")))

    def _manifest_of(self, folder: Path) -> Manifest | None:
        return read_manifest(folder) if self._format.holds(folder) else None


def _parts_in(folder: Path, without: Collection[str] = ()) -> Parts:
    run = read_results(folder, with_probes=True)
    if not is_as_written(folder, run.manifest):
        raise InputError(f"The results in {folder} have been edited since they were written.")
    return run.by_model(without)


def _holds_all_of(results: Results, folder: Path, may_grow: bool) -> bool:
    """Whether each model and each figure of the run in `folder` is in `results` as it was."""
    try:
        earlier = read_results(folder)
        is_whole = is_as_written(folder, earlier.manifest)
    except (InputError, OSError):
        return False
    theirs, ours = earlier.manifest["resume"], results.manifest.get("resume", {})
    if not (is_whole and theirs and (may_grow or theirs.keys() == ours.keys())):
        return False
    # Nothing shows that a model without a hash, such as a function, gave the same predictions.
    return all(
        origin == ours.get(name)
        and (origin["identity"]["model"] or _has_predictions(results, earlier, name))
        for name, origin in theirs.items()
    ) and _includes(results.measurements, earlier.measurements)


def _has_predictions(results: Results, earlier: Results, name: str) -> bool:
    ours, theirs = (run.by_model()[name].predictions for run in (results, earlier))
    return ours.to_pydict() == theirs.to_pydict()


def _includes(rows: Iterable[Measurement], others: Iterable[Measurement]) -> bool:
    texts = {json.dumps(row, sort_keys=True) for row in rows}
    return all(json.dumps(row, sort_keys=True) in texts for row in others)


def _signature(part: Results) -> str:
    return json_digest(part.measurements)
