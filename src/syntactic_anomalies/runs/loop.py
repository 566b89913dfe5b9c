"""The run loop: for each model, reuse its stored results or measure it, and then save.

No other code resumes, appends to, replaces or locks a results folder.
"""

import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.code import code_digest
from syntactic_anomalies.core.errors import BrokenModel, InputError, option_name
from syntactic_anomalies.core.folders import FolderFormat, PathLike, locked
from syntactic_anomalies.core.options import declarations
from syntactic_anomalies.core.remarks import Remarks, remark
from syntactic_anomalies.models.compute.devices import free_memory
from syntactic_anomalies.models.compute.processes import (
    ProcessGroup,
    exiting_without_waiting_on_failure,
)
from syntactic_anomalies.models.naming.checkpoints import TrainingLog, find_checkpoints
from syntactic_anomalies.models.naming.files import FileHashes, holds_a_model
from syntactic_anomalies.models.naming.own_code import UntrustedCode
from syntactic_anomalies.models.naming.reference import ModelRef, model_refs
from syntactic_anomalies.models.naming.steps import is_listed_folder
from syntactic_anomalies.reporting.writing import formats_of, has_report, write_report
from syntactic_anomalies.results.findings import compared_and_judged
from syntactic_anomalies.results.manifest import (
    Gap,
    Manifest,
    model_listing,
    outdated_notice,
    repeated_weights_notices,
)
from syntactic_anomalies.results.results import Results, models_of
from syntactic_anomalies.runs.beforehand import check_code, check_memory
from syntactic_anomalies.runs.identity import run_identity, stored_ref
from syntactic_anomalies.runs.notebooks import shown_in_notebooks
from syntactic_anomalies.runs.options import RunOptions
from syntactic_anomalies.runs.output import Parts, RunOutput
from syntactic_anomalies.runs.parts import Lineage, assemble, in_order, labelled
from syntactic_anomalies.runs.stored import ARE_GONE, StoredRuns
from syntactic_anomalies.runs.task import Task


