"""`locate`: saved word probes applied to the user's own sentences."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions, takes_read_options
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import bare_word_spans
from syntactic_anomalies.models.encoders.word_states import score_words
from syntactic_anomalies.models.naming.reference import ModelSpec
from syntactic_anomalies.probes.probe import load_probe
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.localization import WordResults
from syntactic_anomalies.results.measurements import LOCALIZATION, select
from syntactic_anomalies.runs.applying.saved_probes import SavedProbes
from syntactic_anomalies.runs.applying.user_text import read_sentences

WORD_FIELDS = ("record", "sentence", "word", "start", "end", "file")
"""The keys of a row that are not anomalies."""
# Each word's row repeats its sentence, so the output grows with the square of the length.
_LONGEST_SENTENCE = 10_000


@takes_read_options()
def locate(
    results: PathLike,
    file: PathLike | Sequence[str],
    *,
    encoder: ModelSpec | None = None,
    tokenizer: Any = None,
    layer: int | None = None,
    column: str | None = None,
    trust_remote_code: bool = False,
    **reading: Any,
) -> list[dict[str, Any]]:
    """For each word, its probability of lying in each anomaly. Above 0.5, it is flagged.

    A row has the `record` (from 1), the `sentence`, the `word`, and its `start` and `end` in that
    sentence.

    Args:
        results: A folder that `probe` wrote, or its Hub id.
        file: A corpus, whose cells are split into sentences, or a list of sentences.
        encoder: Whose probes to use, or where that model is now. Default: the last checkpoint, or
            else the first encoder.
        tokenizer: That of a loaded `encoder`.
        layer: Default: for each anomaly, the one that did best on validation.
        column: A table's text column.
        trust_remote_code: Run the Python code that comes with the encoder. Read that code first.
    """
    saved = SavedProbes.open(results, encoder, tokenizer, trusted=trust_remote_code, of_words=True)
    layers = saved.about[LOCALIZATION]["layers"]
    if layer is not None:
        layers = dict.fromkeys(layers, layer)
    for task, wanted in layers.items():
        saved.check_layer(wanted, select(saved.entries, train=task))
    # Each seed has its own threshold, so a mean over seeds would be a probe that nobody tested.
    entries = [e for e in select(saved.entries, seed=0) if e["layer"] == layers[e["train"]]]
    language = saved.run.manifest["language"]
    sentences, places = read_sentences(file, column, ReadOptions(**reading), language)
    rows = _word_rows(sentences, places)

    logits = _logits(saved, entries, sentences)
    if unread := int(np.isinf(logits[0]).sum()):
        remark(
            f"{saved.name} does not read {unread:,} of the {len(rows):,} words, which lie past its "
            "token limit or have no token. They have no probability."
        )
    _tell_quality(saved, layers)
    for entry, own in zip(entries, logits, strict=True):
        name = f"{entry['train']}_probability" if entry["train"] in WORD_FIELDS else entry["train"]
        values = expit(own.astype(np.float64)).tolist()  # In float32, high ones would tie at 1.
        for row, value, is_read in zip(rows, values, np.isfinite(own), strict=True):
            row[name] = value if is_read else None
    for row in rows:
        if "file" in row:
            row["file"] = row.pop("file")  # Last, so that the other columns keep their places.
    return rows


def _word_rows(sentences: Sequence[str], places: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    for number, (text, place) in enumerate(zip(sentences, places, strict=True), start=1):
        if len(text) > _LONGEST_SENTENCE:
            raise InputError(
                f"{place.get('file', 'The text')}, record {place.get('record', number):,}: a "
                f"sentence of {len(text):,} characters is past the limit of {_LONGEST_SENTENCE:,}. "
                "Put each sentence on its own line, or pass --lower-case if it has no capitals."
            )
    rows = [
        {"record": number, "sentence": text, "word": text[start:end], "start": start, "end": end}
        | place
        for number, (text, place) in enumerate(zip(sentences, places, strict=True), start=1)
        for start, end in bare_word_spans(text)
    ]
    if not rows:
        raise InputError("The text has no words. If it is a table, check --column.")
    return rows


def _logits(saved: SavedProbes, entries: Sequence[dict[str, Any]], texts: list[str]) -> np.ndarray:
    scorers = [(entry["layer"], load_probe(saved.folder, entry).logits) for entry in entries]
    with saved.encoder() as model:
        if (states := model.token_states) is None:
            raise InputError(
                f"{model.name} gives no vector for each word. Pass the transformer that these "
                f"probes were trained on, {saved.name}."
            )
        return score_words(states, scorers, texts, model.processes, cache=False)


def _tell_quality(saved: SavedProbes, layers: dict[str, int]) -> None:
    """By the same rule as the run's report."""
    # The report judges the word probes of only the last checkpoint, and this may be another.
    rows = [m | {"step": None} if m["encoder"] == saved.name else m for m in saved.run.measurements]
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
    if alarms := applied.false_alarms_together():
        progress.tell(
            f"These probes flagged a word in {alarms['value']:.1%} of the unperturbed sentences "
            "that they were tested on."
        )
