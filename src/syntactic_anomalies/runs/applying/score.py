"""`score`: saved probes applied to the user's own sentences."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions, takes_read_options
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.models.naming.reference import ModelSpec
from syntactic_anomalies.probes.probe import load_probe
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.measurements import select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.runs.applying.saved_probes import SavedProbes
from syntactic_anomalies.runs.applying.user_text import read_sentences


@takes_read_options()
def score(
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
    """For each sentence, its probability of each anomaly, averaged over the run's seeds.

    A corpus's rows end with their `record`: the line of a text file, or the row of a table. A
    sentence that reaches past the encoder's token limit has None for its probabilities.

    Args:
        results: A folder that `probe` wrote, or its Hub id.
        file: A corpus, whose cells are split into sentences, or a list of sentences.
        encoder: Whose probes to use, or where that model is now. Default: the last checkpoint, or
            else the first encoder.
        tokenizer: That of a loaded `encoder`.
        layer: Default: the deepest that was probed.
        column: A table's text column.
        trust_remote_code: Run the Python code that comes with the encoder. Read that code first.
    """
    saved = SavedProbes.open(results, encoder, tokenizer, trusted=trust_remote_code, of_words=False)
    main = View(**saved.about["main_view"])
    view = main if layer is None else main._replace(layer=layer)
    saved.check_layer(view.layer, saved.entries)
    language = saved.run.manifest["language"]
    sentences, places = read_sentences(file, column, ReadOptions(**reading), language)

    with saved.encoder(layer) as model:
        model.vectors.ensure(sentences)
        features = model.vectors.read(view, sentences)
        if cut := model.encoder.cut_inputs(sentences):
            remark(
                f"{len(cut):,} sentences have no probability, as {saved.name} reads only a part."
            )

    by_task: dict[str, list[np.ndarray]] = {}
    for entry in saved.entries:
        if (entry["layer"], entry["pooling"]) == view:
            probabilities = load_probe(saved.folder, entry).probabilities(features)
            by_task.setdefault(entry["train"], []).append(probabilities)
    _remark_on_chance(saved.run, saved.name, view, by_task)
    means = {task: np.mean(seeds, axis=0).tolist() for task, seeds in by_task.items()}
    return [
        {"sentence": sentence}
        | {task: None if sentence in cut else values[row] for task, values in means.items()}
        | {key: value for key, value in places[row].items() if key not in means}
        for row, sentence in enumerate(sentences)
    ]


def _remark_on_chance(run: Results, encoder: str, view: View, tasks: Collection[str]) -> None:
    """By the same rule as the run's report."""
    (run,) = judged([run]).runs
    own = {"analysis": "detection", "metric": "accuracy", "encoder": encoder, **view._asdict()}
    at_chance = [
        f"{m['test']} ({m['value']:.1%})"
        for m in select(run.over_seeds, **own)
        if m["test"] in tasks and not is_above(m)
    ]
    if at_chance:
        remark(
            f"The probes on {encoder} were not clearly above chance on {', '.join(at_chance)}, "
            "so those scores may mean nothing."
        )