class Run:
    """A task, its models and its results folder. All processes make the same calls.

    Without `options.out`, finished models are kept in memory until `save` is given a folder.
    """

    @exiting_without_waiting_on_failure()
    def __init__(self, kind: type[Task], options: RunOptions, accelerator: Any = None) -> None:
        if options.append and options.out is None:
            raise InputError("append=True needs out=, the results folder to add to.")
        self.results: Results | None = None
        self.finished: Parts = {}
        """The models that the latest `measure` has finished, until they are saved in a run."""
        self._remembered: Parts = {}
        """Those of the calls before it. They may be of models that have changed since."""
        self.stored: Results | None = None
        """What `save` wrote. Only the main process has it."""
        self._options, self._common, self._hashes = options, Results({}), FileHashes()
        with Remarks() as self._first_notes:
            refs = model_refs(getattr(options, options.model_option), options.tokenizer)
            refs += find_checkpoints(options.checkpoints)
            refs = [ref.trusting(options.trust_remote_code) for ref in refs]
            _check_named(refs, options)
            self._processes = ProcessGroup.launched(accelerator)
            self._output = (
                None if options.out is None else self._output_at(options.out, kind.format)
            )
            self.task = kind(options, refs, self._processes)

    def complete(self) -> Path:
        """Measure and save, and return the results folder."""
        self.measure()
        return self.save()

    @exiting_without_waiting_on_failure()
    def measure(self) -> Results:
        """One model is in memory at a time, and each is saved as it finishes."""
        self.results, self._hashes, task = None, FileHashes(), self.task
        self._remembered, self.finished = self._remembered | self.finished, {}
        with Remarks() as notes, self._explaining_failure():
            manifest = self._manifest()
            stored = self._read_stored(manifest)
            carried = self._check(stored)
            with Remarks() as own_notes:
                prepared = task.prepare()
            opening = Results(manifest), prepared, Results({"notes": own_notes})
            self._common = Results.joined(opening)
            parts, gaps = self._measure_all(stored, carried)
            order = [*stored.appended_to, *(ref.name for ref in task.models), *parts]
            ordered = in_order({name: parts[name] for name in order if name in parts})
            results = assemble(
                [self._common, *ordered], [r.listed_by for r in task.models if r.name in gaps]
            )
            results.manifest["gaps"] = stored.gaps(task.models) | gaps
            _mark(results.manifest)
            results = task.conclude(results)
        self.results = Results.joined([results, Results({"notes": notes})])
        return self.results

    @exiting_without_waiting_on_failure()
    def save(self, out: PathLike | None = None) -> Path:
        """Write the results and their report. Of a failed run, write the finished models."""
        output = self._output
        if not output or (out and Path(out).expanduser().resolve() != output.out.resolve()):
            output = self._output_at(out or "results", self.task.format)
        if not (results := self.results):
            return self._save_unfinished(output)
        append = self._options.append and output is self._output
        may_grow = append or any(ref.series for ref in self.task.models)

        def save() -> None:
            self.stored = save_run(output, results, append=append, may_grow=may_grow)

        with self._explaining_failure():
            self._processes.on_main(save)
        self._remembered, self.finished = {}, {}
        return shown_in_notebooks(output.out, [output.out])

    def _output_at(self, out: PathLike, folder_format: FolderFormat) -> RunOutput:
        folder = Path(out).expanduser()
        self._processes.on_main(lambda: folder_format.check_writable(folder))
        return RunOutput(folder, folder_format)

    def _manifest(self) -> Manifest:
        """What all models of the run share. The processes must agree on it."""
        task, processes = self.task, self._processes
        start: Manifest = {"command": self._options.command.split(), "claims": []}
        manifest = start | task.manifest | {"notes": self._first_notes, "intervals": "closed form"}
        manifest["identity"] = self._identity = processes.on_main(partial(run_identity, task))
        # Each machine may keep its files in another place. What they hold is compared instead.
        paths = {each.name for each, declared in declarations(self._options) if declared.is_path}
        options = {
            option_name(name): bool(value) if name in paths else value
            for name, value in manifest["settings"].items()
            if name != "data"
        }
        shared = {
            "their models or checkpoints": [ref.step for ref in task.models],
            "their data": manifest["inputs"],
            "their code": code_digest(),
        }
        processes.check_same(options | shared)
        return manifest

    def _read_stored(self, manifest: Manifest) -> StoredRuns:
        output, append = self._output, self._options.append

        def read() -> StoredRuns:
            if not output:
                return StoredRuns({})
            found = output.read(manifest, self.task.compares, append=append)
            if append and not output.earlier:
                progress.tell(
                    f"{output.out} has no run to append to, so one is begun.", always=True
                )
            stored = StoredRuns(found, str(output.out), output.earlier, append)
            stored.check_nothing_is_lost(self.task.models)
            return stored

        stored = self._processes.on_main(read)
        stored.places["this trainer"] = self._remembered
        if append and stored.earlier:
            manifest["dataset"] = stored.earlier["dataset"]  # It may know how the data was built.
        known = [stored.has(ref.name) for ref in self.task.models]
        self._processes.check_same({"the names of the models that are already finished": known})
        return stored

    def _check(self, stored: StoredRuns) -> dict[str, ModelRef | None]:
        """Refuse what can be refused before the work.

        Returns the models that the run is appended to and does not name. Each comes with its
        reference if its results are from other code and it can be measured again.
        """
        refs, on_main = self.task.models, self._processes.on_main
        stored.check_steps(refs)
        carried = on_main(lambda: {n: stored_ref(n, p) for n, p in stored.carried(refs).items()})
        check_code(refs)
        self.task.check(refs, joins_others=bool(carried))
        check_memory(self.task, [ref for ref in refs if not stored.has(ref.name)])
        for ref in refs:
            if ref.name in stored.appended_to:
                stored.check_unchanged(ref.name, self._hash_of(ref))
        code = self._identity["code"]
        for name, earlier in carried.items():
            now = None
            with suppress(InputError):  # Its files are gone.
                if earlier:
                    now = self._hash_of(earlier) or self._fingerprint_of(earlier)
            stored.check_unchanged(name, now)
            if not now or stored.appended_to[name].origin["identity"]["code"] == code:
                carried[name] = None
        return carried

    def _measure_all(
        self, stored: StoredRuns, carried: dict[str, ModelRef | None]
    ) -> tuple[Parts, dict[str, Gap]]:
        task, on_main = self.task, self._processes.on_main
        parts = {name: stored.appended_to[name] for name in carried}
        hashes, gaps = dict[str, str | None](), dict[str, Gap]()
        lineages: dict[str, Lineage] = {}
        for ref in sorted(task.models, key=lambda ref: ref.name not in task.loaded):
            try:
                hashes[ref.name] = self._hash_of(ref)
                if ref.series and not hashes[ref.name]:
                    raise BrokenModel(f"{ref.text} has no file of weights.")
                lineages[ref.name] = self._lineage_of(ref)  # It may be deleted at any time.
                parts[ref.name] = self._reuse_or_measure(
                    ref, hashes[ref.name], lineages[ref.name], stored
                )
            except BrokenModel as error:
                if not ref.series:
                    raise
                is_listed = is_listed_folder(ref)
                if is_listed and not hashes.get(ref.name) and (part := stored.of_deleted(ref)):
                    parts[ref.name] = part
                    remark(ARE_GONE.format(ref.series))
                elif ref.commit or is_listed or on_main(partial(holds_a_model, Path(ref.source))):
                    gaps[ref.name] = Gap(series=ref.series, step=ref.step, cause=str(error))
                else:
                    hashes[ref.name] = None
                    lineages.pop(ref.name, None)
                    remark(f"{ref.name} was deleted before its turn came.")
        for ref in filter(None, carried.values()):
            # Its earlier results then stay, and are marked.
            with suppress(BrokenModel, UntrustedCode):
                files, lineage = self._hash_of(ref), self._lineage_of(ref)
                parts[ref.name] = self._reuse_or_measure(ref, files, lineage, stored)
        local = [r for r in task.models if r.name in lineages and r.series and not r.commit]
        local = [ref for ref in local if not is_listed_folder(ref)]
        for series in dict.fromkeys(ref.series for ref in local):
            there = [ref for ref in local if ref.series == series]
            newest = max((lineages[ref.name] for ref in there), key=lambda each: each.log.step)
            parts |= on_main(partial(stored.deleted_checkpoints, there, hashes, newest))
        named = {ref.series for ref in task.models if ref.series}
        if named and not any(part.about.get("series") in named for part in parts.values()):
            cause = next((gap["cause"] for gap in gaps.values()), "They have been deleted.")
            raise InputError(f"None of the checkpoints could be measured. {cause}")
        return parts, {name: gap for name, gap in gaps.items() if name not in parts}

    def _reuse_or_measure(
        self, ref: ModelRef, files: str | None, lineage: Lineage, stored: StoredRuns
    ) -> Results:
        """`files` is the hash of the model's files, if it has any."""
        task, name = self.task, ref.name
        model = task.loaded.pop(name, None) or task.open(ref)
        with Remarks(partial(_about_the_series, ref)) as notes, model:
            identity = self._identity | {"model": files or task.fingerprint(model)}
            if place := stored.find(name, identity):
                part = stored.places[place][name]
                progress.tell(f"{name} is already finished in {place}.", always=not ref.series)
                for note in part.origin["notes"]:
                    remark(note)
                if place != stored.out:
                    self.finished[name] = part
                return part
            stored.check_unchanged(name, identity["model"])
            if ref.series:
                progress.tell(f"Checkpoint {ref.step:,} of {ref.series}")
                free_memory()  # The model before may live on in reference cycles.
            part = task.measure(model)
        if files and self._processes.on_main(partial(self._hashes.has_changed, ref, files)):
            raise BrokenModel(f"{name} was overwritten while it was measured. Run again.")
        if ref not in task.models and not stored.is_of_the_same_model(name, part):
            raise BrokenModel(f"{name} is another model now.")
        self.finished[name] = part = labelled(part, ref, identity, notes, lineage)
        if output := self._output:
            self._processes.on_main(lambda: output.add_finished({name: part}, self._common))
        return part

    def _hash_of(self, ref: ModelRef) -> str | None:
        return self._processes.on_main(partial(self._hashes.of, ref))

    def _fingerprint_of(self, ref: ModelRef) -> str | None:
        with self.task.open(ref) as model:
            return self.task.fingerprint(model)

    def _lineage_of(self, ref: ModelRef) -> Lineage:
        if ref.commit or not ref.series:
            return Lineage()
        log = partial(TrainingLog.of, Path(ref.source), ref.step)
        return self._processes.on_main(lambda: Lineage(log(), self._hashes.of_shared_parts(ref)))

    def _save_unfinished(self, output: RunOutput) -> Path:
        if not self.finished:
            raise InputError("No model has finished yet. Call train() first.")

        def save() -> None:
            output.add_finished(self.finished, self._common)
            output.flush()

        self._processes.on_main(save)
        folder = output.unfinished_folder(self._common.manifest)
        progress.tell(f"The run is not complete, so it is in {folder}.", always=True)
        return folder

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        with _adding_to_errors(self._where_finished):
            try:
                yield
            except BaseException:
                if self._output and self._processes.is_main:
                    with suppress(InputError):  # The first fault is the one to show.
                        self._output.flush()
                raise

    def _where_finished(self) -> str | None:
        unsaved = self._output.unsaved if self._output else {}
        finished = {name: part for name, part in self.finished.items() if name not in unsaved}
        if not finished:
            return None
        results = f"The results for {model_listing(models_of(finished))}"
        if not self._output:
            return f"{results} are kept in this trainer. train() goes on, and save() stores them."
        if not (folder := self._output.unfinished_folder(self._common.manifest)).exists():
            return None  # They are in `out` by now.
        sequel = "The same command goes on from there"
        if again := [n for n, part in finished.items() if not part.origin["identity"]["model"]]:
            sequel += f", but runs {', '.join(again)} again, as Python code may have changed"
        return f"{results} are saved in {folder}. {sequel}."


