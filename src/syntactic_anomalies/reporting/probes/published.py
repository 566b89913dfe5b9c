"""The figures of Wu & Ettinger 2021 (Tables 4 and 6), in percent, beside the user's."""

from collections.abc import Sequence

from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, given_rate, number
from syntactic_anomalies.reporting.phrases import from_to, value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.results.measurements import FALSE_POSITIVE_RATE, pick

DETECTION = {
    "mlp": {
        "BoW": (50.0, 50.0, 50.0, 56.5),
        "InferSent": (50.7, 72.6, 50.0, 73.2),
        "Skip-thoughts": (71.8, 87.1, 59.0, 75.7),
        "GenSen": (80.1, 87.8, 62.3, 74.7),
        "BERT-large": (83.5, 93.6, 81.2, 87.5),
        "RoBERTa-large": (87.5, 95.3, 85.9, 92.3),
    },
    "logreg": {
        "BoW": (50.0, 50.0, 50.0, 55.3),
        "InferSent": (57.6, 72.1, 56.5, 72.4),
        "Skip-thoughts": (69.3, 85.0, 57.8, 72.9),
        "GenSen": (79.5, 87.5, 61.7, 72.5),
        "BERT-large": (82.9, 93.0, 80.5, 83.8),
        "RoBERTa-large": (87.2, 95.2, 85.5, 91.7),
    },
}
FALSE_POSITIVES = {"BERT-large": (4.9, 2.6, 4.8, 32.0), "RoBERTa-large": (7.7, 3.6, 7.8, 22.1)}


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Beside the published figures",
        "How does this compare with the paper that it follows?",
        "Wu & Ettinger 2021 trained on 71,000 MultiNLI sentences a task, made by looser rules, and "
        "counted false positives on another corpus, Subj-Num. Expect their ordering, not their "
        "decimals. They give no intervals. Their BoW is a bag of word vectors, and InferSent, "
        "Skip-thoughts and GenSen are recurrent encoders.",
    )
    main = [e for e in encoders if e.is_main and set(e.tasks) & set(PAPER_ANOMALIES)]
    main = [e for e in main if e.run.manifest["language"] == "en"]
    header = ["encoder", "from", *PAPER_ANOMALIES]
    for probe, measurements in DETECTION.items():
        ours: list[list[Cell]] = [
            [e.label, e.run.name, *(number(e.pick("detection", task)) for task in PAPER_ANOMALIES)]
            for e in main
            if e.run.manifest["settings"]["probe"] == probe
        ]
        if ours:
            section.elements.append(
                ResultTable(
                    f"Detection with {probe}, beside Wu & Ettinger (%)",
                    header,
                    ours + _rows(measurements),
                )
            )
    section.findings += (_finding(e) for e in main)
    ours = []
    for e in main:
        rates = e.select("false_positives", metric=FALSE_POSITIVE_RATE, subset="all")
        ours.append([e.label, e.run.name, *(number(pick(rates, train=t)) for t in PAPER_ANOMALIES)])
    if any(cell for row in ours for cell in row[2:]):
        section.elements.append(
            ResultTable(
                "False positives, beside Wu & Ettinger (%)", header, ours + _rows(FALSE_POSITIVES)
            )
        )
    return section


def _finding(encoder: EncoderResults) -> str:
    tasks = [task for task in PAPER_ANOMALIES if task in encoder.tasks]
    reached = value_range(encoder.select("detection", test=task)[0] for task in tasks)
    row = DETECTION[encoder.run.manifest["settings"]["probe"]]["RoBERTa-large"]
    theirs = [value for task, value in zip(PAPER_ANOMALIES, row, strict=True) if task in tasks]
    return (
        f"{encoder.short} reaches {reached}, where RoBERTa-large reached "
        f"{from_to(f'{min(theirs)}%', f'{max(theirs)}%')} in Wu & Ettinger 2021, on other data."
    )


def _rows(measurements: dict[str, tuple[float, float, float, float]]) -> list[list[Cell]]:
    return [
        [name, "the paper", *(given_rate(round(value / 100, 3)) for value in values)]
        for name, values in measurements.items()
    ]
