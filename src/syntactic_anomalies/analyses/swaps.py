"""Does the model use what its states show? Swaps at each layer and position, as in CausalGym."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.editing.answers import MASK_POSITION, ItemTokenizer, TokenizedItem
from syntactic_anomalies.models.editing.swaps import Sources, Swapper
from syntactic_anomalies.pairs.counterfactuals.items import Counterfactuals, Item
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.probes.das import das
from syntactic_anomalies.probes.directions import (
    Finder,
    Training,
    mean_difference,
    probe_weights,
    random_directions,
)
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.measurements import (
    CHANCE,
    DAS_CONTROL,
    INTERVENTION,
    RANDOM,
    ZERO,
    Key,
)
from syntactic_anomalies.results.samples import RATE, Null

DIRECTIONS: dict[str, Finder | None] = {
    "state": None,
    "mean": mean_difference,
    "probe": probe_weights,
    "das": das,
}
"""Those that `--direction` names. The whole state needs no training, and so no classes."""
SWAP_CLAIMS = [
    Claim(analysis=INTERVENTION, metric="accuracy", against="half"),
    Claim(analysis=INTERVENTION, metric="log_odds_ratio", subset="all", against="zero"),
]
_MOST_TRAINING_ITEMS, _MOST_VALIDATION_ITEMS = 200, 100
_FIELDS = ("analysis", "encoder", "test", "probe")


class _Effects(NamedTuple):
    """One direction's log odds-ratios, as [items, 2, layers, positions]."""

    validation: np.ndarray
    test: np.ndarray

    @property
    def best_positions(self) -> np.ndarray:
        return self.validation.mean(axis=(0, 1)).argmax(axis=1)

    @property
    def summary(self) -> np.ndarray:
        """For each test item, the mean over the layers at their best positions."""
        best = self.best_positions
        return self.test[:, :, np.arange(len(best)), best].mean(axis=(1, 2))


