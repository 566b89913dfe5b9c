"""A design's figures: its regions' surprisal, its contrasts' sizes, and its predictions."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from syntactic_anomalies.analyses.word_surprisal import Words
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import Claim, Design, Effect, Prediction
from syntactic_anomalies.results.measurements import HALF, REGIONS, SUITE, Key
from syntactic_anomalies.results.samples import Null
from syntactic_anomalies.scoring.estimators import overall_rate
from syntactic_anomalies.scoring.intervals import has_enough_groups
from syntactic_anomalies.stimuli.contrasts import ALL, FIRST_PREDICTION, Contrast
from syntactic_anomalies.stimuli.formulas import Place, Size, Surprisals, place_name
from syntactic_anomalies.stimuli.stimuli import Stimuli

SUITE_CLAIMS = [
    Claim(analysis=SUITE, metric="accuracy", against="most"),
    Claim(analysis=SUITE, metric="effect", against="zero"),
]

Verdicts = dict[str, tuple[np.ndarray, np.ndarray]]
"""By `subset`, whether each item met the prediction, and the items' names."""


def described(design: Stimuli, contrasts: Sequence[Contrast]) -> Design:
    """What run.json says of it, for the report."""
    example = {
        str(text.condition): {
            name: " ".join(text.text[p.start : p.end] for p in text.pieces if p.region == number)
            for number, name in design.regions.items()
        }
        | {"*": text.text}
        for text in design.texts
        if text.item == design.texts[0].item
    }
    predictions = _predictions(contrasts)
    return Design(
        items=len(design.items),
        conditions=list(design.conditions),
        regions=list(design.regions.values()),
        margins=[design.regions[number] for number in design.margins],
        example=example,
        predictions=[
            Prediction(name=each.name, subset=subset, formula=each.formula.text)
            for subset, each in predictions.items()
        ],
        together=[each.name for each in _together(predictions).values()],
        effects=[
            Effect(subset=subset, contrast=each.name, formula=size.text, expected=expected)
            for each in contrasts
            for (subset, size), expected in zip(each.effects.items(), _expected(each), strict=True)
        ],
    )


def _expected(contrast: Contrast) -> list[str | None]:
    if isinstance(contrast.formula, Size):
        return [None]
    return ["zero" if c.operator == "=" else "positive" for c in contrast.formula.comparisons()]


def _predictions(contrasts: Sequence[Contrast]) -> dict[str, Contrast]:
    """By `subset`. A suite's only prediction is all of them."""
    found = [each for each in contrasts if not isinstance(each.formula, Size)]
    has_one = sum(each.is_own for each in found) == 1
    return {ALL if each.is_own and has_one else each.name: each for each in found}


def _together(predictions: Mapping[str, Contrast]) -> Mapping[str, Contrast]:
    """A user's further predictions must not change a published suite's accuracy."""
    return {name: each for name, each in predictions.items() if each.is_own} or predictions


