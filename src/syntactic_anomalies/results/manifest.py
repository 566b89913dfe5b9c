"""What run.json holds, and which of a run's models are the checkpoints of one training run."""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict

Models = Mapping[str, Mapping[str, Any]]
"""The `encoders` of run.json. A checkpoint's entry has a `series` and a `step`."""


class Identity(TypedDict):
    """All that a model's figures depend on. They are reused only under an equal one.

    A part is None if it is not known, and such an identity equals no other.
    """

    code: str | None
    model: str | None
    data: str | None
    options: str | None
    device: str | None


class Origin(TypedDict):
    """Where one model's results came from. A later run needs this to take them over."""

    spec: str
    """What named the model, without its label."""
    is_object: bool
    """Whether it was an object in Python, which no text can name."""
    identity: Identity
    package: str
    """The version that measured it."""
    notes: list[str]
    columns: NotRequired[list[str]]
    """Those of predictions.parquet that are its own."""
    checkpoints: NotRequired[str]
    """The value of `--checkpoints` that gave it."""
    losses: NotRequired[dict[str, str]]
    """A checkpoint's first and last logged training loss, by step."""
    shared: NotRequired[str]
    """A hash of the tokenizer or base model that a checkpoint read from outside its folder."""


class Gap(TypedDict):
    """A checkpoint that could not be measured."""

    series: str
    step: int
    cause: str


class Claim(TypedDict):
    """Which figures a report tests, and against what. Changes are always tested against zero."""

    analysis: str
    metric: str
    against: Literal["half", "most", "majority", "rest", "zero"]
    """50% as chance, 50% as a majority of items, the majority-class rate of the task, the subset
    that holds the other rows, or 0."""
    subset: NotRequired[str]
    only: NotRequired[Literal["other_tasks", "encoders"]]
    """Only probes away from their own task, or only those on an encoder of the run."""


class Prediction(TypedDict):
    name: str
    subset: str
    """That of its accuracy. It is "all" for a suite's only prediction."""
    formula: str


class Effect(TypedDict):
    subset: str
    contrast: str
    """The name of the contrast, or of the prediction of which it is one comparison."""
    formula: str
    expected: str | None
    """What a prediction asks of it: to be "positive" or "zero"."""


class Design(TypedDict):
    """The items, conditions and regions of one file of `surprisal`, and what was asked of it."""

    items: int
    conditions: list[str]
    regions: list[str]
    margins: list[str]
    """The regions that only hold what is left over at either end of a sentence."""
    example: dict[str, dict[str, str]]
    """The first item's text by condition and region. The region * is the whole of it."""
    predictions: list[Prediction]
    together: list[str]
    """The predictions that an item must meet to count in the subset "all"."""
    effects: list[Effect]


class SwapItems(TypedDict):
    """The items of one task of `intervene`."""

    positions: list[str]
    """In the order of the text. A masked model also has the position "answer", after these."""
    classes: list[str] | None
    counts: dict[str, int]
    """The items that were used, by split. Each is swapped both ways."""
    example: list[dict[str, Any]]
    """The two halves of a test item, each with its `text`, `answer`, `rest` and `ends`."""


class Manifest(TypedDict, total=False):
    """A part of a run has only some of these. docs/formats.md describes them."""

    format: str
    format_version: int
    package: str
    packages: dict[str, str]
    command: list[str] | None
    settings: dict[str, Any]
    dataset: dict[str, Any]
    test_datasets: list[dict[str, Any]]
    inputs: str | None
    """A hash of the rows that the run read."""
    identity: Identity
    """What the run's models share. It has no `model`."""
    processes: int
    device: str
    claims: list[Claim]
    intervals: Literal["closed form", "bootstrap"]
    notes: list[str]
    encoders: dict[str, dict[str, Any]]
    resume: dict[str, Origin]
    gaps: dict[str, Gap]
    outdated: list[str]
    """The models whose results are from other code, and could not be redone."""
    checksum: str
    files: list[str]

    # Only a run of `surprisal` fills this. Its keys are the `test` of its rows.
    designs: dict[str, Design]

    # Only a run of `intervene` fills this. Its keys are the `test` of its swaps.
    swaps: dict[str, SwapItems]

    # Only a probing run fills these.
    language: str | None
    majority_rates: dict[str, float]
    trained_on: str
    """Short hashes of the normal sentences that probes were trained or tuned on, end to end."""
    reference_vectors: dict[str, list[float]]
    edited_classes: dict[str, list[str] | None]
    surprisal: dict[str, Any]
    probes: list[dict[str, Any]]


