"""What `score` and `locate` share: saved probes, applied to a text a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, ClassVar, NamedTuple

import numpy as np

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.options import ReadOptions, remark_unread
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.runs.applying.clean_text import CleanText
from syntactic_anomalies.runs.applying.false_alarms import FalseAlarms
from syntactic_anomalies.runs.applying.languages import LanguageCheck
from syntactic_anomalies.runs.applying.loaded_probe import ANY, LoadedProbe
from syntactic_anomalies.runs.applying.options import ApplyOptions
from syntactic_anomalies.runs.applying.original_encoder import OriginalEncoder
from syntactic_anomalies.runs.applying.saved_probes import SavedProbes
from syntactic_anomalies.runs.applying.user_text import Batch, stream_sentences

FLAGGED = "flagged"
Row = dict[str, Any]


class Judged(NamedTuple):
    batch: Batch
    rows: list[list[Row]]
    """For each sentence, its one row or those of its words."""


class Detector(ABC):
    """Gives each anomaly's probability, that of `any`, and whether that is `flagged`.

    Only `any` is ever flagged, so one threshold bounds the false alarms of all probes together.
    """

    of_words: ClassVar[bool]
    fields: ClassVar[tuple[str, ...]]
    """The keys of a row that are not probabilities."""
    unread: ClassVar[str]
    """The remark on the rows that have no probability."""

    def __init__(self, options: ApplyOptions) -> None:
        self.options, self._reading = options, ReadOptions(**options.reading)
        saved = SavedProbes.open(options.results, of_words=self.of_words)
        manifest, trusted = saved.run.manifest, options.trust_remote_code
        self._encoder = OriginalEncoder.find(
            manifest, saved.name, options.encoder, options.tokenizer, trusted
        )
        self.saved = saved = saved.of_encoder(self._encoder.name)
        self.probes = {
            f"{task}_probability" if task in (*self.fields, ANY) else task: LoadedProbe.of(
                saved, saved.of_task(task, options.layer)
            )
            for task in saved.by_task
        }
        if options.layer is not None and not self.probes:
            saved.at_layer(saved.general, options.layer)
        stored = np.empty(0)
        if saved.general:
            self.probes[ANY] = LoadedProbe.of(saved, saved.general)
            stored = self.probes[ANY].clean_probabilities
        clean = None
        if options.clean is None:
            remark_unread({"normal": options.normal}, "--clean")
        else:
            clean = CleanText(options.clean, options.column, options.normal, self._reading)
        self.false_alarms = FalseAlarms(options.false_alarms, clean, stored, manifest)

    @property
    @abstractmethod
    def views(self) -> list[View]:
        """The sentence vectors that it reads."""

    @abstractmethod
    def probabilities(self, model: LoadedModel, sentences: Sequence[str]) -> list[np.ndarray]:
        """For each sentence, a [rows, probes] array, with NaN for what the model does not read."""

    @abstractmethod
    def layouts(self, batch: Batch, first: int) -> list[list[tuple[Row, Row]]]:
        """For each sentence, the fields that stand before and after the probabilities of its rows.

        `first` is the number of the batch's first sentence, from 1.
        """

    @abstractmethod
    def remark_on_quality(self) -> None:
        """Name the probes that did too badly on their own tests to be trusted."""

    def judge(self, check: Callable[[Batch], None] = lambda _: None) -> Iterator[Judged]:
        """Nothing is kept from one batch to the next. `check` may refuse one before the work."""
        options, language = self.options, self.saved.run.manifest["language"]
        stream = stream_sentences(options.file, options.column, self._reading, language)
        batches = chain([next(stream)], stream)  # A faulty file is refused before the model loads.
        languages, of_clean = (LanguageCheck(language, text) for text in ("the text", "--clean"))
        of_clean.add(self.false_alarms.sentences)
        of_clean.finish()
        sentences = flagged = rows = unread = 0
        with self._encoder.loaded(self.views) as model:
            self.remark_on_quality()
            threshold = self.false_alarms.threshold(lambda texts: self._highest(model, texts))
            for batch in batches:
                if sentences:
                    progress.tell(f"{sentences:,} sentences are done.")
                check(batch)
                languages.add(batch.sentences)
                layouts = self.layouts(batch, sentences + 1)
                found = zip(layouts, self._with_any(model, batch.sentences), strict=True)
                judged = [self._rows(layout, values, threshold) for layout, values in found]
                sentences += len(judged)
                flagged += sum(any(row[FLAGGED] for row in own) for own in judged)
                rows += sum(map(len, judged))
                unread += sum(row[ANY] is None for own in judged for row in own)
                yield Judged(batch, judged)
        languages.finish()
        if unread:
            remark(self.unread.format(model=self.saved.name, unread=unread, rows=rows))
        if threshold is not None and rows:
            progress.tell(f"Flagged {flagged:,} of {sentences:,} sentences.")

    def _with_any(self, model: LoadedModel, sentences: Sequence[str]) -> list[np.ndarray]:
        """Without a general probe, `any` is the highest of the anomalies' probabilities."""
        found = self.probabilities(model, sentences)
        return found if ANY in self.probes else [np.c_[own, own.max(axis=1)] for own in found]

    def _highest(self, model: LoadedModel, sentences: Sequence[str]) -> np.ndarray:
        found = self._with_any(model, sentences)
        return np.array([np.fmax.reduce(own[:, -1], initial=np.nan) for own in found])

    def _rows(
        self, layout: list[tuple[Row, Row]], probabilities: np.ndarray, threshold: float | None
    ) -> list[Row]:
        names, rows = list(dict.fromkeys([*self.probes, ANY])), []
        for (before, after), values in zip(layout, probabilities.tolist(), strict=True):
            own: Row = dict.fromkeys([*names, FLAGGED])
            if not np.isnan(values[-1]):
                own |= zip(names, values, strict=True)
                own[FLAGGED] = None if threshold is None else values[-1] > threshold
            rows.append(before | own | after)
        return rows
