"""`ProbeCallback`: probing a model while `transformers.Trainer` trains it."""

import inspect
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from transformers import Trainer, TrainerCallback

from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import DEMO_NOTICE, InputError, InputWarning, check_choice
from syntactic_anomalies.models.cache.outputs import open_outputs
from syntactic_anomalies.models.compute.modes import restoring_random_state
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.protocol import EncoderOptions, Layers
from syntactic_anomalies.models.naming.reference import ModelRef, unwrapped
from syntactic_anomalies.pairs.loading import load_pairs
from syntactic_anomalies.probes.fitting import PROBES
from syntactic_anomalies.results.measurements import Measurement, distinct, select
from syntactic_anomalies.runs.data import choose_tasks
from syntactic_anomalies.runs.encoder_study import (
    encode_data,
    load_with_head,
    study_encoder,
    study_head,
)
from syntactic_anomalies.runs.language_model import language_model_of
from syntactic_anomalies.runs.plan import Plan


class ProbeCallback(TrainerCallback):
    """At each evaluation, probes the model on the test split of `data`, and logs the figures.

    They are `eval_TASK_accuracy` and `eval_TASK_pair_accuracy`, and for a language model's own
    head `eval_TASK_preference`. The tokenizer is the Trainer's `processing_class` by default.
    """

    def __init__(
        self,
        data: Any = "syntactic_anomalies",
        *,
        tokenizer: Any = None,
        config: str | Sequence[str] | None = None,
        probe: str = "logreg",
        layers: Layers = "last",
        pooling: str | Sequence[str] | None = None,
        preference: bool = True,
    ) -> None:
        check_choice("probe", probe, PROBES)
        processes = ProcessGroup.alone()
        self._options = EncoderOptions(processes.device, "auto", layers, as_list(pooling))
        dataset = load_pairs(data, as_list(config), None, _warn)
        if dataset.about["demo_data"]:
            _warn(DEMO_NOTICE)
        tasks = choose_tasks(dataset, as_list(config), _warn)
        self._preference = preference and all(task.is_paired for task in tasks.tasks)
        self._plan = Plan.of(["detection"], tasks, note=_warn, preference=self._preference)
        self._study, self._tokenizer = Study(tasks, processes, probe), tokenizer
        self._evaluated: set[tuple[int, str]] = set()
        self._figures: dict[str, float] = {}

    def on_train_begin(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        """What can never work fails now, before there is any training to lose."""
        self._evaluated.clear()
        with restoring_random_state(args.device):
            self._load(args, context)
        if args.eval_strategy == "no":
            _warn('ProbeCallback runs at each evaluation. Set eval_strategy="steps" for a curve.')

    def on_evaluate(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        # With several evaluation sets, this is called for each, with metrics of other names.
        metrics = context["metrics"]
        names = {(state.global_step, name) for name in metrics if name.endswith("_runtime")}
        steps = {step for step, _ in self._evaluated}
        is_next_set = steps == {state.global_step} and not names & self._evaluated
        if not (is_next_set and _trainer().is_in_train):  # Afterwards, other weights may be loaded.
            self._evaluated, self._figures = set(), {}
            with restoring_random_state(args.device):
                try:
                    self._figures = self._measure(args, context)
                except InputError as error:
                    if not _trainer().is_in_train:
                        raise
                    _warn(f"ProbeCallback has no figures for step {state.global_step}. {error}")
            if self._figures:
                _trainer().log(dict(self._figures))
        self._evaluated |= names
        metrics.update(self._figures)

    def _load(self, args: Any, context: dict[str, Any]) -> Any:
        trainer, model = _trainer(), unwrapped(context["model"])
        plugin = getattr(trainer.accelerator.state, "deepspeed_plugin", None)
        if trainer.is_fsdp_enabled or getattr(plugin, "zero_stage", 0) == 3:
            raise InputError(
                "ProbeCallback cannot run a model whose weights are sharded over processes. Save "
                "checkpoints, and run `probe --checkpoints` on them."
            )
        tokenizer = self._tokenizer or context["processing_class"]
        tokenizer = getattr(tokenizer, "tokenizer", tokenizer)  # A processor holds one.
        if tokenizer is None:
            raise InputError(
                "ProbeCallback needs the tokenizer. Give it tokenizer=, or give the Trainer "
                "processing_class=."
            )
        ref = ModelRef.of(model, None if hasattr(model, "encode") else tokenizer)
        options = replace(self._options, device=args.device)
        return options, *load_with_head(ref, options, self._preference)

    def _measure(self, args: Any, context: dict[str, Any]) -> dict[str, float]:
        # Each process measures alone, so none waits for another, and all have the figures.
        study = replace(self._study, processes=ProcessGroup(args.device))
        options, encoder, scorer = self._load(args, context)
        with open_outputs(encoder, study.processes) as vectors:
            encode_data(study, self._plan, vectors)
            _, specs = study_encoder(study, self._plan, vectors, options)
            if scorer:
                study_head(study, self._plan, language_model_of(scorer, study.processes), specs)
        for note in study.log.notes:
            _warn(note)
        return dict(_named(study.log.measurements()))


def _named(measurements: list[Measurement]) -> Iterator[tuple[str, float]]:
    detection = select(measurements, analysis="detection")
    layers, poolings = (len(distinct(detection, name)) > 1 for name in ("layer", "pooling"))
    for m in detection:
        if m["metric"] in ("accuracy", "pair_accuracy"):
            view = f"_layer{m['layer']}" * layers + f"_{m['pooling']}" * poolings
            yield f"eval_{m['test']}{view}_{m['metric']}", m["value"]
    for m in select(measurements, analysis="preference", metric="pair_accuracy"):
        yield f"eval_{m['test']}_preference", m["value"]


def _trainer() -> Any:
    """The Trainer that is calling. It gives callbacks no other way to reach its loggers."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if isinstance(caller := frame.f_locals.get("self"), Trainer):
            return caller
    raise InputError("ProbeCallback works only among the callbacks of a transformers.Trainer.")


def _warn(message: str) -> None:
    warnings.warn(message, InputWarning, stacklevel=2)
