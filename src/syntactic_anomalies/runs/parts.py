"""A run is made of parts: one for each model, and those that belong to no model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from syntactic_anomalies.core.arguments import CALLABLE_PREFIX
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import command_words
from syntactic_anomalies.models.naming.reference import ModelRef, split_spec
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.results import Results, SavedProbe
from syntactic_anomalies.results.series import Models, series_of


def part_of(log: ResultLog, details: dict[str, Any], probes: Sequence[SavedProbe] = ()) -> Results:
    """`details` go into run.json."""
    manifest = details | {"notes": list(log.notes)}
    return Results(manifest, log.measurements(), log.predictions(), list(probes))


def resume_entry(ref: ModelRef, fingerprint: str | None, log: ResultLog) -> dict[str, Any]:
    """What a later run needs to take over a model's part. It needs a fingerprint to do so."""
    entry = {"spec": ref.text, "fingerprint": fingerprint, "notes": list(log.notes)}
    return {"resume": {ref.name: entry}}


def models_of(parts: Mapping[str, Results]) -> Models:
    return {name: part.manifest["encoders"][name] for name, part in parts.items()}


def in_order(parts: Mapping[str, Results]) -> list[Results]:
    """The other models first, and then each series of checkpoints by step."""
    models = models_of(parts)
    names = [name for name, about in models.items() if "series" not in about]
    names += [name for series in series_of(models).values() for name in series.values()]
    return [parts[name] for name in names]


def assemble(parts: Sequence[Results]) -> Results:
    """Join the parts of a run, and make its settings and command name exactly its models.

    In a part, `command` is only the subcommand. It is None if no command can repeat the run.
    """
    whole = Results.joined(parts)
    manifest = whole.manifest
    option = "encoder" if "encoder" in manifest["settings"] else "model"
    entries = manifest["resume"]
    specs = {name: entry["spec"] for name, entry in entries.items() if "checkpoints" not in entry}
    settings = manifest["settings"] | {option: list(specs.values())}
    if series := [entry["checkpoints"] for entry in entries.values() if "checkpoints" in entry]:
        settings["checkpoints"] = list(dict.fromkeys(series))
    manifest["settings"] = settings
    typed = [_as_typed(name, manifest) for name in specs]
    if manifest["command"] and all(typed):
        settings = settings | {option: typed}
        if any("fell_back_from" in about for about in manifest["encoders"].values()):
            settings["dtype"] = "auto"  # That model refuses the run's dtype by name.
        manifest["command"] = command_words(manifest["command"], settings)
    else:
        manifest["command"] = None
    return whole


def _as_typed(name: str, manifest: dict[str, Any]) -> str | None:
    """The option that gives this model under this name. A Python object has none."""
    entry = manifest["resume"][name]
    spec = entry["spec"]
    # Of the models that are named in text, only `python:` functions have no fingerprint.
    fingerprint = manifest["encoders"][name].get("fingerprint", entry["fingerprint"])
    if fingerprint is None and not spec.startswith(CALLABLE_PREFIX):
        return None
    if name == spec:
        return spec
    with suppress(InputError):
        if split_spec(typed := f"{name}={spec}")[0] == name:
            return typed
    return None
