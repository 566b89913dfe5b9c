"""The test sentences that the probes got wrong."""

from collections.abc import Iterator, Sequence

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.elements import (
    Cell,
    Marked,
    Number,
    ResultTable,
    Section,
    marked_pair,
)
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, one_for_each
from syntactic_anomalies.results.measurements import matching

_MISS, _FALSE_ALARM = "miss", "false alarm"
_KEY = (
    "A miss is a perturbed sentence that was taken for normal, and a false alarm the reverse. The "
    "probability is that of being broken. The edit is marked."
)


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Sentences the probes got wrong",
        "Where do the probes fail?",
        "Every wrong answer on the test pairs of every task, at the layer that validation chose "
        "for it, with each encoder's surest first. The probes are the first seed's.",
    )
    rows: list[list[Cell]] = []
    for encoder in one_for_each(encoders):
        own = sorted(_mistakes(encoder), key=lambda each: -abs(each[0] - 0.5))
        rows += [row for _, row in own]
        if tested := sum(m["n"] for m in encoder.chosen.values()):
            misses = sum(row[1] == _MISS for _, row in own)
            has_seeds = encoder.run.manifest["settings"]["seeds"] > 1
            section.findings.append(
                f"The {'first seed’s ' if has_seeds else ''}probes on {encoder.short_model} get "
                f"{len(own):,} of {tested:,} test sentences wrong: they miss {misses:,} of the "
                f"perturbed ones, and flag {len(own) - misses:,} of the normal ones."
            )
    header = ["task", "kind", "encoder", "probability", "normal", "perturbed"]
    title = "Every test sentence that a probe got wrong"
    section.elements.append(
        ResultTable(title, header, rows, True, filters=header[:3], leads=True, key=_KEY)
    )
    return section


def _mistakes(encoder: EncoderResults) -> Iterator[tuple[float, list[Cell]]]:
    own = matching(encoder.run.predictions, analysis="detection", encoder=encoder.name, seed=0)
    for task, m in encoder.chosen.items():
        table = matching(own, test=task, layer=m["layer"], pooling=m["pooling"])
        pairs = Pairs.from_table(task, table)
        pair_of = {row: rows for rows in pairs.row_pairs() for row in rows}
        for row, probability in enumerate(table["probability"].to_pylist()):
            if (is_perturbed := pairs.labels[row] == 1) == (probability > 0.5):
                continue
            alone = Marked(pairs.sentences[row])
            halves: Sequence[Cell] = [None, alone] if is_perturbed else [alone, None]
            if row in pair_of:
                halves = marked_pair(pairs, *pair_of[row])
            figure = Number(f"{probability:.2f}", probability, place=m["place"])
            kind = _MISS if is_perturbed else _FALSE_ALARM
            yield probability, [task, kind, encoder.model, figure, *halves]