def record_design(
    log: ResultLog, key: Key, words: Words, contrasts: Sequence[Contrast]
) -> Verdicts:
    """Each item's figures go into the predictions."""
    design, bits = words.stimuli, _surprisals(words)
    key, items = replace(key, analysis=SUITE), np.array(design.items, object)
    _record_regions(log, replace(key, analysis=REGIONS, metric="surprisal"), design, bits)
    if (named := len(design.texts) // len(design.conditions)) > len(items):
        remark(
            f"Only {len(items):,} of the {named:,} items of {design.name} differ in their texts. "
            "Items with the very same texts count once, under the name of the first."
        )
    _remark_on_empty_regions(design, contrasts)
    # Each holds NaN for an item that is left out.
    effects, met = dict[str, np.ndarray](), dict[str, np.ndarray]()
    for contrast in contrasts:
        sizes = {
            subset: np.where(_parts_a_token(size, words), np.nan, size.of(bits))
            for subset, size in contrast.effects.items()
        }
        effects |= sizes
        is_whole = ~np.isnan(list(sizes.values())).any(axis=0)
        if not isinstance(contrast.formula, Size):
            met[contrast.name] = np.where(is_whole, contrast.formula.holds(bits), np.nan)
        if not is_whole.all():
            remark(
                f"{contrast.name} leaves out {(~is_whole).sum():,} of the {len(items):,} items of "
                f"{design.name}, such as {items[~is_whole][0]}, as their sentences stop short of "
                f"one of its regions, or a token of {key.encoder} lies partly in one. For such a "
                "token, add up both of its regions in the formula."
            )
    if predictions := _predictions(contrasts):
        together = np.prod([met[each.name] for each in _together(predictions).values()], axis=0)
        met = {subset: met[each.name] for subset, each in predictions.items()} | {ALL: together}
    # Each model of a run must have the same figures, and only tokens differ between them.
    has_parted = any(_parts_a_token(s, words).any() for c in contrasts for s in c.effects.values())
    for subset in (s for s, own in (met | effects).items() if has_parted and np.isnan(own).all()):
        raise InputError(
            f"No item of {design.name} is left for {subset}, as tokens of {key.encoder} lie across "
            "the edges of its regions. Add up the regions on both sides of such an edge in the "
            "formula, or use a model with smaller tokens."
        )
    verdicts: Verdicts = {}
    for subset, values in met.items():
        if (known := ~np.isnan(values)).any():
            verdicts[subset] = values[known] == 1, items[known]
            _record_share(log, replace(key, subset=subset), *verdicts[subset])
    for subset, values in effects.items():
        if (known := ~np.isnan(values)).any():
            log.add_effect(replace(key, subset=subset, metric="effect"), values[known])
    nothing = np.full(len(items), np.nan)
    for subset in met | effects:
        outcome = met.get(subset, nothing)
        columns = {
            "item": pa.array(items, pa.string()).dictionary_encode(),
            "met": pa.array(outcome == 1, mask=np.isnan(outcome)),
            "effect": pa.array(effects.get(subset, nothing), from_pandas=True),
        }
        fields = ["analysis", "encoder", "test", "subset"]
        log.add_predictions(replace(key, subset=subset), fields, columns)
    return verdicts


def _parts_a_token(size: Size, words: Words) -> np.ndarray:
    """For each item, whether a token lies in two regions that the size weighs differently.

    All its surprisal would go to the first, and only in the conditions that have that token.
    """
    parted = set()
    for word in np.flatnonzero(words.starts_in_token[1:] & (np.diff(words.texts) == 0)):
        text = words.stimuli.texts[words.texts[word]]
        sides = (Place(int(n), str(text.condition)) for n in words.regions[word : word + 2])
        if len({size.weights.get(side, 0) for side in sides}) > 1:
            parted.add(text.item)
    return np.array([item in parted for item in words.stimuli.items])


def _remark_on_empty_regions(design: Stimuli, contrasts: Sequence[Contrast]) -> None:
    """A gap is empty in all the items of its condition. In only some, a cell may be missing."""
    used = {p for each in contrasts for size in each.effects.values() for p in size.weights}
    for region, condition in (p for p in sorted(used, key=str) if p.region is not None):
        own = [t for t in design.texts if t.condition == condition and region not in t.lacks]
        empty = [text for text in own if all(piece.region != region for piece in text.pieces)]
        if 0 < len(empty) < len(own):
            remark(
                f"{place_name(Place(region, condition), design.regions)} is empty in "
                f"{len(empty):,} of {len(own):,} items of {design.name}, as in {empty[0].place}, "
                "and counts as 0 bits there."
            )


def _surprisals(words: Words) -> Surprisals:
    """An empty region has none, which is 0 bits."""
    design, found = words.stimuli, dict[Place, np.ndarray]()
    places = {(text.item, text.condition): place for place, text in enumerate(design.texts)}
    rows = {name: [places[item, name] for item in design.items] for name in design.conditions}
    for region in (*design.regions, None):
        bits = words.by_text(region)
        bits[[region in text.lacks for text in design.texts]] = np.nan
        found |= {Place(region, condition): bits[own] for condition, own in rows.items()}
    return found


def _record_regions(log: ResultLog, key: Key, design: Stimuli, bits: Surprisals) -> None:
    filled = {(piece.region, text.condition) for text in design.texts for piece in text.pieces}
    for place, values in bits.items():
        if place in filled or place.region is None:
            own = replace(key, subset=place_name(place, design.regions))
            log.add_effect(own, values[~np.isnan(values)], tested=False)


def _record_share(log: ResultLog, key: Key, met: np.ndarray, items: np.ndarray) -> None:
    if has_enough_groups(items):
        log.add_mean(key, met, items, null=Null(HALF, 0.5))
    else:
        log.add_without_interval(key, met.mean(), n=len(met), items="items")


def record_mean(log: ResultLog, key: Key, designs: Sequence[Verdicts]) -> None:
    """Each suite counts the same. Items of one number go together, as suites reuse their words.

    SyntaxGym's published mean takes only the first of a suite's predictions.
    """
    shares = defaultdict(list)
    for verdicts in (each for each in designs if ALL in each):
        shares[ALL].append(verdicts[ALL])
        shares[FIRST_PREDICTION].append(verdicts.get(FIRST_PREDICTION, verdicts[ALL]))
    if not any(FIRST_PREDICTION in verdicts for verdicts in designs):
        shares.pop(FIRST_PREDICTION, None)
    for subset, suites in shares.items():
        if len(suites) > 1:
            own = replace(key, analysis=SUITE, subset=subset, metric="mean_accuracy")
            log.add_rate(own, overall_rate(suites, pooled=False), sum(len(m) for m, _ in suites))
