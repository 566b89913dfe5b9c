"""Saving a run: each model as it finishes, then the whole, and then the report.

Finished models lie in a results folder beside `out`, so an earlier run in `out` stays whole.
"""

import glob
import json
import shlex
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat, PathLike, locked
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.reporting.writing import write_report
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.series import model_listing
from syntactic_anomalies.results.storage import read_results, write_results
from syntactic_anomalies.runs.conditions import check_same_conditions, conditions_of
from syntactic_anomalies.runs.parts import assemble, in_order, models_of

_QUICK_SAVE_SECONDS = 2
_UNFINISHED = "This is only the finished part of a run. Run its command again to complete it."


class RunOutput:
    """All processes make the same calls, and only the main one touches the disk.

    Without `out`, finished models are kept in memory alone.
    """

    def __init__(
        self,
        out: PathLike | None,
        folder_format: FolderFormat,
        processes: ProcessGroup,
        *,
        append: bool = False,
    ) -> None:
        self.out = Path(out or "results").expanduser()
        self._has_out = out is not None
        self._format, self._processes, self._append = folder_format, processes, append
        self._unfinished: Path | None = None
        self.earlier_manifest: dict[str, Any] | None = None
        """Of the run that `out` holds. Only the main process has it."""
        self.earlier: dict[str, Results] = {}
        """With `append`, the models that `out` already holds."""
        self.earlier_dataset: dict[str, Any] | None = None
        """With `append`, what `out` records of the data."""
        self.finished: dict[str, Results] = {}
        """The models in the unfinished folder."""
        self._replaced: dict[str, Results] = {}
        self._unsaved: dict[str, Results] = {}
        self._common = Results({})
        self._next_save = 0.0
        self._saved: dict[str, Results] = {}
        self._saved_manifest: dict[str, Any] | None = None
        if self._has_out:
            processes.on_main(lambda: folder_format.check_writable(self.out))

    @property
    def known(self) -> dict[str, Results]:
        """Every model whose results can be used again."""
        return self._replaced | self.finished | self.earlier

    def is_at(self, out: PathLike | None) -> bool:
        return out is None or Path(out).expanduser().resolve() == self.out.resolve()

    def open(
        self, manifest: dict[str, Any], redone: Collection[str] = (), reuse: bool = False
    ) -> None:
        """Read what earlier runs left. `manifest` has this run's settings and data.

        `redone` names the analyses that run over all models, whose earlier rows are dropped. With
        `reuse`, the models that finished in the run being replaced are not run again.
        """
        if not self._has_out:
            return
        self._unfinished = self._unfinished_for(manifest)
        if earlier := self._processes.on_main(lambda: self._read_earlier(manifest, reuse)):
            if self._append:
                self.earlier = earlier.by_model(redone)
                self.earlier_dataset = earlier.manifest["dataset"]
            else:
                self._replaced = earlier.by_model(redone)
        self.finished = self._processes.on_main(self._find_finished)

    def has(self, name: str, fingerprint: str | None) -> bool:
        """Whether this model's results are already there, and the model has not changed since."""
        if name in self.earlier:
            if _fingerprint_of(self.earlier[name], name) != fingerprint:
                raise InputError(
                    f"{self.out} already has results for {name}, and this one is not known to be "
                    "the same model. Leave it out to keep those, or choose another --out."
                )
            return True
        found = self.known.get(name)
        return bool(found and fingerprint and _fingerprint_of(found, name) == fingerprint)

    def take(self, name: str) -> Results:
        is_in_out = name in self.earlier or name not in self.finished
        place = self.out if is_in_out else self._unfinished or "this trainer"
        progress.tell(
            f"{name} is already finished in {place}, so those results are used.", always=True
        )
        return self.known[name]

    def save_model(self, name: str, part: Results, common: Results) -> None:
        """`common` holds the settings, and the results that belong to no model."""
        self.finished[name] = part
        if self._unfinished:
            self._unsaved[name], self._common = part, common
            self._processes.on_main(self._add_finished_if_due)

    def save_unfinished(self, finished: Mapping[str, Results], common: Results) -> Path:
        """Put the finished models of a failed run beside `out`, and return that folder."""
        self._unfinished = self._unfinished_for(common.manifest)
        for name, part in finished.items():
            self.save_model(name, part, common)
        self._processes.on_main(self._add_finished)
        progress.tell(f"The run is not complete, so it is in {self._unfinished}.", always=True)
        return self._unfinished

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        with _adding_to_errors(self._where_finished):
            try:
                yield
            except BaseException:
                if self._processes.is_main:
                    with suppress(InputError):  # The first fault is the one to show.
                        self._add_finished()
                raise

    def save(self, results: Results) -> Path:
        self._processes.on_main(lambda: self._save(results))
        self.finished, self._unsaved = {}, {}
        return self.out

    def _save(self, results: Results) -> None:
        replaced = None if self._append else self._describe_earlier()
        with self.explaining_failure():
            write_results(self.out, self._format, results, self._check_not_changed)
        self.earlier_manifest = self._manifest_of(self.out)
        if replaced:
            progress.tell(f"Replaced {replaced}.", always=True)
        again = shlex.join(["syntactic-anomalies", "report", str(self.out), "--out", str(self.out)])
        saved = f"The results are saved in {self.out}. Only the report is missing: run `{again}`."
        with _adding_to_errors(lambda: saved):
            write_report(judged([read_results(self.out)]), self.out / "report.html")
        self._remove_finished(results.manifest)

    def _unfinished_for(self, manifest: dict[str, Any]) -> Path:
        # The hash keeps a run with other options from using or overwriting this one's work.
        conditions = digest(json.dumps(conditions_of(manifest), sort_keys=True))
        return self.out.with_name(f"{self.out.name}.unfinished-{conditions[:8]}")

    def _read_earlier(self, manifest: dict[str, Any], reuse: bool) -> Results | None:
        self.earlier_manifest = self._manifest_of(self.out)
        if self.earlier_manifest is None:
            if self._append:
                progress.tell(f"{self.out} has no run to append to, so one is begun.", always=True)
            return None
        if not self._append:
            progress.tell(f"Once it is complete, this run replaces {self._describe_earlier()}.")
            if not (reuse and conditions_of(self.earlier_manifest) == conditions_of(manifest)):
                return None
        check_same_conditions(self.out, self.earlier_manifest, manifest)
        return read_results(self.out, with_probes=True)

    # Runs that go on at once may share the unfinished folder. They take turns by the lock of `out`.

    def _find_finished(self) -> dict[str, Results]:
        assert self._unfinished is not None
        for other in self.out.parent.glob(f"{glob.escape(self.out.name)}.unfinished-*"):
            if other != self._unfinished and self._format.holds(other):
                progress.tell(f"{other} is from a run with other options or data, and is not used.")
        if not self._format.holds(self._unfinished):
            self._format.check_writable(self._unfinished)
            return {}
        with locked(self.out):
            return self._read_finished()

    def _read_finished(self) -> dict[str, Results]:
        if not (self._unfinished and self._format.holds(self._unfinished)):
            return {}
        try:
            return read_results(self._unfinished, with_probes=True).by_model()
        except InputError as error:
            raise InputError(f"{error}\nDelete that folder to start the run anew.") from error

    def _add_finished_if_due(self) -> None:
        """Each save rewrites all finished models, so late in a long sweep saves are spaced out."""
        if (start := time.monotonic()) >= self._next_save:
            self._add_finished()
            taken = time.monotonic() - start
            self._next_save = start + 10 * taken if taken > _QUICK_SAVE_SECONDS else 0

    def _add_finished(self) -> None:
        if not (self._unfinished and self._unsaved):
            return
        folder, unsaved, common = self._unfinished, self._unsaved, self._common
        with locked(self.out):
            if self._manifest_of(folder) != self._saved_manifest:  # Another run has added to it.
                self._saved = self._read_finished()
            finished = self.finished | self._saved | unsaved
            whole = assemble([Results({"notes": [_UNFINISHED]}), common, *in_order(finished)])
            write_results(folder, self._format, whole)
            self._saved, self._saved_manifest = finished, self._manifest_of(folder)
        self._unsaved = {}
        progress.tell(f"Saved {model_listing(models_of(unsaved))} in {folder}.")

    def _remove_finished(self, saved: dict[str, Any]) -> None:
        """`saved` is the manifest of the complete run."""
        folder = self._unfinished_for(saved)
        with locked(self.out):
            held = (self._manifest_of(folder) or {}).get("encoders", {})
            if left := {name: held[name] for name in held if name not in saved["encoders"]}:
                message = f"{folder} stays, as it has results for {model_listing(left)}."
                progress.tell(message, always=True)
            else:
                self._format.remove(folder)

    def _manifest_of(self, folder: Path) -> dict[str, Any] | None:
        return self._format.read_manifest(folder) if self._format.holds(folder) else None

    def _check_not_changed(self) -> None:
        if self._append and self._manifest_of(self.out) != self.earlier_manifest:
            raise InputError(f"Another run has written {self.out} since this one began.")

    def _describe_earlier(self) -> str | None:
        manifest = self._manifest_of(self.out)
        if manifest is None:
            return None
        return f"the earlier run in {self.out} ({model_listing(manifest['encoders'])})"

    def _where_finished(self) -> str | None:
        finished = {name: part for name, part in self.finished.items() if name not in self._unsaved}
        if not finished:
            return None
        results = f"The results for {model_listing(models_of(finished))}"
        if not self._unfinished:
            return f"{results} are kept in this trainer. train() goes on, and save() stores them."
        sequel = "The same command goes on from there"
        if again := [name for name, part in finished.items() if not _fingerprint_of(part, name)]:
            sequel += f", but runs {', '.join(again)} again, as Python code may have changed"
        return f"{results} are saved in {self._unfinished}. {sequel}."


def _fingerprint_of(part: Results, name: str) -> str | None:
    return part.manifest["resume"][name]["fingerprint"]


@contextmanager
def _adding_to_errors(remark: Callable[[], str | None]) -> Iterator[None]:
    """An error keeps its type, so that callers can still catch their own."""
    try:
        yield
    except BaseException as error:
        if text := remark():
            if isinstance(error, InputError):
                raise InputError(f"{error}\n{text}") from error
            if isinstance(error, Exception):
                error.add_note(text)
            else:  # After Ctrl-C, the command line prints no traceback that could show a note.
                progress.tell(text, always=True)
        raise
