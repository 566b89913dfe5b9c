"""`ProbeTrainer`: the one path by which probes are trained."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from syntactic_anomalies.analyses.analysis import Need
from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.core.arguments import as_list, is_path
from syntactic_anomalies.core.errors import InputError, InputWarning, check_choice, check_positive
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import ReadOptions, note_unread, takes_read_options
from syntactic_anomalies.models.cache.outputs import open_outputs
from syntactic_anomalies.models.compute.devices import dtype_name, resolve_dtype
from syntactic_anomalies.models.compute.processes import (
    ProcessGroup,
    exiting_without_waiting_on_failure,
)
from syntactic_anomalies.models.encoders.families import load_encoder, unused_options
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions, Layers
from syntactic_anomalies.models.naming.checkpoints import Checkpoint, Checkpoints, find_checkpoints
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpec, model_refs, unwrapped
from syntactic_anomalies.pairs.loading import load_pairs
from syntactic_anomalies.probes.fitting import PROBES
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import matching, select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.series import default_model, final_models
from syntactic_anomalies.results.storage import PROBE_RESULTS
from syntactic_anomalies.runs import data as study_data
from syntactic_anomalies.runs import languages
from syntactic_anomalies.runs.checks import check_encoders
from syntactic_anomalies.runs.encoder_study import (
    encode_data,
    load_and_study_head,
    study_checkpoint,
    study_encoder,
    study_untrained,
)
from syntactic_anomalies.runs.evaluation import transfer_matrix
from syntactic_anomalies.runs.language_model import load_for_surprisal
from syntactic_anomalies.runs.notes import noting_warnings
from syntactic_anomalies.runs.output import RunOutput
from syntactic_anomalies.runs.parts import assemble, in_order, models_of, part_of, resume_entry
from syntactic_anomalies.runs.plan import Plan
from syntactic_anomalies.runs.same_across_processes import (
    check_same,
    check_same_names,
    run_identity,
)
from syntactic_anomalies.runs.sweep import at_main_view, check_checkpoints, sweep
from syntactic_anomalies.scoring.detection import Metrics

Encoders = ModelSpec | Sequence[ModelSpec] | Mapping[str, ModelSpec]


class ProbeTrainer:
    """Trains and tests probes on frozen encoders.

    `data` is what `load_dataset` returns, a dict of such datasets by task, or a dataset folder.
    `data_source` names the folder or Hub id that datasets were loaded from, for the record.
    With `out`, each encoder is saved as it finishes, and a failed run goes on from there.
    The other keywords are the options of `probe`.

    Under `accelerate launch`, every process makes the same calls and gets the same answers.
    """

    @takes_read_options()
    @exiting_without_waiting_on_failure()
    def __init__(
        self,
        encoder: Encoders | None = None,
        data: Any = "syntactic_anomalies",
        *,
        tokenizer: Any = None,
        checkpoints: Checkpoints | None = None,
        data_source: PathLike | None = None,
        config: str | Sequence[str] | None = None,
        probe: str = "mlp",
        layers: Layers = "last",
        pooling: str | Sequence[str] | None = None,
        dtype: str = "auto",
        analysis: str | Sequence[str] | None = None,
        external: Mapping[str, PathLike] | Sequence[str] | None = None,
        clean: PathLike | None = None,
        column: str | None = None,
        controls: bool = False,
        surprisal: PathLike | None = None,
        preference: bool = False,
        locate: bool = False,
        test: Any = None,
        seeds: int = 1,
        out: PathLike | None = None,
        append: bool = False,
        accelerator: Any = None,
        **reading: Any,
    ) -> None:
        check_choice("probe", probe, PROBES)
        check_positive(seeds=seeds)
        if append and out is None:
            raise InputError("append=True needs out=, the results folder to add to.")
        log = ResultLog()
        self._checkpoints = find_checkpoints(checkpoints, log.note)
        self._refs = model_refs(encoder, tokenizer)
        if not (self._refs or self._checkpoints):
            raise InputError(
                "Name at least one --encoder, such as FacebookAI/roberta-base, or --checkpoints."
            )
        if self._checkpoints:
            analysis = as_list(analysis) or ["detection"]  # The curves need no more.
            if preference or "preference" in analysis:
                # One load serves the probes and the head, which needs float32.
                dtype = "float32" if dtype == "auto" else dtype
                if dtype != "float32":
                    log.note(f"The checkpoints' preferences were computed in {dtype}, not float32.")
        sources, read_options = study_data.named_sources(external), ReadOptions(**reading)
        processes = ProcessGroup.launched(accelerator)
        poolings = list(dict.fromkeys(as_list(pooling)))
        self._options = EncoderOptions(processes.device, dtype, layers, poolings)
        precision = resolve_dtype(dtype, processes.device)
        self._output = RunOutput(out, PROBE_RESULTS, processes, append=append)

        if seeds > 1 and probe == "logreg":
            log.note("Logistic regression has no seed. Seeds vary only subsamples and controls.")
        with noting_warnings(log.note):
            warn = partial(warnings.warn, category=InputWarning, stacklevel=2)
            dataset = load_pairs(data, as_list(config), data_source, warn)
            tasks = study_data.choose_tasks(dataset, as_list(config), log.note)
        languages.set_language(tasks, dataset)
        if surprisal and all(ref.name != "bow" for ref in self._refs):
            # It shows whether the words alone can solve the subset that is matched for surprisal.
            if tasks.lacks_pipeline:
                log.note(f"bow was left out of --surprisal. It needs {tasks.lacks_pipeline}.")
            else:
                self._refs.append(ModelRef.of("bow"))
        self._refs = languages.with_bow_in_language(self._refs, tasks)
        if clean:
            study_data.add_clean(tasks, os.fspath(clean), column, read_options, log.note)
        for name, source in sources.items():
            study_data.add_external(tasks, name, source, column, read_options, log.note)
        # A dataset in memory is iterable too, so only a list or a tuple holds several.
        tests = as_list(test) if isinstance(test, list | tuple | None) else [test]
        test_datasets = study_data.add_test_sets(tasks, tests, log.note) if tests else []
        with noting_warnings(log.note):
            languages.add_languages(tasks, [dataset, *test_datasets], as_list(config), log.note)
        languages.set_monolingual(tasks, self._refs, test_datasets, log.note)
        groups = {"controls": controls, "surprisal": bool(surprisal), "preference": preference}
        self._plan = Plan.of(as_list(analysis), tasks, note=log.note, locate=locate, **groups)
        if Need.TOKEN_STATES in self._plan.uses:
            study_data.add_edit_spans(tasks, log.note)
        unused = {"--clean": (clean, Need.CLEAN), "--external": (sources, Need.EXTERNAL)}
        for option, (given, need) in unused.items():
            if given and need not in self._plan.uses:
                log.note(f"None of the chosen analyses uses {option}.")
        if not (clean or sources):
            note_unread(
                {"column": column} | read_options.settings(), "--clean or --external", log.note
            )

        # float16 gradients would underflow, so only bfloat16 carries over to the probes.
        probe_dtype = torch.bfloat16 if precision == torch.bfloat16 else torch.float32
        self._study = Study(tasks, processes, probe, range(seeds), probe_dtype)
        self._results: Results | None = None
        self._common: Results | None = None
        """The settings, and the results that belong to no encoder."""
        settings = {
            "encoder": [ref.text for ref in self._refs],
            "data": dataset.folder,
            "config": as_list(config),
            "probe": probe,
            "layers": layers if isinstance(layers, str) else ",".join(map(str, as_list(layers))),
            "pooling": poolings,
            "dtype": dtype_name(precision),
            "analysis": sorted(set(as_list(analysis))),
            "external": [f"{name}={source}" for name, source in sources.items()],
            "clean": os.fspath(clean) if clean else None,
            "column": column,
            **read_options.settings(),
            "controls": bool(controls),
            "surprisal": os.fspath(surprisal) if surprisal else None,
            "preference": bool(preference),
            "locate": bool(locate),
            "test": [os.fspath(source) for source in tests if is_path(source)],
            "seeds": seeds,
        }
        self._manifest: dict[str, Any] = {
            "command": ["probe"] if dataset.folder and all(map(is_path, tests)) else None,
            "settings": settings,
            "dataset": dataset.about,
            "test_datasets": [each.about for each in test_datasets],
            "language": tasks.language,
            "majority_rates": study_data.majority_rates(tasks),
            "device": processes.device.type,
            "processes": processes.size,
            "notes": log.notes,
        }

    @exiting_without_waiting_on_failure()
    def train(self) -> None:
        """Run the analyses on each encoder in turn, with one encoder in memory at a time."""
        output, study = self._output, replace(self._study)
        self._results = None
        rows = study_data.data_fingerprint(study.data)
        check_same(study.processes, run_identity(self._manifest["settings"], rows, len(self._refs)))
        if Need.LOG_PROBS in self._plan.uses:
            with noting_warnings(study.log.note):
                study.language_model = load_for_surprisal(
                    self._manifest["settings"]["surprisal"], study.processes
                )
        weights = study.language_model and study.language_model.details["sha256"]
        manifest = self._manifest | {"inputs": digest(rows, weights)}
        output.open(manifest, self._plan.once_per_run(), reuse=bool(self._checkpoints))
        check_same_names(study.processes, self._refs, output.known)
        check_checkpoints(self._checkpoints, self._refs, output, study.processes)
        manifest["dataset"] = output.earlier_dataset or manifest["dataset"]
        with output.explaining_failure():
            with noting_warnings(study.log.note):
                has_no_other_models = not (self._checkpoints or output.earlier)
                finished, loaded = check_encoders(
                    study,
                    self._plan,
                    self._refs,
                    self._options,
                    output.has,
                    has_no_other_models=has_no_other_models,
                )
                for name, analysis in self._plan.analyses.items():
                    if analysis.prepare:
                        study.prepared[name] = analysis.prepare(study)
            common = Results.joined([Results(manifest), part_of(study.log, study.details)])
            study, self._common = replace(study, language_model=None), common
            parts = dict(output.earlier)
            for ref in self._refs:
                if ref.name in finished:
                    parts[ref.name] = output.take(ref.name)
                else:
                    parts[ref.name] = self._train_on(ref, loaded, replace(study), common)
            run = partial(self._train_on_checkpoint, study)
            swept, remarks = sweep(self._checkpoints, run, output, common, study.processes)
            closing = self._run_once(study, parts := parts | swept)
        results = assemble([common, *in_order(parts), remarks, closing])
        for name in self._manifest["settings"]["analysis"]:
            if not select(results.measurements, analysis=name):
                results.manifest["notes"].append(f"The analysis {name} had nothing to measure.")
        self._results = _means_last(results)

    def evaluate(
        self,
        encoder: ModelSpec | None = None,
        *,
        layer: int | None = None,
        pooling: str | None = None,
    ) -> dict[str, dict[str, Metrics]]:
        """The test metrics as `result[source][target]`, as the metric's `transfer` config gives.

        By default they are of the last checkpoint, or else the first encoder, at its deepest layer.
        They are averaged over the seeds.
        """
        results = self._results or Results.joined(list(self._finished().values()))
        source = unwrapped(encoder)
        named = (ref.name for ref in self._refs if ref.source is source)
        name: Any = next(named, encoder or default_model(results.manifest["encoders"]))
        if is_path(name) and name not in results.manifest["encoders"]:
            name = ModelRef.of(name).name
        return transfer_matrix(results, name, layer, pooling)

    @exiting_without_waiting_on_failure()
    def save(self, out: PathLike | None = None) -> Path:
        """Write a results folder with its report, and return its path.

        After a failed `train`, the finished encoders go into a folder beside `out` instead.
        """
        output, processes = self._output, self._study.processes
        if not output.is_at(out):
            output = RunOutput(out, PROBE_RESULTS, processes)
        if self._results:
            return output.save(self._results)
        finished = self._finished()
        assert self._common is not None
        beside = RunOutput(output.out, PROBE_RESULTS, processes)
        return beside.save_unfinished(finished, self._common)

    def _finished(self) -> dict[str, Results]:
        if not (self._common and self._output.finished):
            raise InputError("No encoder has finished yet. Call train() first.")
        return self._output.finished

    def _train_on(
        self, ref: ModelRef, loaded: dict[str, Encoder], study: Study, common: Results
    ) -> Results:
        plan, options = self._plan, self._options
        with noting_warnings(study.log.note):
            encoder = loaded.pop(ref.name, None) or load_encoder(ref, options)
            for note in unused_options(ref, encoder, options):
                study.log.note(note)
            with open_outputs(encoder, study.processes) as vectors:
                fingerprint = encode_data(study, plan, vectors)
                # Only its vectors show whether a function or a loaded model has changed.
                if self._output.has(ref.name, fingerprint):
                    return self._output.take(ref.name)
                probes, specs = study_encoder(study, plan, vectors, options)
                del encoder, vectors  # The models that follow need their room on the GPU.
                load_and_study_head(study, plan, ref, specs)
            study_untrained(study, plan, ref, options, specs)
        part = part_of(study.log, study.details | resume_entry(ref, fingerprint, study.log), probes)
        self._output.save_model(ref.name, part, common)
        return part

    def _train_on_checkpoint(self, study: Study, checkpoint: Checkpoint) -> Results:
        study = replace(study, keeps_vectors=False)
        with noting_warnings(study.log.note):
            part = study_checkpoint(study, self._plan, checkpoint.ref, self._options)
        return at_main_view(part)

    def _run_once(self, study: Study, parts: Mapping[str, Results]) -> Results:
        final = final_models(models_of(parts)) if Need.PREDICTIONS in self._plan.uses else ()
        detections = {
            name: matching(
                part.predictions,
                analysis="detection",
                **part.manifest["encoders"][name]["main_view"],
            )
            for name, part in parts.items()
            if name in final
        }
        study = replace(study, detections=detections)
        with noting_warnings(study.log.note):
            for analysis in self._plan.once_per_run().values():
                analysis.run(study, [])
        return part_of(study.log, study.details)


def _means_last(results: Results) -> Results:
    """The order of results.jsonl: each seed's rows, the comparisons, and the means over seeds."""
    rows = sorted(
        results.measurements, key=lambda m: (m["seed"] is None, m["analysis"] != "comparison")
    )
    return replace(results, measurements=rows)
