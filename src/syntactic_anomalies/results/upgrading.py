"""Bringing the run.json of an earlier release to today's shape, as it is read."""

import re
from typing import Any, cast

from syntactic_anomalies.core.arguments import CALLABLE_PREFIX
from syntactic_anomalies.results.manifest import UNKNOWN, Claim, Manifest

# What was tested before runs recorded it.
_CLAIMS = [
    Claim(analysis="detection", metric="accuracy", against="majority"),
    Claim(analysis="random_weights", metric="accuracy", against="majority"),
    Claim(analysis="surface_baseline", metric="accuracy", against="majority"),
    Claim(analysis="transfer", metric="accuracy", against="majority", only="other_tasks"),
    Claim(analysis="permuted_labels", metric="accuracy", against="half"),
    Claim(analysis="test_set", metric="accuracy", against="half"),
    Claim(analysis="language_transfer", metric="accuracy", against="half"),
    Claim(
        analysis="surprisal", metric="accuracy", against="half", subset="matched", only="encoders"
    ),
    Claim(analysis="preference", metric="pair_accuracy", against="half"),
    Claim(analysis="stress", metric="error_rate", against="rest"),
]
# This note was untrue of the published figures on the same page.
_OLD_NOTE = re.compile(r"Any figure shown without an interval (rests on .*?)\.")
_NEW_NOTE = r"A figure marked “too few” \1, and has no interval."


def upgraded(stored: dict[str, Any]) -> Manifest:
    """Every field that a reader may ask of any run is then there."""
    manifest: dict[str, Any] = {
        "test_datasets": [],
        "inputs": None,
        "identity": UNKNOWN,
        "claims": _CLAIMS,
        "intervals": "bootstrap",
        "gaps": {},
        "outdated": [],
        "language": "en",
        "majority_rates": {},
        "probes": [],
    } | stored
    if "identity" not in stored:
        manifest["notes"] = [_OLD_NOTE.sub(_NEW_NOTE, note) for note in stored["notes"]]
        manifest["resume"] = _origins(manifest)
        manifest["settings"] = _with_resolved_dtype(stored)
        if "surprisal" in stored:
            manifest["inputs"] = None  # That hash took in the language model's weights too.
    return cast(Manifest, manifest)


def _with_resolved_dtype(manifest: dict[str, Any]) -> dict[str, Any]:
    """`prefer` and `stress run` recorded "auto" itself, which no later run's dtype would equal."""
    settings = manifest["settings"]
    used = (own.get("fell_back_from", own.get("dtype")) for own in manifest["encoders"].values())
    if settings.get("dtype") == "auto" and (dtype := next(filter(None, used), None)):
        return settings | {"dtype": dtype}
    return settings


def _origins(manifest: dict[str, Any]) -> dict[str, Any]:
    models, settings = manifest["encoders"], manifest["settings"]
    specs = dict(zip(models, settings.get("encoder", settings.get("model", ())), strict=False))
    origins = {}
    for name, about in models.items():
        # The first release does not say which notes are whose, so each model keeps them all.
        first = {"spec": specs.get(name, name), "notes": manifest["notes"]}
        entry = first | manifest.get("resume", {}).get(name, {})
        fingerprint = entry.pop("fingerprint", about.get("sha256"))
        has_files = about.get("fingerprint", fingerprint) is not None
        origins[name] = entry | {
            "is_object": not (has_files or entry["spec"].startswith(CALLABLE_PREFIX)),
            # Only a checkpoint's hash was one of its files.
            "identity": UNKNOWN | {"model": fingerprint if "series" in about else None},
            "package": manifest["package"],
        }
    return origins
