"""The configs, splits and columns of an anomaly dataset."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from syntactic_anomalies.anomalies import ANOMALIES
from syntactic_anomalies.core.folders import FolderFormat
from syntactic_anomalies.core.paths import PACKAGE
from syntactic_anomalies.pairs.storage import labelled_schema

ANOMALY_DATASET = FolderFormat("anomaly-dataset", 3, manifest="build.json", command="build")
SPLITS = ("train", "validation", "test")
LABELS = ("normal", "perturbed")
CONTENT_ONLY = "_content_only"
CLEAN = "clean"
SHARD_ROWS = 100_000
"""An even number, so that no pair is parted."""
SAMPLE = PACKAGE / "samples" / "sentences.txt"
"""The model-written corpus that `build` uses when it is given none."""

_COMMON = {"sentence": pa.string(), "label": pa.int64(), "pair_id": pa.string()}
_EDITS = {"n_edits": pa.int32()}
_SPANS = {"span_starts": pa.list_(pa.int32()), "span_ends": pa.list_(pa.int32())}


def config_names(anomalies: Sequence[str]) -> list[str]:
    return [*anomalies, *(name + CONTENT_ONLY for name in anomalies), CLEAN]


def schema(config: str) -> pa.Schema:
    if config == CLEAN:
        extra = {"tense": pa.string(), "content_words": pa.string()}
    elif config.endswith(CONTENT_ONLY):
        extra = _EDITS
    else:
        own = ANOMALIES[config].columns if config in ANOMALIES else ()
        extra = _EDITS | _SPANS | dict.fromkeys(own, pa.string())
    return labelled_schema(_COMMON | extra, LABELS)


def imported_schema(kept: Iterable[str], has_contexts: bool) -> pa.Schema:
    texts = dict.fromkeys(["context", *kept] if has_contexts else kept, pa.string())
    return labelled_schema(_COMMON | _EDITS | _SPANS | texts, LABELS)
