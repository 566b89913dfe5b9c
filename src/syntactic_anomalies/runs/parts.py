"""A run is made of parts: one for each model, and those that belong to no model."""

from collections.abc import Sequence
from typing import Any

from syntactic_anomalies.models.reference import ModelRef
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.results import Results, SavedProbe
from syntactic_anomalies.runs.commands import command_words


def part_of(log: ResultLog, details: dict[str, Any], probes: Sequence[SavedProbe] = ()) -> Results:
    """`details` go into run.json."""
    manifest = details | {"notes": list(log.notes)}
    return Results(manifest, log.measurements(), log.predictions(), list(probes))


def resume_entry(ref: ModelRef, fingerprint: str | None, log: ResultLog) -> dict[str, Any]:
    """What a later run needs to take over a model's part. It needs a fingerprint to do so."""
    entry = {"spec": ref.text, "fingerprint": fingerprint, "notes": list(log.notes)}
    return {"resume": {ref.name: entry}}


def assemble(parts: Sequence[Results]) -> Results:
    """Join the parts of a run, and make its settings and command name exactly its models.

    In a part, `command` is only the subcommand. It is None if no command can repeat the run.
    """
    whole = Results.joined(parts)
    manifest = whole.manifest
    option = "encoder" if "encoder" in manifest["settings"] else "model"
    specs = [about["spec"] for about in manifest["resume"].values()]
    manifest["settings"] = manifest["settings"] | {option: specs}
    if manifest["command"] and all(_can_be_typed(name, manifest) for name in manifest["resume"]):
        settings = manifest["settings"]
        if any("fell_back_from" in about for about in manifest["encoders"].values()):
            settings = settings | {"dtype": "auto"}  # That model refuses the run's dtype by name.
        manifest["command"] = command_words(manifest["command"], settings)
    else:
        manifest["command"] = None
    return whole


def _can_be_typed(name: str, manifest: dict[str, Any]) -> bool:
    """A command can give a model neither as a Python object nor under a name of the caller's."""
    entry = manifest["resume"][name]
    # Of the models that are named in text, only `python:` functions have no fingerprint.
    fingerprint = manifest["encoders"][name].get("fingerprint", entry["fingerprint"])
    return name == entry["spec"] and (fingerprint is not None or name.startswith("python:"))
