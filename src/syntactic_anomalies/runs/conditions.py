"""Whether two runs are alike enough to share a results folder."""

import shlex
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import command_words

# Settings that may differ between the models of one run. The data is compared by its content.
_FREE_SETTINGS = ("encoder", "model", "checkpoints", "data", "out")


def conditions_of(manifest: dict[str, Any]) -> dict[str, Any]:
    """What two runs must share for their models to stand in one results folder."""
    settings = manifest["settings"].items()
    # An option that is off counts as absent, as in the runs of earlier releases. 0 is not off.
    given = {name: value for name, value in settings if value or type(value) is int}
    found = {name: value for name, value in given.items() if name not in _FREE_SETTINGS}
    # `inputs` is a hash of all rows read. Stress runs and version 1 have only the dataset's.
    return found | {"data": manifest.get("inputs") or manifest["dataset"]["fingerprint"]}


def check_same_conditions(out: Path, earlier: dict[str, Any], manifest: dict[str, Any]) -> None:
    if "inputs" not in earlier:
        manifest = manifest | {"inputs": None}
    theirs, ours = conditions_of(earlier), conditions_of(manifest)
    differing = [name for name in theirs | ours if theirs.get(name) != ours.get(name)]
    if not differing:
        return
    if options := [name for name in differing if name != "data"]:
        before, now = (
            shlex.join(command_words([], {name: side.get(name) for name in options})[1:])
            for side in (theirs, ours)
        )
        cause = f"it ran with {before or 'no such option'}, and this run has {now or 'none'}"
        remedy = "Give the same options"
    else:
        cause = "it ran on other sentences or spans, on reordered tasks or with another --surprisal"
        remedy = "Use the same"
    raise InputError(
        f"Cannot append to {out}: {cause}. {remedy}, or choose another --out and `report` on both."
    )
