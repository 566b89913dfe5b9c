"""`intervene`: items or pairs and language models in, a results folder out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from syntactic_anomalies.analyses.data import shortage_of
from syntactic_anomalies.analyses.erasure import ERASURE_CLAIMS, record_erasure, sampled_pairs
from syntactic_anomalies.analyses.swaps import DIRECTIONS, SWAP_CLAIMS, record_swaps, sampled
from syntactic_anomalies.analyses.token_limit import read_whole, remark_on_left_out
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice, check_positive
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest, json_digest
from syntactic_anomalies.core.options import ReadOptions, documenting, takes_read_options
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.compute.devices import dtype_name, resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.editing.answers import ItemTokenizer
from syntactic_anomalies.models.editing.swaps import Swapper
from syntactic_anomalies.models.encoders.protocol import Layers, layer_numbers
from syntactic_anomalies.models.likelihood.scorer import TransformerScorer
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.checkpoints import Checkpoints
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpecs
from syntactic_anomalies.pairs.counterfactuals.items import Counterfactuals
from syntactic_anomalies.pairs.counterfactuals.loading import load_intervention_data
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import SwapItems
from syntactic_anomalies.results.measurements import ERASURE, INTERVENTION, Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import INTERVENTION_RESULTS
from syntactic_anomalies.runs.beforehand import check_language_models
from syntactic_anomalies.runs.loop import Run
from syntactic_anomalies.runs.options import InterveneOptions
from syntactic_anomalies.runs.task import Task, dataset_entries

_DEFAULT_DIRECTIONS = ("state", "mean", "probe")
_NO_CLASSES = (
    "does not say which of its texts are of one class, such as singular or plural. Give it the "
    "columns base_type and source_type, with one class in each"
)


@documenting(InterveneOptions)
@takes_read_options(without=InterveneOptions.unread)
def intervene(
    model: ModelSpecs | None = None,
    *,
    tokenizer: Any = None,
    checkpoints: Checkpoints | None = None,
    data: Any = "syntactic_anomalies",
    config: str | Sequence[str] | None = None,
    column: str | Sequence[str] | Mapping[str, str] | None = None,
    direction: str | Sequence[str] | None = None,
    erase: bool = False,
    layers: Layers | None = None,
    min_distance: int | None = None,
    max_pairs: int = 200,
    start_token: str = "auto",
    dtype: str = "float32",
    out: PathLike = "intervention_results",
    append: bool = False,
    trust_remote_code: bool = False,
    **reading: Any,
) -> Path:
    """Ask whether language models use what their states show, and return the results folder."""
    return Run(InterventionTask, InterveneOptions(**locals())).complete()


class InterventionTask(Task[InterveneOptions]):
    format = INTERVENTION_RESULTS

    def __init__(
        self, options: InterveneOptions, models: list[ModelRef], processes: ProcessGroup
    ) -> None:
        super().__init__(options, models, processes)
        dtype, named = resolve_dtype(options.dtype, processes.device), as_list(options.direction)
        for name in named:
            check_choice("direction", name, DIRECTIONS)
        check_positive(max_pairs=options.max_pairs)
        named = [name for name in DIRECTIONS if name in named]
        columns = options.column
        if isinstance(columns, Mapping):
            columns = [f"{role}={header}" for role, header in columns.items()]
        data = load_intervention_data(
            options.data,
            configs=as_list(options.config),
            columns=as_list(columns),
            min_distance=options.min_distance,
            reading=ReadOptions(**options.reading),
            with_pairs=options.erase,
        )
        if named and not data.counterfactuals:
            raise InputError(
                "--direction needs items with two answers, and the data has only pairs. Build "
                "them with --anomaly agree_subject, or leave the option out."
            )
        self._swapped = [sampled(task, options.max_pairs) for task in data.counterfactuals]
        self._directions = {task.name: _directions_of(task, named) for task in self._swapped}
        self._erased = _erasable([sampled_pairs(task, options.max_pairs) for task in data.pairs])
        _remark_on_samples(data.counterfactuals, data.pairs, options.max_pairs)
        layers = options.layers
        resolved = {
            "data": data.names,
            "direction": named,
            "layers": layers if layers is None else ",".join(map(str, as_list(layers))),
            "dtype": dtype_name(dtype),
        }
        self.manifest = dataset_entries(data.abouts) | {
            "settings": replace(options, data=None, column=columns).settings() | resolved,
            "inputs": digest(
                *(json_digest(t.name, t.positions, t.classes, t.items) for t in self._swapped),
                *(_fingerprint(t) for t in self._erased),
            ),
            "claims": [*SWAP_CLAIMS, *ERASURE_CLAIMS],
            "swaps": {task.name: _described(task) for task in self._swapped},
        }
        if data.names is None:
            self.manifest["command"] = None

    def check(self, refs: Sequence[ModelRef], *, joins_others: bool) -> None:
        if functions := [ref.name for ref in refs if ref.is_function]:
            raise InputError(
                f"{functions[0]} is a function, which shows no states to edit. Name a causal or "
                "masked model's Hub id or folder, or in Python pass the model and its tokenizer."
            )
        check_language_models(refs, None, joins_others=joins_others)

    def measure(self, model: LoadedModel) -> Results:
        scorer, log, depth = model.scorer, ResultLog(), model.reruns.blocks.depth
        assert isinstance(scorer, TransformerScorer)
        about: dict[str, Any] = scorer.details | {"depth": depth}
        wanted = self.options.layers
        layers = _layers("all" if wanted is None else wanted, model.name, depth)
        swapper, tokenizer = Swapper(model.reruns, layers, self.processes), ItemTokenizer(scorer)
        # Whatever this model cannot do is refused before the long work.
        erased = [read_whole(task, scorer) for task in self._erased]
        for before, after in zip(self._erased, erased, strict=True):
            remark_on_left_out(model.name, before, after)
            if shortage := shortage_of(after):
                raise InputError(
                    f"Too many sentences reach past the token limit of {model.name}. {shortage}"
                )
        for task in self._swapped:
            key = Key(analysis=INTERVENTION, encoder=model.name, test=task.name, split="test")
            found = record_swaps(log, key, swapper, tokenizer, task, self._directions[task.name])
            for name, value in found.items():
                about.setdefault(name, {})[task.name] = value
        if erased:
            key = Key(analysis=ERASURE, encoder=model.name, split="test")
            middle = [(depth + 1) // 2]
            record_erasure(log, key, model, erased, middle if wanted is None else layers)
        return log.results({"encoders": {model.name: about}})


def _directions_of(task: Counterfactuals, named: Sequence[str]) -> Sequence[str]:
    if task.classes:
        return named or _DEFAULT_DIRECTIONS
    if learned := [name for name in named if DIRECTIONS[name]]:
        raise InputError(
            f"--direction {learned[0]} learns from two classes, and {task.name} {_NO_CLASSES}, or "
            "use --direction state."
        )
    if not named:
        remark(f"Only whole states were swapped in {task.name}, which {_NO_CLASSES}.")
    return ["state"]


def _erasable(tasks: Sequence[Pairs]) -> list[Pairs]:
    shortages = list(map(shortage_of, tasks))
    if tasks and all(shortages):
        raise InputError(f"{shortages[0]} --erase needs more pairs, and --max-pairs of 10 or more.")
    for shortage in filter(None, shortages):
        remark(f"{shortage} It was not erased.")
    return [task for task, shortage in zip(tasks, shortages, strict=True) if not shortage]


def _remark_on_samples(
    swapped: Sequence[Counterfactuals], erased: Sequence[Pairs], most: int
) -> None:
    sizes = [len(task.split("test")) for task in swapped] + [task.test.n_pairs for task in erased]
    if max(sizes) > most:
        remark(
            f"Each task was tested on a random {most:,} of its test pairs at most, and the largest "
            f"has {max(sizes):,}. A higher --max-pairs narrows the intervals."
        )


def _layers(wanted: Layers, name: str, depth: int) -> list[int]:
    layers = layer_numbers(wanted, depth, first=1)
    if not layers or layers[0] < 1 or layers[-1] > depth:
        raise InputError(
            f"--layers {wanted} does not fit {name}. An edit changes what a block gives, and its "
            f"blocks run from 1 to {depth}."
        )
    return layers


def _fingerprint(task: Pairs) -> str:
    """Of all that the results hold of it."""
    splits = [task.split(name) for name in SPLITS]
    return json_digest(task.name, [pa.table(own.columns()).to_pydict() for own in splits])


def _described(task: Counterfactuals) -> SwapItems:
    return SwapItems(
        positions=task.positions,
        classes=list(task.classes) if task.classes else None,
        counts={name: len(task.split(name)) for name in SPLITS},
        example=[
            half._asdict() | {"ends": list(half.ends)} for half in task.split("test")[0].halves
        ],
    )
