"""What identifies a run, whether two runs may share a folder, and a stored model's reference."""

import shlex
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.code import code_digest
from syntactic_anomalies.core.hashing import digest, json_digest
from syntactic_anomalies.core.options import command_words
from syntactic_anomalies.models.compute.devices import fast_kernels_wanted
from syntactic_anomalies.models.encoders.families import FAMILIES
from syntactic_anomalies.models.naming.files import holds_weights
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.results.manifest import Identity, Manifest
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.runs.task import Task

# Settings that may differ between the models of one run. The data is compared by its content.
_FREE_SETTINGS = ("encoder", "model", "checkpoints", "data", "out")
_DEFAULTS = (("start_token", "auto"), ("normalize", "none"))


def run_identity(task: Task) -> Identity:
    """All but the model."""
    manifest = task.manifest
    return Identity(
        code=digest(code_digest(), fast_kernels_wanted(), task.resources()),
        model=None,
        data=json_digest(manifest["inputs"], task.further_inputs()),
        options=json_digest(_options_of(manifest)),
        device=task.processes.device.type,
    )


def difference(earlier: Manifest, manifest: Manifest) -> str | None:
    """Why the models of these runs cannot stand in one results folder, with a remedy."""
    theirs, ours = _options_of(earlier), _options_of(manifest)
    if differing := [name for name in theirs | ours if theirs.get(name) != ours.get(name)]:
        before, now = (
            shlex.join(command_words([], {name: side.get(name) for name in differing})[1:])
            for side in (theirs, ours)
        )
        return (
            f"it ran with {before or 'no such option'}, and this run has {now or 'none'}. Give "
            "the same options"
        )
    if _data_of(earlier, earlier, manifest) != _data_of(manifest, earlier, manifest):
        return (
            "it ran on other sentences, spans or columns, on reordered tasks, or with something "
            "else behind an option such as --prompt, --surprisal or --unigrams. Use the same"
        )
    return None


def stored_ref(name: str, part: Results) -> ModelRef | None:
    """The model that gave these results, if it is still there and may be loaded unasked.

    A results folder is not trusted to name a function, as that would run its code. Nor does
    today's --trust-remote-code reach a model that only the folder names.
    """
    origin, about = part.origin, part.about
    spec = origin["spec"]
    if origin["is_object"] or ModelRef(name, spec).is_function:
        return None
    checkpoint = {
        "series": about.get("series"),
        "step": about.get("step", 0),
        "listed_by": origin.get("checkpoints", ""),
    }
    if commit := about.get("revision"):
        if "own_code" in about:
            return None
        source, _, revision = spec.partition("@")
        return ModelRef(name, source, revision=revision or None, commit=commit, **checkpoint)
    ref = ModelRef(name, spec, **checkpoint)
    return ref if ref.family in FAMILIES or holds_weights(Path(spec)) else None


def _options_of(manifest: Manifest) -> dict[str, Any]:
    """An option that is off counts as absent, so a new option changes nothing. 0 is not off."""
    settings = manifest["settings"].items()
    given = {name: value for name, value in settings if value or type(value) is int}
    given = {name: value for name, value in given.items() if (name, value) not in _DEFAULTS}
    return {name: value for name, value in given.items() if name not in _FREE_SETTINGS}


def _data_of(run: Manifest, earlier: Manifest, later: Manifest) -> Any:
    """The finest hash of the data that both runs have."""
    if earlier["identity"]["code"] == later["identity"]["code"]:
        return run["identity"]["data"]
    if earlier["inputs"]:
        return run["inputs"]
    return [each["fingerprint"] for each in (run["dataset"], *run.get("test_datasets", ()))]
