"""How each model's surprisal was measured, and what follows for reading its figures."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from syntactic_anomalies.reporting.phrases import listing, some
from syntactic_anomalies.reporting.surprisal.results import SurprisalResults


def of_models(results: SurprisalResults) -> Iterator[str]:
    """Models that were scored alike share a paragraph."""
    alike = defaultdict(list)
    for label, about in _about(results).items():
        alike[_convention(about)].append(label)
    for convention, labels in alike.items():
        yield f"For {listing(labels)}, {convention}"


def _convention(about: Mapping[str, Any]) -> str:
    if about["method"] != "sum":
        later = "" if about["method"] == "pll" else " along with the later pieces of its word"
        return (
            f"the figures are of pseudo-log-likelihood ({about['method']}): each token is masked "
            f"in turn{later}, and predicted from the words on both sides."
        )
    start = f"after the start token {about['start_token']}"
    if about["start_token"] == "none":
        start = "with no start token, so a first token without a context counts as 0 bits"
    space = "No space correction is applied: a word's surprisal is the sum over its own tokens."
    if about.get("space_correction"):
        space = (
            "The space correction is applied: the probability that a word ends counts for that "
            "word, and not for the next (Pimentel & Meister 2024, Oh & Schuler 2024)."
        )
    return f"each token is predicted from those before it, {start}. {space}"


def caveats(results: SurprisalResults) -> Iterator[str]:
    models = _about(results)
    if masked := [label for label, about in models.items() if about["method"] != "sum"]:
        yield (
            f"A masked model ({some(masked, 3)}) also sees the words after each word or region, "
            "so its figures are not the surprisal of someone who reads from left to right."
        )
    yield from results.on_models()


def _about(results: SurprisalResults) -> dict[str, dict[str, Any]]:
    return {label: results.run.manifest["encoders"][n] for label, n in results.models.items()}