def sampled(task: Counterfactuals, most_tested: int) -> Counterfactuals:
    """The items that are used. They are the same for every model."""
    sizes = _MOST_TRAINING_ITEMS, min(-(-most_tested // 2), _MOST_VALIDATION_ITEMS), most_tested
    parts = (task.split(name)[:size] for name, size in zip(SPLITS, sizes, strict=True))
    return replace(task, items=[item for part in parts for item in part])


def record_swaps(
    log: ResultLog,
    key: Key,
    swapper: Swapper,
    tokenizer: ItemTokenizer,
    task: Counterfactuals,
    directions: Sequence[str],
) -> dict[str, Any]:
    """Returns what the model's entry in run.json says of this task."""
    readable = _readable(task, tokenizer, str(key.encoder))
    sources = [swapper.sources(list(readable[name].values())) for name in SPLITS]
    items = [task.items[number] for number in readable["test"]]
    positions = task.positions if swapper.reruns.is_causal else [*task.positions, MASK_POSITION]
    if not swapper.reruns.is_causal and not any(item.halves[0].rest for item in items):
        remark(
            f"{task.name}: nothing follows the answers, so {key.encoder} reads each as the end of "
            "its text. To give a masked model whole sentences, write [MASK] where the answer goes."
        )
    finders = {name: DIRECTIONS[name] for name in directions} | {RANDOM: random_directions}
    training = Training(swapper, *sources[:2])
    log_odds, effects = _swapped(training, sources[2], finders)
    about: dict[str, Any] = {}
    if "das" in directions:
        answers = tokenizer.arbitrary_answers([i for each in sources for i in each.items])
        *learned, test = (
            swapper.sources([item._replace(answers=answers) for item in each.items])
            for each in sources
        )
        effects |= _swapped(Training(swapper, *learned), test, {DAS_CONTROL: das})[1]
        about["control_answers"] = list(map(tokenizer.text_of, answers))

    groups = np.array([item.group for item in items])
    _record_unedited(log, key, items, task.classes, log_odds)
    for name, found in effects.items():
        own = replace(key, probe=name, metric="log_odds_ratio")
        log.add_figure(own, found.summary, groups, null=Null(ZERO))
        for control in (RANDOM, DAS_CONTROL) if name == "das" else (RANDOM,):
            if name in directions:
                change = replace(own, versus=control, metric="log_odds_ratio_change")
                gains = found.summary - effects[control].summary
                log.add_figure(change, gains, groups, null=Null(control))
        for place, cell in _cells(own, swapper.layers, positions):
            log.add_figure(cell, found.test[:, :, *place].mean(axis=1), groups)
        log.add_predictions(own, _FIELDS, _by_cell(items, swapper.layers, positions, found.test))
    if task.classes:
        outcomes = training.probes.outcomes(sources[2])
        own = replace(key, probe="probe", metric="probe_accuracy")
        for place, cell in _cells(own, swapper.layers, positions):
            log.add_figure(cell, outcomes[:, *place], groups, bounds=RATE)
    about["chosen_positions"] = {
        name: {
            str(layer): positions[best]
            for layer, best in zip(swapper.layers, found.best_positions, strict=True)
        }
        for name, found in effects.items()
    }
    return about


def _readable(
    task: Counterfactuals, tokenizer: ItemTokenizer, model: str
) -> dict[str, dict[int, TokenizedItem]]:
    """By split, and then by the item's number in the task."""
    found: dict[str, dict[int, TokenizedItem]] = {name: {} for name in SPLITS}
    faults = Counter[str]()
    for number, item in enumerate(task.items):
        tokenized = tokenizer(item)
        if fault := tokenized.fault:
            faults[fault] += 1
        else:
            found[item.split][number] = tokenized
    causes = [
        f"{task.name}: {model} cannot judge {count:,} of {len(task.items):,} items, which {fault}."
        for fault, count in faults.items()
    ]
    if empty := [name for name in SPLITS if not found[name]]:
        raise InputError(f"{' '.join(causes)} That leaves no {empty[0]} item. Use another model.")
    for cause in causes:
        remark(f"{cause} They were left out.")
    return found


def _swapped(
    training: Training, test: Sources, finders: dict[str, Finder | None]
) -> tuple[np.ndarray, dict[str, _Effects]]:
    """The test items' log odds without a swap, and each direction's effects."""
    directions = [None if find is None else find(training) for find in finders.values()]
    odds = [training.swapper.log_odds(each, directions) for each in (training.validation, test)]
    ratios = [before[..., None, None, None] - after for before, after in odds]
    effects = {name: _Effects(*(r[..., n] for r in ratios)) for n, name in enumerate(finders)}
    return odds[1][0], effects


def _record_unedited(
    log: ResultLog,
    key: Key,
    items: Sequence[Item],
    classes: Sequence[str] | None,
    log_odds: np.ndarray,
) -> None:
    groups, kept = np.array([i.group for i in items]), [own for i in items for own in i.kept]
    right = (np.sign(log_odds).mean(axis=1) + 1) / 2
    log.add_figure(
        replace(key, metric="accuracy"), right, groups, null=Null(CHANCE, 0.5), bounds=RATE
    )
    # The source's log odds are of its own answer, so the ratio of the two texts is their sum.
    whole = replace(key, probe="text", subset="whole_text", metric="log_odds_ratio")
    log.add_figure(whole, log_odds.sum(axis=1), groups)
    ways = [(item, item.halves[half], item.halves[1 - half]) for item in items for half in (0, 1)]
    columns = {
        "item": [item.id for item, _, _ in ways],
        "half": np.tile([0, 1], len(items)),
        "group": groups.repeat(2).tolist(),
        "base": [base.text for _, base, _ in ways],
        "source": [source.text for _, _, source in ways],
        "base_answer": [base.answer for _, base, _ in ways],
        "source_answer": [source.answer for _, _, source in ways],
        "base_type": pa.array([*(classes or (None, None))] * len(items), pa.string()),
        "as_given": [own is not None for own in kept],
        "log_odds": log_odds.ravel(),
    }
    for name in sorted({name for own in kept for name in own or ()}):
        columns[name] = pa.array([(own or {}).get(name) for own in kept], pa.string())
    log.add_predictions(key, _FIELDS, columns)


def _cells(
    key: Key, layers: Sequence[int], positions: Sequence[str]
) -> list[tuple[tuple[int, int], Key]]:
    return [
        ((row, column), replace(key, layer=layer, subset=position))
        for row, layer in enumerate(layers)
        for column, position in enumerate(positions)
    ]


def _by_cell(
    items: Sequence[Item], layers: Sequence[int], positions: Sequence[str], ratios: np.ndarray
) -> dict[str, Any]:
    item, half, layer, position = np.indices(ratios.shape).reshape(4, -1)
    return {
        "item": pa.array([each.id for each in items]).take(item),
        "half": half,
        "layer": np.array(layers)[layer],
        "position": pa.array(positions).take(position),
        "log_odds_ratio": ratios.ravel(),
    }
