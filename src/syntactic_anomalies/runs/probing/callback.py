"""`ProbeCallback`: probing a model while `transformers.Trainer` trains it."""

import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any

from transformers import EarlyStoppingCallback, Trainer, TrainerCallback

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import DEMO_NOTICE, InputError
from syntactic_anomalies.core.options import documenting
from syntactic_anomalies.core.remarks import Remarks, remark
from syntactic_anomalies.models.compute.modes import restoring_random_state
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.protocol import Layers, View
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.loading.transformer import NoHead
from syntactic_anomalies.models.naming.reference import ModelRef, unwrapped
from syntactic_anomalies.results.measurements import pick
from syntactic_anomalies.runs.options import ProbeOptions
from syntactic_anomalies.runs.probing.plan import Plan
from syntactic_anomalies.runs.probing.task import ProbeTask


class ProbeCallback(TrainerCallback):
    """At each evaluation, probes the model on the test split of `data`, and logs the figures.

    They are `eval_TASK_accuracy` and `eval_TASK_pair_accuracy`, and for a language model's own
    head `eval_TASK_preference`.
    """

    @documenting(ProbeOptions)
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
        start_token: str = "auto",
        name: str | None = None,
    ) -> None:
        """Read and check the data.

        Args:
            tokenizer: Default: the Trainer's `processing_class`.
            preference: Whether to log the preference of the model's own head, if it has one.
            name: Makes the keys start with `eval_NAME_`, to tell two callbacks apart.
        """
        options = ProbeOptions(
            data=data,
            config=config,
            probe=probe,
            layers=layers,
            pooling=pooling,
            analysis="detection",
            dtype="float32",
            start_token=start_token,
        )
        self._remarks = Remarks()  # Each is then made once, and not at every evaluation.
        with self._remarks:
            self._task = ProbeTask(options, [], ProcessGroup.alone())
            if self._task.manifest["dataset"]["demo_data"]:
                remark(DEMO_NOTICE)
        self._preference = preference and all(t.is_paired for t in self._task.study.data.tasks)
        self._tokenizer, self._start = tokenizer, f"eval_{name}" if name else "eval"
        self._evaluated: set[tuple[int, str]] = set()
        self._figures: dict[str, float] = {}
        self._meanings: dict[str, tuple[Any, ...]] = {}
        """What each key is a figure of. Two callbacks may share a key only if they agree."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        """What can never work fails now, before there is any training to lose."""
        self._evaluated.clear()
        with self._remarks, restoring_random_state(args.device), self._open(args, context) as model:
            self._keys_for(model)
        handler = _trainer().callback_handler
        # Early stopping reads the metrics, so it must come after all that adds to them.
        handler.callbacks = sorted(
            handler.callbacks, key=lambda each: isinstance(each, EarlyStoppingCallback)
        )
        if args.eval_strategy == "no":
            remark('ProbeCallback runs at each evaluation. Set eval_strategy="steps" for a curve.')

    def on_evaluate(self, args: Any, state: Any, control: Any, **context: Any) -> None:
        # With several evaluation sets, this is called for each, with metrics of other names.
        metrics = context["metrics"]
        names = {(state.global_step, name) for name in metrics if name.endswith("_runtime")}
        steps = {step for step, _ in self._evaluated}
        is_next_set = steps == {state.global_step} and not names & self._evaluated
        if not (is_next_set and _trainer().is_in_train):  # Afterwards, other weights may be loaded.
            self._evaluated, self._figures = set(), {}
            with self._remarks, restoring_random_state(args.device):
                try:
                    self._figures = self._measure(args, context)
                except InputError as error:
                    if not _trainer().is_in_train:
                        raise
                    remark(f"ProbeCallback has no figures for step {state.global_step}. {error}")
            if self._figures:
                _trainer().log(dict(self._figures))
        self._evaluated |= names
        # The Trainer stops if `metric_for_best_model` is missing. NaN is never the best.
        metrics.update(dict.fromkeys(self._meanings, math.nan) | self._figures)

    def _open(self, args: Any, context: dict[str, Any]) -> LoadedModel:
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
        options = self._task.options
        return LoadedModel(
            ModelRef.of(model, None if hasattr(model, "encode") else tokenizer),
            # Each process measures alone, so none waits for another, and all have the figures.
            ProcessGroup(args.device),
            layers=options.layers,
            poolings=list(dict.fromkeys(as_list(options.pooling))),
            scorer_dtype="auto" if self._preference else None,
            start_token=options.start_token,
        )

    def _measure(self, args: Any, context: dict[str, Any]) -> dict[str, float]:
        with self._open(args, context) as model:
            keys = self._keys_for(model)
            measurements = self._task.measure(model).measurements
        found = {key: pick(measurements, **fields) for key, fields in keys.items()}
        return {key: m["value"] for key, m in found.items() if m}

    def _keys_for(self, model: LoadedModel) -> dict[str, dict[str, Any]]:
        """Each key with the fields of its measurement. Refuses one that another callback has."""
        task, views = self._task, model.encoder.outputs
        try:
            has_head = self._preference and bool(model.scorer)
        except NoHead:
            has_head = False
        task.plan = Plan.of(["detection"], task.study.data, preference=has_head)
        tasks = {pairs.name: pairs for pairs in task.study.data.tasks}
        keys = {
            f"{self._start}_{name}_{ending}": {"test": name, **fields}
            for ending, fields in _endings(views, task.options.probe, has_head)
            for name in tasks
        }
        self._meanings = {key: (own, tasks[own["test"]].fingerprint) for key, own in keys.items()}
        for other in _trainer().callback_handler.callbacks:
            for key, meaning in other._meanings.items() if isinstance(other, ProbeCallback) else ():
                if self._meanings.get(key, meaning) != meaning:
                    raise InputError(
                        f"Two ProbeCallbacks would both log {key}. Give each a name= of its own."
                    )
        return keys


def _endings(views: Sequence[View], probe: str, has_head: bool) -> Iterator[tuple[str, dict]]:
    """A key names the layer and the pooling only if there are several."""
    for view in views:
        words = [f"layer{view.layer}"] if len({each.layer for each in views}) > 1 else []
        words += [str(view.pooling)] if len({each.pooling for each in views}) > 1 else []
        for metric in ("accuracy", "pair_accuracy"):
            fields = {"analysis": "detection", "metric": metric, "probe": probe}
            yield "_".join([*words, metric]), fields | view._asdict()
    if has_head:
        yield "preference", {"analysis": "preference", "metric": "pair_accuracy"}


def _trainer() -> Any:
    """The Trainer that is calling. It gives callbacks no other way to reach its loggers."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if isinstance(caller := frame.f_locals.get("self"), Trainer):
            return caller
    raise InputError("ProbeCallback works only among the callbacks of a transformers.Trainer.")
