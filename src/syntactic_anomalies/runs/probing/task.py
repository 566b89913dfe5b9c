"""`ProbeTask`: what `probe` reads, checks before it starts, and concludes from all encoders."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.analyses.analysis import Need, Stage
from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.analyses.token_limit import left_out_of_tests, within_limit
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, load_pipeline, parser_release
from syntactic_anomalies.core.arguments import as_list, as_several, is_path
from syntactic_anomalies.core.errors import InputError, check_choice, check_positive
from syntactic_anomalies.core.hashing import digest, json_digest
from syntactic_anomalies.core.options import ReadOptions, remark_unread
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.compute.devices import dtype_name, resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import check_encoder, is_transformer
from syntactic_anomalies.models.encoders.protocol import EncoderOptions
from syntactic_anomalies.models.likelihood.scorer import method_for
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.files import FileHashes
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel
from syntactic_anomalies.pairs.loading import LoadedDataset, load_pairs
from syntactic_anomalies.pairs.storage import remark_on_dataset
from syntactic_anomalies.probes.fitting import PROBES
from syntactic_anomalies.results.manifest import final_models
from syntactic_anomalies.results.measurements import GENERAL, matching, select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import PROBE_RESULTS
from syntactic_anomalies.runs.options import ProbeOptions
from syntactic_anomalies.runs.probing import data as study_data
from syntactic_anomalies.runs.probing import languages, stages
from syntactic_anomalies.runs.probing.plan import Plan
from syntactic_anomalies.runs.task import Task


class ProbeTask(Task[ProbeOptions]):
    format = PROBE_RESULTS

    def __init__(
        self, options: ProbeOptions, models: list[ModelRef], processes: ProcessGroup
    ) -> None:
        check_choice("probe", options.probe, PROBES)
        check_positive(seeds=options.seeds)
        if any(ref.series for ref in models):
            options = _for_checkpoints(options)
        super().__init__(options, models, processes)
        poolings = list(dict.fromkeys(as_list(options.pooling)))
        self._encoding = EncoderOptions(processes.device, options.dtype, options.layers, poolings)
        precision = resolve_dtype(options.dtype, processes.device)
        if options.seeds > 1 and options.probe == "logreg":
            remark("Logistic regression has no seed. Seeds vary only subsamples and controls.")

        sources = study_data.named_sources(options.external)
        dataset = load_pairs(options.data, as_list(options.config), options.data_source)
        data, test_datasets = self._read(dataset, sources)
        self.plan = self._plan(data, sources)
        self.compares = list(self.plan.at(Stage.AFTER_ALL))
        # float16 gradients would underflow, so only bfloat16 carries over to the probes.
        probe_dtype = torch.bfloat16 if precision == torch.bfloat16 else torch.float32
        self.study = Study(data, processes, options.probe, range(options.seeds), probe_dtype)

        layers = options.layers
        resolved = {
            "data": dataset.folder,
            "layers": layers if isinstance(layers, str) else ",".join(map(str, as_list(layers))),
            "pooling": poolings,
            "dtype": dtype_name(precision),
            "analysis": sorted(set(as_list(options.analysis))),
            "external": [f"{name}={source}" for name, source in sources.items()],
            "test": [os.fspath(each) for each in as_several(options.test) if is_path(each)],
        }
        self.manifest = {
            "settings": replace(options, test=None).settings() | resolved,
            "dataset": dataset.about,
            "test_datasets": [each.about for each in test_datasets],
            "inputs": digest(study_data.data_fingerprint(data), None),
            "language": data.language,
            "majority_rates": study_data.majority_rates(data),
            "trained_on": study_data.trained_on_hashes(data),
            "device": processes.device.type,
            "processes": processes.size,
            "claims": [claim for each in self.plan.analyses.values() for claim in each.claims],
        }
        if not (dataset.folder and all(map(is_path, as_several(options.test)))):
            self.manifest["command"] = None

    def open(self, ref: ModelRef) -> LoadedModel:
        encoding, scorer_dtype = self._encoding, None
        if Need.OWN_HEAD in self.plan.uses or ref == self._language_model:
            # bfloat16 rounds logits as large as GPT-2's by up to a third of a bit.
            scorer_dtype = encoding.dtype if ref.series else "float32"
        return LoadedModel(
            ref,
            self.processes,
            encoding.dtype,
            layers=encoding.layers,
            poolings=encoding.poolings,
            scorer_dtype=scorer_dtype,
            method="sum" if ref == self._language_model else None,
            start_token=self.options.start_token,
        )

    def check(self, refs: Sequence[ModelRef], *, joins_others: bool) -> None:
        if Need.PARSER in self.plan.uses:
            load_pipeline(self.study.data.pipeline)
        # The first one loads at once, and a checkpoint that fails is a gap.
        for ref in refs[1:]:
            if not ref.series:
                check_encoder(ref, self._encoding)
        if Need.TOKEN_STATES not in self.plan.uses or joins_others:
            return
        if not any(ref.series or is_transformer(ref, self._encoding) for ref in refs):
            raise InputError(
                f"Word probes need a vector for each word, and {refs[0].name} gives one for the "
                "whole sentence. Name a transformer, such as google-bert/bert-base-cased."
            )

    def further_inputs(self) -> Any:
        model = self._language_model
        if model and method_for(model, "sum") != "sum":
            raise InputError(
                f"--surprisal needs a causal language model such as openai-community/gpt2, and "
                f"{model.name} is a masked one."
            )
        return study_data.further_inputs(self.study.data), model and FileHashes().of(model)

    def resources(self) -> Any:
        """The word probes are tested against a baseline that uses the English tagger."""
        is_tagged = Need.TOKEN_STATES in self.plan.uses and self.study.data.language == "en"
        return parser_release(DEFAULT_PARSER) if is_tagged else None

    def prepare(self) -> Results:
        study, ref = replace(self.study), self._language_model
        with ExitStack() as closing:
            if ref and ref in self.models:
                study.loaded = self.loaded[ref.name] = self.open(ref)
            elif ref:
                study.loaded = closing.enter_context(self.open(ref))
            for name, analysis in self.plan.analyses.items():
                if analysis.prepare:
                    study.prepared[name] = analysis.prepare(study)
        return study.log.results(study.details)

    def fingerprint(self, model: LoadedModel) -> str | None:
        """Only its vectors show whether a function, or a model that may have hooks, has changed."""
        if Need.OWN_HEAD in self.plan.uses and model.token_states:
            return None  # Neither its vectors nor their fingerprint show a change in its head.
        if fingerprint := model.encoder.fingerprint:
            return fingerprint
        sentences = stages.sentences_to_encode(self.study, self.plan)
        if self.processes.size > 1:
            sample = sentences[:: max(1, len(sentences) // 8)]
            found = [model.encoder.extract([sentence])[-1].ravel() for sentence in sample]
            self.processes.check_same({f"the vectors of {model.name}": np.concatenate(found)})
        stages.check_room(self.study, self.plan, model)
        model.vectors.ensure(sentences)
        parts = model.encoder.details, model.vectors.content_hash(sentences)
        return self.processes.gather(json_digest(*parts))[0]

    def measure(self, model: LoadedModel) -> Results:
        whole, is_scored = self.plan.narrowed(self.study.data), Need.OWN_HEAD in self.plan.uses
        data = within_limit(whole, model, is_scored=is_scored)
        study = replace(self.study, data=data, loaded=model, processes=model.processes)
        study.about.update(
            left_out_of_tests(whole.tasks + whole.test_sets, data.tasks + data.test_sets)
        )
        stages.run_stages(study, self.plan)
        results = study.log.results(study.details)
        return stages.at_main_view(results, study) if model.ref.series else results

    def conclude(self, results: Results) -> Results:
        models = results.manifest["encoders"]
        detections = {
            name: matching(
                results.predictions, analysis="detection", encoder=name, **models[name]["main_view"]
            )
            for name in (final_models(models) if Need.PREDICTIONS in self.plan.uses else ())
        }
        study = replace(self.study, detections=detections)
        for analysis in self.plan.at(Stage.AFTER_ALL).values():
            study.results = Results.joined([results, study.log.results(study.details)])
            analysis.run(study, [])
        results = Results.joined([results, study.log.results(study.details)])
        for name in self.manifest["settings"]["analysis"]:
            if not select(results.measurements, analysis=name):
                remark(f"The analysis {name} had nothing to measure.")
        # Each seed's rows, then the comparisons, then the means over seeds.
        results.measurements.sort(key=lambda m: (m["seed"] is None, m["analysis"] != "comparison"))
        return results

    @property
    def _language_model(self) -> ModelRef | None:
        if Need.LOG_PROBS not in self.plan.uses:
            return None
        return ModelRef.of(
            os.fspath(self.options.surprisal), trusted=self.options.trust_remote_code
        )

    def _read(
        self, dataset: LoadedDataset, sources: dict[str, str]
    ) -> tuple[StudyData, list[LoadedDataset]]:
        """Returns the datasets of `--test` too. The data decides which bag of words is run."""
        options, configs = self.options, as_list(self.options.config)
        reading, normal = ReadOptions(**options.reading), NormalLabel.parse(options.normal)
        remark_on_dataset(dataset.about)
        data = study_data.choose_tasks(dataset, configs)
        languages.set_language(data, dataset)
        if options.surprisal and all(ref.name != "bow" for ref in self.models):
            # It shows whether the words alone can solve the subset that is matched for surprisal.
            if data.lacks_pipeline:
                remark(f"bow was left out of --surprisal. It needs {data.lacks_pipeline}.")
            else:
                self.models = [*self.models, ModelRef.of("bow")]
        self.models = languages.with_bow_in_language(self.models, data)
        if options.clean:
            own = normal and normal._replace(may_be_absent=bool(sources))
            study_data.add_clean(data, os.fspath(options.clean), options.column, reading, own)
        external = [
            study_data.add_external(data, name, source, options.column, reading, normal)
            for name, source in sources.items()
        ]
        if not (options.clean or sources):
            unread = {"column": options.column, "normal": options.normal} | reading.settings()
            remark_unread(unread, "--clean or --external")
        tests = as_several(options.test)
        test_datasets = study_data.add_test_sets(data, tests) if tests else []
        if GENERAL in (as_list(options.analysis) or [GENERAL]):
            study_data.add_external_tests(data, external)
        languages.add_languages(data, [dataset, *test_datasets], configs)
        languages.remark_on_monolingual(data, self.models, test_datasets)
        return data, test_datasets

    def _plan(self, data: StudyData, sources: dict[str, str]) -> Plan:
        options = self.options
        plan = Plan.of(
            as_list(options.analysis),
            data,
            controls=options.controls,
            surprisal=bool(options.surprisal),
            preference=options.preference,
            locate=options.locate,
        )
        if Need.TOKEN_STATES in plan.uses:
            study_data.add_edit_spans(data)
        given = {"--clean": (options.clean, Need.CLEAN), "--external": (sources, Need.EXTERNAL)}
        given["--start-token"] = (options.start_token != "auto", Need.OWN_HEAD | Need.LOG_PROBS)
        for option, (value, need) in given.items():
            if value and not need & plan.uses:
                remark(f"None of the chosen analyses uses {option}.")
        return plan


def _for_checkpoints(options: ProbeOptions) -> ProbeOptions:
    analysis = as_list(options.analysis) or ["detection"]  # The curves need no more.
    dtype = options.dtype
    if options.preference or "preference" in analysis:
        # One load serves the probes and the head, which needs float32.
        dtype = "float32" if dtype == "auto" else dtype
        if dtype != "float32":
            remark(f"The checkpoints' preferences were computed in {dtype}, not float32.")
    return replace(options, analysis=analysis, dtype=dtype)
