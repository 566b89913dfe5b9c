"""A run is made of parts: one for each model, and those that belong to no model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from syntactic_anomalies import __version__
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import command_words
from syntactic_anomalies.models.naming.checkpoints import TrainingLog
from syntactic_anomalies.models.naming.reference import ModelRef, split_spec
from syntactic_anomalies.results.manifest import Identity, Origin, series_of
from syntactic_anomalies.results.results import Results, models_of


class Lineage(NamedTuple):
    """What ties a local checkpoint to the others of its training run."""

    log: TrainingLog = TrainingLog(-1, {})
    shared: str = ""
    """A hash of the tokenizer or base model that it reads from outside its folder."""


def labelled(
    part: Results, ref: ModelRef, identity: Identity, notes: list[str], lineage: Lineage
) -> Results:
    """A model's results with their origin, and those of a checkpoint with its step."""
    origin = Origin(
        spec=ref.text,
        is_object=callable(ref.source),
        identity=identity,
        package=__version__,
        notes=notes,
    )
    if ref.series is not None:
        logged = list(lineage.log.losses.items())
        origin |= {"checkpoints": ref.listed_by, "losses": dict(logged[:1] + logged[-1:])}
        origin["shared"] = lineage.shared
        part = _at_step(part, ref)
    origin["columns"] = part.predictions.column_names
    return replace(part, manifest=part.manifest | {"resume": {ref.name: origin}, "notes": notes})


def in_order(parts: Mapping[str, Results]) -> list[Results]:
    """The other models first, and then each series of checkpoints by step."""
    models = models_of(parts)
    names = [name for name, about in models.items() if "series" not in about]
    names += [name for series in series_of(models).values() for name in series.values()]
    return [parts[name] for name in names]


def assemble(parts: Sequence[Results], at_gaps: Sequence[str] = ()) -> Results:
    """Join the parts of a run, and make its settings and command name exactly its models.

    In a part, `command` is only the subcommand. It is None if no command can repeat the run.
    `at_gaps` are the values of `--checkpoints` that gave the checkpoints without results.
    """
    whole = Results.joined(parts)
    manifest = whole.manifest
    option = "encoder" if "encoder" in manifest["settings"] else "model"
    others = {name: own for name, own in manifest["resume"].items() if "checkpoints" not in own}
    settings = manifest["settings"] | {option: [origin["spec"] for origin in others.values()]}
    series = [own["checkpoints"] for own in manifest["resume"].values() if "checkpoints" in own]
    if series := [*series, *at_gaps]:
        settings["checkpoints"] = list(dict.fromkeys(series))
    manifest["settings"] = settings
    typed = [_as_typed(name, origin) for name, origin in others.items()]
    if manifest["command"] and all(typed):
        settings = settings | {option: typed}
        if any("fell_back_from" in about for about in manifest["encoders"].values()):
            settings["dtype"] = "auto"  # That model refuses the run's dtype by name.
        models = [*manifest["encoders"].values(), manifest.get("surprisal", {})]
        settings["trust_remote_code"] = any("own_code" in about for about in models)
        manifest["command"] = command_words(manifest["command"], settings)
    else:
        manifest["command"] = None
    return whole


def _at_step(part: Results, ref: ModelRef) -> Results:
    about = part.about | {"series": ref.series, "step": ref.step}
    predictions = part.predictions
    if predictions.num_columns:
        steps = pa.repeat(pa.scalar(ref.step, pa.int64()), predictions.num_rows)
        predictions = predictions.append_column("step", steps)
    measurements = [m | {"step": ref.step} for m in part.measurements]
    manifest = part.manifest | {"encoders": {ref.name: about}}
    return Results(manifest, measurements, predictions, part.probes)


def _as_typed(name: str, origin: Origin) -> str | None:
    """The option that gives this model under this name."""
    if origin["is_object"]:
        return None
    if name == origin["spec"]:
        return name
    with suppress(InputError):
        if split_spec(typed := f"{name}={origin['spec']}")[0] == name:
            return typed
    return None
