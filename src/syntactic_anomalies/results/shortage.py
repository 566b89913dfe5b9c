"""The note on a figure that had too little data, in the words of the report."""

from syntactic_anomalies.results.measurements import (
    CALIBRATED,
    GENERAL,
    GENERAL_WORDS,
    MATCHED,
    Key,
)
from syntactic_anomalies.scoring.intervals import MIN_GROUPS

_ANALYSES = {
    "content_only": "detection on content words",
    "false_positives": "false positives",
    GENERAL: "the general probe",
    GENERAL_WORDS: "the general word probe",
    "localization": "the word probes",
    "test_set": "testing the probes",
}
_SUBSETS = {
    "lm_prefers_perturbed": "the pairs whose broken half the language model prefers",
    "flagged": "the sentences that the reordering probes flag",
    "tense=other": "the sentences that are in neither the past nor the present tense",
    "tense=past": "the sentences in the past tense",
    "tense=present": "the sentences in the present tense",
    CALIBRATED: "the sentences that test a general probe's threshold",
    MATCHED: "the sentences that are matched for surprisal",
    **{f"gap_q{n}": "a quarter of the pairs, by their gap in surprisal" for n in range(1, 5)},
}


def too_little_data(key: Key, groups: int) -> str:
    """A small subset tends to be small in every task, so all its figures share one note."""
    if subset := _SUBSETS.get(key.subset):
        return (
            f"Too little data for some figures on {subset}: fewer than {MIN_GROUPS} are "
            "independent of each other. A dash stands in their place."
        )
    what = _ANALYSES.get(key.analysis, key.analysis.replace("_", " "))
    if key.metric.startswith("validation"):
        what = "choosing a layer"
    place = ", ".join(
        filter(None, [key.test, key.split, None if key.subset == "all" else key.subset])
    )
    return (
        f"Too little data for {what} on {place}: {groups} independent "
        f"{'item' if groups == 1 else 'items'}, and a figure needs {MIN_GROUPS}."
    )
