"""`locate`: saved word probes applied to the user's own sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import documenting, takes_read_options
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import bare_word_spans
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.models.encoders.word_states import score_words
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelSpec
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.localization import WordResults
from syntactic_anomalies.runs.applying.detector import FLAGGED, Detector, Row
from syntactic_anomalies.runs.applying.loaded_probe import ANY
from syntactic_anomalies.runs.applying.options import ApplyOptions
from syntactic_anomalies.runs.applying.user_text import Batch

WORD_FIELDS = ("record", "sentence", "word", "start", "end", FLAGGED, "file")
"""The keys of a row that are not probabilities."""
# Each word's row repeats its sentence, so the output grows with the square of the length.
_LONGEST_SENTENCE = 10_000


@takes_read_options()
@documenting(ApplyOptions)
def locate(
    results: PathLike,
    file: PathLike | Sequence[str],
    *,
    false_alarms: float | None = None,
    clean: PathLike | Sequence[str] | None = None,
    normal: str | None = None,
    encoder: ModelSpec | None = None,
    tokenizer: Any = None,
    layer: int | None = None,
    column: str | None = None,
    trust_remote_code: bool = False,
    **reading: Any,
) -> list[dict[str, Any]]:
    """For each word, its probability of lying in each anomaly and in `any`, and if it is `flagged`.

    A row has the `record` (from 1), the `sentence`, the `word`, and its `start` and `end` in that
    sentence. `flagged` is None if there is no clean text to set a threshold by.
    """
    batches = located(ApplyOptions(**locals()))
    return [row for sentences in batches for words in sentences for row in words]


def located(options: ApplyOptions) -> Iterator[list[list[Row]]]:
    """The rows of `locate` by sentence, a batch at a time."""
    has_words = False
    for _, rows in _WordDetector(options).judge():
        if sentences := list(filter(None, rows)):
            has_words = True
            yield sentences
    if not has_words:
        raise InputError("The text has no words. If it is a table, check --column.")


class _WordDetector(Detector):
    of_words = True
    fields = WORD_FIELDS
    unread = (
        "{model} does not read {unread:,} of the {rows:,} words, which lie past its token limit or "
        "have no token. They have no probability."
    )

    @property
    def views(self) -> list[View]:
        return []

    def probabilities(self, model: LoadedModel, sentences: Sequence[str]) -> list[np.ndarray]:
        if (states := model.token_states) is None:
            raise InputError(
                f"{model.name} gives no vector for each word. Pass the transformer that these "
                f"probes were trained on, {self.saved.name}."
            )
        scorers = [(probe.layer or 0, probe.seeds[0].logits) for probe in self.probes.values()]
        logits = score_words(states, scorers, sentences, model.processes, cache=False).T
        found = np.where(np.isinf(logits), np.nan, expit(logits.astype(np.float64)))
        return np.split(found, np.cumsum([len(bare_word_spans(text)) for text in sentences])[:-1])

    def layouts(self, batch: Batch, first: int) -> list[list[tuple[Row, Row]]]:
        found = []
        for number, (text, place) in enumerate(zip(batch.sentences, batch.places, strict=True)):
            record = place.get("record", first + number)
            if len(text) > _LONGEST_SENTENCE:
                raise InputError(
                    f"{place.get('file', 'The text')}, record {record:,}: a sentence of "
                    f"{len(text):,} characters is past the limit of {_LONGEST_SENTENCE:,}. Put "
                    "each sentence on its own line, or pass --lower-case if it has no capitals."
                )
            sentence = {"record": record, "sentence": text}
            after = {"file": place["file"]} if "file" in place else {}
            words = ({"word": text[a:b], "start": a, "end": b} for a, b in bare_word_spans(text))
            found.append([(sentence | word, after) for word in words])
        return found

    def remark_on_quality(self) -> None:
        """By the same rule as the run's report."""
        saved = self.saved
        layers = {p.task: p.layer for column, p in self.probes.items() if column != ANY}
        if not layers:
            return
        # The report judges the word probes of only the last checkpoint, and this may be another.
        rows = [
            m | {"step": None} if m["encoder"] == saved.name else m for m in saved.run.measurements
        ]
        (run,) = judged([replace(saved.run, measurements=rows)]).runs
        found, applied = WordResults.of(run, saved.name), WordResults.of(run, saved.name, seed=0)
        if layers != found.layers:
            scores = (applied.pick(task, "f1", layer=layer) for task, layer in layers.items())
            shown = ", ".join(f"{m['value']:.1%} on {m['test']}" for m in scores if m)
            progress.tell(f"At this layer, the word probes' F1 on their own test pairs is {shown}.")
            return
        weak: dict[str, list[str]] = {}
        for task in filter(found.unbeaten, layers):
            weak.setdefault(" or ".join(found.unbeaten(task)), []).append(task)
        if weak:
            failed = "; ".join(f"than {rivals} on {', '.join(own)}" for rivals, own in weak.items())
            remark(
                f"The word probes on {saved.name} were not clearly better {failed}, so those "
                "probabilities may mean nothing."
            )