UNKNOWN = Identity(code=None, model=None, data=None, options=None, device=None)


def is_same(stored: Identity, wanted: Identity) -> bool:
    return stored == wanted and None not in wanted.values()


def series_of(models: Models) -> dict[str, dict[int, str]]:
    """For each series, the names of its checkpoints by step, in order."""
    found: dict[str, dict[int, str]] = {}
    for name, about in models.items():
        if "series" in about:
            found.setdefault(about["series"], {})[about["step"]] = name
    return {series: dict(sorted(names.items())) for series, names in found.items()}


def repeated_weights(models: Models) -> list[list[str]]:
    """The sets of checkpoints of one series that have the very same weights, each by step."""
    found: dict[tuple[Any, ...], list[str]] = {}
    for series, names in series_of(models).items():
        for name in (name for name in names.values() if models[name].get("sha256")):
            head = models[name].get("preference", {}).get("sha256")
            found.setdefault((series, models[name]["sha256"], head), []).append(name)
    return [names for names in found.values() if len(names) > 1]


def repeated_weights_notices(models: Models) -> list[str]:
    return [
        f"The checkpoints of {models[names[0]]['series']} at the steps "
        f"{'; '.join(format(models[name]['step'], ',') for name in names)} have the very same "
        "weights, so some may be misnamed. Unless it is the last checkpoint, none of them counts "
        "towards the step from which a task is above chance."
        for names in repeated_weights(models)
    ]


def final_models(models: Models) -> list[str]:
    """All but the checkpoints that have a later one. Only these are set against each other."""
    last = {names[max(names)] for names in series_of(models).values()}
    return [name for name, about in models.items() if name in last or "series" not in about]


def family_of(manifest: Manifest, name: str) -> str:
    """What stands before a colon in `--encoder`, such as `bow` or `glove`."""
    return manifest["resume"][name]["spec"].partition(":")[0]


def is_bag_of_words(manifest: Manifest, name: str) -> bool:
    return family_of(manifest, name) in ("bow", "glove")


def has_one_seed(manifest: Manifest) -> bool:
    """Whether its probes depend on a seed, and were trained only once."""
    settings = manifest.get("settings", {})
    return settings.get("probe") == "mlp" and settings.get("seeds", 1) == 1


def left_out(manifest: Manifest, name: str, task: str) -> int:
    """How many test sentences of a task lay past this model's token limit."""
    return manifest["encoders"].get(name, {}).get("left_out", {}).get(task, 0)


def default_model(models: Models) -> str:
    """The last checkpoint of the first series, or else the first model."""
    return min(final_models(models), key=lambda name: "series" not in models[name])


def model_listing(models: Models) -> str:
    """For messages, in which a series is one item."""
    items = [name for name, about in models.items() if "series" not in about]
    for series, names in series_of(models).items():
        items += [f"{len(names)} checkpoints of {series}"] if len(names) > 1 else names.values()
    return ", ".join(items)


def outdated_notice(manifest: Manifest) -> str:
    names = manifest["outdated"]
    listed = model_listing({name: manifest["encoders"][name] for name in names})
    versions = ", ".join(sorted({manifest["resume"][name]["package"] for name in names}))
    return (
        f"The results of {listed} come from other code than the rest of this run (a copy of "
        f"syntactic-anomalies {versions}, or other versions of its libraries). They could not be "
        "redone, as that model is gone, has changed or is Python code, so compare them with care."
    )
