"""Where an encoder's probes and its own language-model head disagree."""

from collections.abc import Iterator, Sequence

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, marked_pair, number
from syntactic_anomalies.reporting.phrases import any_clear, changes, value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.results.measurements import matching


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Probe against head",
        "Do the probes and the model's own head differ in how well they rank a pair?",
        "An encoder's head is the part that predicts words, and so can say which half of a pair "
        "is likelier. Its pair accuracy stands here beside that of the detection probe, on the "
        "same test pairs. The probe was trained on the anomaly, and the head was not. "
        "“Only” counts the pairs that one ranks rightly and the other does not.",
    )
    rows: list[list[Cell]] = []
    for encoder in encoders:
        differences = encoder.select("preference", metric="pair_accuracy_change")
        if not differences:
            continue
        only = [encoder.select("preference", metric=f"{n}_only_rate") for n in ("probe", "head")]
        for m, *alone in zip(differences, *only, strict=True):
            probe = encoder.pick("detection", m["test"], metric="pair_accuracy")
            cells = [number(probe), number(encoder.head(m["test"])), number(m, "points")]
            rows.append([encoder.label, m["test"], *cells, *map(number, alone)])
        part = section.part(encoder.model)
        part.findings.append(
            f"{any_clear(differences)}: against its own head, the pair accuracy of the probes on "
            f"{encoder.short} is {changes(differences)}. "
            f"Only the probe is right on {value_range(only[0])} of the "
            f"pairs, and only the head on {value_range(only[1])}."
        )
        found = list(_disagreements(encoder))
        header = ["task", "ranked rightly by", "normal", "perturbed"]
        title = f"Pairs on which the first seed's probe and the head disagree: {encoder.label}"
        part.elements.append(
            ResultTable(title, header, found, searchable=True, filters=header[:2], folded=True)
        )
    header = ["encoder", "task", "probe", "head", "difference", "only probe", "only head"]
    title = "Pair accuracy of probe and head (%)"
    section.elements = [ResultTable(title, header, rows)]
    return section


def _disagreements(encoder: EncoderResults) -> Iterator[list[Cell]]:
    heads = matching(encoder.run.predictions, analysis="preference", encoder=encoder.name)
    probes = matching(encoder.predictions("detection"), seed=0)
    for task in encoder.tasks:
        table = matching(probes, test=task)
        pairs, logits = Pairs.from_table(task, table), table["logit"].to_numpy()
        nats = matching(heads, test=task)["log_prob"].to_numpy()  # The same rows, in order.
        for good, bad in pairs.row_pairs():
            by_probe, by_head = logits[bad] > logits[good], nats[good] > nats[bad]
            if by_probe != by_head:
                yield [task, "probe" if by_probe else "head", *marked_pair(pairs, good, bad)]
