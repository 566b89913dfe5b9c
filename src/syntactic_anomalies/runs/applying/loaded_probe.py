"""`load_probe`: a saved probe, to apply to vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.models.encoders.protocol import OWN_POOLING, View
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.probes import probe as files
from syntactic_anomalies.results.measurements import GENERAL, distinct, select
from syntactic_anomalies.runs.applying.original_encoder import at_its_commit
from syntactic_anomalies.runs.applying.saved_probes import Entry, SavedProbes

ANY = "any"
"""What the general probe, and its column, are called."""
_WORDS = "words"


@dataclass(frozen=True)
class LoadedProbe:
    """`sa.encode` gives its input if it is passed this `model`, `layer`, `pooling` and `dtype`."""

    task: str
    model: str | None
    """None if the encoder was a Python function or object."""
    dtype: str
    view: View
    seeds: Sequence[files.Probe] = field(repr=False)

    @classmethod
    def of(
        cls, saved: SavedProbes, entries: Sequence[Entry], seed: int | None = None
    ) -> "LoadedProbe":
        """`entries` differ only in their seeds."""
        # Each word probe is shifted to its own best F1, so their mean is one that nobody tested.
        if seed is not None or saved.of_words:
            check_choice("seed", str(seed or 0), map(str, distinct(entries, "seed")))
            entries = select(entries, seed=seed or 0)
        first, spec = entries[0], saved.run.manifest["resume"][saved.name]["spec"]
        is_code = saved.about["fingerprint"] is None or ModelRef.of(spec).is_function
        return cls(
            ANY if first in saved.general else first["train"],
            None if is_code else at_its_commit(spec, saved.about),
            saved.about.get("dtype", "auto"),
            View(first["layer"], _WORDS if saved.of_words else first["pooling"]),
            [files.load_probe(saved.folder, entry) for entry in entries],
        )

    @property
    def layer(self) -> int | None:
        """None if the model has no layers, or gave its own sentence embedding."""
        return None if self.view.pooling == OWN_POOLING else self.view.layer

    @property
    def pooling(self) -> str | None:
        return None if self.view.pooling == OWN_POOLING else self.view.pooling

    def predict(self, vectors: Any) -> Any:
        """The probability of the anomaly for each vector, as `score` and `locate` give it.

        Args:
            vectors: A [rows, width] array. A word probe also takes a list of them, one for each
                sentence, and then returns a list.
        """
        if self.pooling == _WORDS and isinstance(vectors, list) and vectors:
            if isinstance(vectors[0], list) and vectors[0] and np.ndim(vectors[0][0]) == 2:
                raise InputError(
                    f"This probe reads one layer. Use `encode` with layer={self.layer}."
                )
            if np.ndim(vectors[0]) == 2:
                return [self.predict(words) for words in vectors]
        width = len(self.seeds[0].weights["mean"])
        shape = np.shape(vectors[0]) if len(vectors) else (width,)
        if shape != (width,):
            raise InputError(
                f"This probe takes rows of {width} numbers, and was given rows of the shape "
                f"{shape}. Use `encode` with layer={self.layer} and pooling={self.pooling!r}."
            )
        rows = np.asarray(vectors)
        return _mean_probability([probe.logits(rows) for probe in self.seeds])

    @property
    def direction(self) -> np.ndarray:
        """The unit vector, in the model's own space, along which the anomaly grows likelier."""
        weights = [probe.weights for probe in self.seeds]
        if "hidden_weight" in weights[0]:
            raise InputError("An MLP has no one direction. Run `probe` with --probe logreg.")
        # The probe's own weights are those of standardised vectors.
        raw = np.mean([own["output_weight"] / own["scale"] for own in weights], axis=0)
        if not raw.any():
            raise InputError("This probe has no direction, as all its weights are zero.")
        return raw / np.linalg.norm(raw)

    @property
    def clean_probabilities(self) -> np.ndarray:
        """For each clean sentence that the run set aside, or its top word. It may be empty."""
        return _mean_probability([own.weights.get("clean_logits", []) for own in self.seeds])


def load_probe(
    results: PathLike,
    task: str = ANY,
    *,
    encoder: str | None = None,
    layer: int | None = None,
    words: bool = False,
    seed: int | None = None,
) -> LoadedProbe:
    """A saved probe, with `predict(vectors)` and `direction`. No model is loaded.

    Its `model`, `layer`, `pooling` and `dtype` say which vectors of `encode` it reads.

    Args:
        results: A folder that `probe` wrote, its Hub id, or "english".
        task: The anomaly that it was trained on, or "any" for the general probe.
        encoder: Its name in the run. Default: the last checkpoint, or else the first encoder.
        layer: Default: the one that `score`, or for a word probe `locate`, uses.
        words: Load the word probe, and not the sentence probe.
        seed: Default: the mean over all seeds, or for a word probe the first.
    """
    saved = SavedProbes.open(results, of_words=words)
    saved = saved if encoder is None else saved.of_encoder(encoder)
    if task in saved.by_task:
        return LoadedProbe.of(saved, saved.of_task(task, layer), seed)
    if not (saved.general and task in (ANY, GENERAL)):
        check_choice("task", task, [*saved.by_task, *([ANY] if saved.general else [])])
    entries = saved.general if layer is None else saved.at_layer(saved.general, layer)
    return LoadedProbe.of(saved, entries, seed)


def _mean_probability(logits: Sequence[Any]) -> np.ndarray:
    """Over seeds. In float32, high probabilities would tie at 1, and could not be ranked."""
    by_seed = np.array(logits, np.float64)
    return expit(np.where(np.isinf(by_seed), np.nan, by_seed)).mean(axis=0)
