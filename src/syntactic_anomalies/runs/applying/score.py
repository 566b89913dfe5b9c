"""`score`: saved probes applied to the user's own sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions, documenting, takes_read_options
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.cache.outputs import open_outputs
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelSpec
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.measurements import GENERAL, select
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.runs.applying.detector import FLAGGED, Detector, Row
from syntactic_anomalies.runs.applying.loaded_probe import ANY
from syntactic_anomalies.runs.applying.options import ScoreOptions
from syntactic_anomalies.runs.applying.passing import passing_writer
from syntactic_anomalies.runs.applying.user_text import Batch
from syntactic_anomalies.scoring.thresholds import DEFAULT_RATE


@takes_read_options()
@documenting(ScoreOptions)
def score(
    results: PathLike,
    file: PathLike | Sequence[str],
    *,
    false_alarms: float | None = None,
    clean: PathLike | Sequence[str] | None = None,
    normal: str | None = None,
    passing: PathLike | None = None,
    encoder: ModelSpec | None = None,
    tokenizer: Any = None,
    layer: int | None = None,
    column: str | None = None,
    trust_remote_code: bool = False,
    **reading: Any,
) -> list[dict[str, Any]]:
    """For each sentence, its probability of each anomaly and of `any`, and if it is `flagged`.

    A corpus's rows end with their `record`: the line of a text file, or the row of a table. A
    sentence that reaches past the encoder's token limit has None for its probabilities. So has
    `flagged`, if there is no clean text to set a threshold by.
    """
    return [row for rows in scored(ScoreOptions(**locals())) for row in rows]


def scored(options: ScoreOptions) -> Iterator[list[Row]]:
    """The rows of `score`, a batch at a time."""
    if options.passing is None:
        for _, rows in _SentenceDetector(options).judge():
            yield [row for (row,) in rows]
        return
    if options.false_alarms is None:  # Without a threshold, no line could be said to pass.
        options = replace(options, false_alarms=DEFAULT_RATE)
    with passing_writer(options.passing, options.file, ReadOptions(**options.reading)) as write:
        for batch, rows in _SentenceDetector(options).judge(write.check):
            write(batch, [row[FLAGGED] is False for (row,) in rows])
            yield [row for (row,) in rows]
    progress.tell(f"Wrote {write.written:,} of {write.read:,} records to {options.passing}.")


class _SentenceDetector(Detector):
    of_words = False
    fields = ("sentence", FLAGGED, "file", "record")
    unread = "{unread:,} of {rows:,} sentences have no probability, as {model} reads only a part."

    @property
    def views(self) -> list[View]:
        return list(dict.fromkeys(probe.view for probe in self.probes.values()))

    def probabilities(self, model: LoadedModel, sentences: Sequence[str]) -> list[np.ndarray]:
        found = np.full((len(sentences), 1, len(self.probes)), np.nan)
        cut = model.encoder.cut_inputs(sentences)
        is_whole = np.array([text not in cut for text in sentences], bool)
        if whole := [text for text in sentences if text not in cut]:
            with open_outputs(model.encoder, model.processes, cache=False) as stored:
                stored.ensure(whole)
                vectors = {view: stored.read(view, whole) for view in self.views}
            for column, probe in enumerate(self.probes.values()):
                found[is_whole, 0, column] = probe.predict(vectors[probe.view])
        return list(found)

    def layouts(self, batch: Batch, first: int) -> list[list[tuple[Row, Row]]]:
        places = zip(batch.sentences, batch.places, strict=True)
        return [[({"sentence": text}, place)] for text, place in places]

    def remark_on_quality(self) -> None:
        """By the same rule as the run's report."""
        (run,), name = judged([self.saved.run]).runs, self.saved.name
        own = select(run.over_seeds, metric="accuracy", encoder=name)
        at_chance = [
            f"{m['test']} ({m['value']:.1%})"
            for column, probe in self.probes.items()
            if column != ANY
            for m in select(own, analysis="detection", test=probe.task, **probe.view._asdict())
            if not is_above(m)
        ]
        if (general := select(own, analysis=GENERAL)) and not any(map(is_above, general)):
            at_chance.append("all anomalies together")
        if at_chance:
            remark(
                f"The probes on {name} were not clearly above chance on {', '.join(at_chance)}, "
                "so those scores may mean nothing."
            )
