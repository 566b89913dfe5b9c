"""The general probe beside its rivals, and the detector that ships."""

from results_page.figures import FIGURES, TASKS, full, run, short_name
from syntactic_anomalies.results.measurements import (
    CALIBRATED,
    FALSE_POSITIVE_RATE,
    GENERAL,
    GENERAL_WORDS,
    distinct,
    pick,
    select,
)
from syntactic_anomalies.results.storage import read_measurements

DETECTOR = FIGURES.parents[1] / "detectors/english"
SCORES = {
    "anomalies": "Probe on our four anomalies",
    "random_edit": "Probe on random edits",
    "sum": "Log-probability",
    "per_token": "The same, per token",
}
COLUMNS = {
    "CoLA: AUC": {"test": "cola", "metric": "auc"},
    "CoLA: found at 5%": {"test": "cola", "subset": "own_threshold"},
    "BLiMP: pair accuracy": {"test": "blimp", "metric": "pair_accuracy"},
    "BLiMP: AUC": {"test": "blimp", "metric": "auc"},
}
CHANGES = {
    "CoLA: AUC": {"test": "cola", "metric": "auc_change"},
    "BLiMP: pair accuracy": {"test": "blimp", "metric": "pair_accuracy_change"},
    "BLiMP: AUC": {"test": "blimp", "metric": "auc_change"},
}
TEXTS = {
    "validation_matched": "MultiNLI's validation premises, of the training genres",
    "validation_mismatched": "The same, of five other genres",
    "unfiltered": "The first, unfiltered",
    "web": "Web text",
    "web_with_clean": "Web text, with other web text as `--clean`",
}


def _cells(figures, columns, style="percent"):
    return [full(pick(figures, **fields), style) for fields in columns.values()]


def _by_model_and_score():
    for model in distinct(run("general"), "encoder"):
        for name, title in SCORES.items():
            yield short_name(model), title, select(run("general"), encoder=model, train=name)


def general_rivals():
    yield ["Model", "Score", *COLUMNS]
    for model, title, figures in _by_model_and_score():
        first = figures[0]
        view = f" (layer {first['layer']}, {first['pooling']})" if first["pooling"] else ""
        yield [model, title + view, *_cells(figures, COLUMNS)]
    yield ["roberta-base", "**`english`**", *_cells(run("detector"), COLUMNS)]


def general_differences():
    yield ["Model", "Score, less that of the probe on our anomalies", *CHANGES]
    for model, title, figures in _by_model_and_score():
        if title != SCORES["anomalies"]:
            yield [model, title, *_cells(figures, CHANGES, "points")]


def detector_false_alarms():
    yield ["Clean text", "Sentences", "`score`", "`locate`"]
    for test, title in TEXTS.items():
        found = select(run("detector"), test=test, metric=FALSE_POSITIVE_RATE)
        figures = [pick(found, subset=command) for command in ("score", "locate")]
        yield [title, f"{figures[0]['n']:,}", *map(full, figures)]


def detector_card():
    figures = read_measurements(DETECTOR).measurements
    yield ["Flagged", "Sentences", "By `score`", "By `locate`"]
    for test in (*TASKS, "clean"):
        metric = FALSE_POSITIVE_RATE if test == "clean" else "detection_rate"
        found = select(figures, test=test, metric=metric, subset=CALIBRATED)
        both = [pick(found, analysis=analysis) for analysis in (GENERAL, GENERAL_WORDS)]
        yield [f"`{test}`", f"{both[0]['n']:,}", *map(full, both)]


TABLES = (general_rivals, general_differences, detector_false_alarms, detector_card)
