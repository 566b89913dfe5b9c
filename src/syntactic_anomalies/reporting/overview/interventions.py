"""A run of `intervene` in the overview: what it tested, and a verdict for each of its tasks."""

from collections.abc import Iterator

from syntactic_anomalies.corpus.words import differing_spans
from syntactic_anomalies.reporting.elements import Cell, Marked, ResultTable
from syntactic_anomalies.reporting.interventions import erasure, use
from syntactic_anomalies.reporting.interventions.erased import DOUBTS
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.phrases import counted, some


def subjects(results: InterventionResults) -> Iterator[str]:
    for start, tasks in (
        ("States were swapped on", results.swapped_tasks),
        ("A direction was erased for", results.erased_tasks),
    ):
        if tasks:
            yield results.in_run(f"{start} {counted(len(tasks), 'task')}: {some(tasks)}.")


def item_table(results: InterventionResults) -> ResultTable:
    rows: list[list[Cell]] = []
    for task in results.swapped_tasks:
        items = results.run.manifest["swaps"][task]
        halves = items["example"]
        texts = [half["text"] for half in halves]
        marked = map(Marked, texts, differing_spans(*texts))
        answers = [half["answer"].strip() for half in halves]
        shown = (cell for half in zip(marked, answers, strict=True) for cell in half)
        classes = tuple(items["classes"]) if items["classes"] else None
        rows.append([task, classes, items["counts"].get("test"), *shown])
    header = ["task", "classes", "test items", "one text", "its answer", "the other text"]
    title = results.tagged("An item of each task that was swapped, with the cue marked")
    table = ResultTable(title, [*header, "the other answer"], rows, leads=True)
    return table.without_empty_columns()


def finding(results: InterventionResults) -> str:
    parts = []
    if any(each.is_judged and each.directions for each in results.swaps):
        used = dict.fromkeys(each.task for each in results.swaps if each.used)
        parts.append(
            f"Some model uses a direction on {some(used)}."
            if used
            else "No model is shown to use a direction that was swapped."
        )
    if any(each.is_judged() for each in results.erasures):
        changed = dict.fromkeys(each.task for each in results.erasures if each.has_effect)
        parts.append(
            f"Erasing the task clearly changes some model's preference on {some(changed)}."
            if changed
            else "Erasing a task is not shown to change any model's preference on it."
        )
    return results.in_run(" ".join(parts) or "No direction could be judged.")


def verdict_table(results: InterventionResults) -> ResultTable:
    lines: dict[str, list[str]] = {}
    for swaps in results.swaps:
        lines.setdefault(swaps.task, []).append(
            f"{swaps.model} {use.verdict(swaps)}{swaps.layer_caveat}."
        )
    for erased in results.erasures:
        parts = [
            f"In {erased.model}, erasing it at layer {erased.layer} {erasure.verdict(erased)}."
        ]
        parts += erasure.damage([erased] if erased.has_effect else [])
        if doubt := DOUBTS.get(erased.check):
            parts.append(
                f"{doubt.capitalize()}: a fresh probe's accuracy is {erasure.readings([erased])}."
            )
        lines.setdefault(erased.task, []).append(" ".join(parts))
    rows: list[list[Cell]] = [[task, "\n".join(own)] for task, own in lines.items()]
    title = results.tagged("A verdict for each task of the interventions")
    return ResultTable(title, ["task", "verdict"], rows)
