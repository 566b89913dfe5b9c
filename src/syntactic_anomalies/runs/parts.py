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
    if subcommand := manifest["command"]:
        manifest["command"] = command_words(subcommand, manifest["settings"])
    return whole