def save_run(
    output: RunOutput, results: Results, *, append: bool = False, may_grow: bool = False
) -> Results:
    """Save, and then draw the report from what was saved, which is returned.

    One lock spans both, so that the results and the report in a folder are of one run. A
    report is left only if the folder was identical. Otherwise the new one has its formats.
    """
    out, page = output.out, output.out / "report.html"
    again = shlex.join(["syntactic-anomalies", "report", str(out), "--out", str(out)])
    saved = f"The results are saved in {out}. Only the report is missing: run `{again}`."
    with locked(out):
        formats = formats_of(page)
        stored = output.save(results, append=append, may_grow=may_grow)
        if not has_report(page):
            with _adding_to_errors(lambda: saved):
                write_report(compared_and_judged([stored]), page, formats)
    return stored


def _check_named(refs: list[ModelRef], options: RunOptions) -> None:
    if not refs:
        wanted = option_name(options.model_option)
        if any(each.name == "checkpoints" for each, _ in declarations(options)):
            wanted += ", or --checkpoints"
        raise InputError(f"Name at least one {wanted}.")
    for name, count in Counter(ref.name for ref in refs).items():
        if count > 1:
            raise InputError(f"{name} is among the checkpoints already. Name it only once.")


def _about_the_series(ref: ModelRef, text: str) -> str:
    """What holds for every checkpoint is then said once."""
    if not ref.series:
        return text
    article = "A" if text.startswith(ref.name) else "a"
    return text.replace(ref.name, f"{article} checkpoint of {ref.series}")


def _mark(manifest: Manifest) -> None:
    """Say what a reader would otherwise take for a figure of this code, or for a whole curve."""
    code, origins = manifest["identity"]["code"], manifest["resume"].items()
    manifest["outdated"] = [name for name, own in origins if own["identity"]["code"] != code]
    if manifest["outdated"]:
        remark(outdated_notice(manifest))
    for notice in repeated_weights_notices(manifest["encoders"]):
        remark(notice)
    for name, gap in manifest["gaps"].items():
        remark(f"The curves have a gap at {name}, which could not be measured. {gap['cause']}")


@contextmanager
def _adding_to_errors(addition: Callable[[], str | None]) -> Iterator[None]:
    """An error keeps its type, so that callers can still catch their own."""
    try:
        yield
    except BaseException as error:
        if text := addition():
            if isinstance(error, InputError):
                raise InputError(f"{error}\n{text}") from error
            if isinstance(error, Exception):
                error.add_note(text)
            else:  # After Ctrl-C, the command line prints no traceback that could show a note.
                progress.tell(text, always=True)
        raise
