"""The sentence probe and the word probe that were trained on all tasks together."""

from collections.abc import Callable, Iterator, Sequence

from syntactic_anomalies.reporting.elements import Cell, Number, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import (
    answer,
    changes,
    counted,
    percent,
    some,
    value_range,
    with_interval,
)
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, one_for_each
from syntactic_anomalies.results.general import GeneralResults
from syntactic_anomalies.results.measurements import (
    CALIBRATED,
    FALSE_POSITIVE_RATE,
    GENERAL,
    GENERAL_COMPARISON,
    GENERAL_WORDS,
    Measurement,
    distinct,
    pick,
    select,
)
from syntactic_anomalies.results.verdicts import is_above, is_below

_RATE = "5%"
AT_THRESHOLD = f"{_RATE} false alarms"
_MOST_TASK_COLUMNS = 6
_RATES = ["found", "normal flagged"]
_KEY = (
    "“Found” and “normal flagged” are the shares of a test's broken and normal sentences that are "
    f"flagged at the threshold for {AT_THRESHOLD}."
)
_THRESHOLD = (
    f"Half of the clean sentences set a threshold that at most {_RATE} of such "
    "sentences should exceed, and the other half are held out to check it. The rate holds on "
    "average, and only for text like the clean sentences, so read what is found on other data "
    "beside the normal sentences that are flagged there."
)

_Describe = Callable[[EncoderResults, GeneralResults], Iterator[str]]
_Tabulate = Callable[[EncoderResults, GeneralResults], Iterator[ResultTable]]


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "General probe",
        "Does one probe find every anomaly, and how much does it find with few false alarms?",
        "The general probe is trained on all tasks together. Its layer is the one that was best on "
        "their validation pairs, and need not be that of any task's own probe. The difference "
        "between the two is tested on the same sentences. One that is not clear may still be "
        "there: its interval shows how large it could be.\n"
        "Accuracy is on as many broken sentences as normal ones, and takes a probability above one "
        f"half for broken. {_THRESHOLD} The command “score” flags sentences by this probe and "
        "threshold. With several seeds it averages their probabilities, and so its rates differ a "
        "little from their mean rates here.",
    )
    return _filled(section, GENERAL, encoders, _findings, _tables)


def word_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "General word probe",
        "How much does one word probe for all anomalies find with few false alarms?",
        "The general word probe is trained on all tasks together, and their validation pairs "
        "choose its layer. Its precision, recall, F1 and hit rate mean what they do under “At "
        "which word”, and are at the threshold with the best F1 on validation.\n"
        "The other rates count sentences that have a flagged word, which need not be an edited "
        f"one. {_THRESHOLD} The command “locate” flags words by this probe and threshold, and "
        "of several seeds uses the first.",
    )
    return _filled(section, GENERAL_WORDS, encoders, _word_findings, _word_tables)


def _filled(
    section: Section,
    analysis: str,
    encoders: Sequence[EncoderResults],
    describe: _Describe,
    tabulate: _Tabulate,
) -> Section:
    """The answer is about the first encoder. Each of the others has a paragraph in its part."""
    probes = {e: found for e in one_for_each(encoders) if (found := e.general.get(analysis))}
    for encoder, found in probes.items():
        part, findings = section.part(encoder.model), list(describe(encoder, found))
        if section.findings:
            part.findings.append(" ".join(findings))
        else:
            section.findings, section.answer_length = findings, len(findings)
        tables = [*tabulate(encoder, found), _validation(section.title, encoder, found)]
        part.elements += [table.without_empty_columns() for table in tables]
    with_threshold = {e.model: found for e, found in probes.items() if found.false_alarms}
    section.elements.append(_overview(section.title, with_threshold))
    return section


def _findings(encoder: EncoderResults, found: GeneralResults) -> Iterator[str]:
    subject, figures = _subject("probe", encoder, found), found.on(found.tasks, "accuracy")
    if found.has_one_task and not figures:
        yield f"With one task, {subject} is that task's own probe."
    elif not figures:
        yield f"There are too few test pairs to judge {subject}."
    else:
        rest = [m["test"] for m in figures if not is_above(m)]
        clear = len(figures) - len(rest)
        text = f"{subject} {_above_chance(figures, 'task')}"
        text += f" (not on {some(rest, 4)})" if clear and rest else ""
        text += f", with an accuracy of {value_range(figures)}."
        if differences := _differences(encoder):
            text += f" Against each task's own probe, in points, it is {changes(differences)}."
        yield answer(clear, len(figures), text)
    if elsewhere := list(_elsewhere(encoder, found)):
        yield " ".join(elsewhere)
    yield _at_threshold(found, "it flags")


def _differences(encoder: EncoderResults) -> list[Measurement]:
    return select(encoder.by_analysis[GENERAL_COMPARISON], metric="accuracy_change")


def _elsewhere(encoder: EncoderResults, found: GeneralResults) -> Iterator[str]:
    figures = found.on(found.other_tests, "accuracy")
    for kind in dict.fromkeys(_kind(encoder, found, m["test"]) for m in figures):
        own = [m for m in figures if _kind(encoder, found, m["test"]) == kind]
        text = f"It {_above_chance(own, kind)}"
        if below := [m["test"] for m in own if is_below(m)]:
            text += f", and clearly below it on {some(below, 4)}"
        ranked = [m["pair_accuracy"] for m in own if m["pair_accuracy"]]
        beside = f", pair accuracy {value_range(ranked)}" if ranked else ""
        yield f"{text} (accuracy {value_range(own)}{beside})."


def _above_chance(figures: Sequence[Measurement], noun: str) -> str:
    clear = sum(map(is_above, figures))
    if len(figures) == 1:
        return (
            f"is {'' if clear else 'not '}clearly above chance on the {noun} {figures[0]['test']}"
        )
    return f"is clearly above chance on {clear or 'none'} of {counted(len(figures), noun)}"


def _kind(encoder: EncoderResults, found: GeneralResults, test: str) -> str:
    """An external source gets a prefix if a test set has its name."""
    given = encoder.run.manifest["settings"].get("external") or []
    names = [entry.partition("=")[0] for entry in given]
    tests = [f"external/{n}" if f"external/{n}" in found.other_tests else n for n in names]
    return "external source" if test in tests else "imported test set"


def _word_findings(encoder: EncoderResults, found: GeneralResults) -> Iterator[str]:
    subject, figures = _subject("word probe", encoder, found), found.on(found.tasks, "f1")
    if found.has_one_task:
        yield f"With one task, {subject} is that task's own word probe."
    elif not figures:
        yield f"There are too few test pairs to judge {subject}."
    else:
        text = f"On the tasks, {subject} has an F1 of {value_range(figures)}."
        if own := [m for each in figures if (m := encoder.words.pick(each["test"], "f1"))]:
            text += f" Their own word probes have {value_range(own)}. No difference was tested."
        if others := found.on(found.other_tests, "f1"):
            sets = counted(len(others), "imported test set")
            text += f" On {sets}, its F1 is {value_range(others)}."
        yield text
    yield _at_threshold(found, "it flags a word in")


def _subject(noun: str, encoder: EncoderResults, found: GeneralResults) -> str:
    place = f" at {found.place}" if found.place else ""
    return f"the general {noun} on {encoder.short_model}{place}"


def _at_threshold(found: GeneralResults, flags: str) -> str:
    if not found.false_alarms:
        return f"The run lacked the clean text to set and check a threshold for {AT_THRESHOLD}."
    shares = [f"{with_interval(found.false_alarms)} of held-out clean sentences"]
    if found.found:
        lacking = [task for task in found.tasks if task not in distinct(found.found, "test")]
        but = f" (there are too few of {some(lacking, 4)} to say)" if lacking else ""
        shares.insert(0, f"{_by_task(found.found)} of the broken sentences{but}")
    return f"At the threshold for {AT_THRESHOLD}, {flags} {', and '.join(shares)}."


def _by_task(figures: Sequence[Measurement]) -> str:
    low, high = (end(figures, key=lambda m: m["value"]) for end in (min, max))
    if percent(low) == percent(high):
        return percent(low)
    return f"from {percent(low)} ({low['test']}) to {percent(high)} ({high['test']})"


def _overview(name: str, probes: dict[str, GeneralResults]) -> ResultTable:
    """With many tasks, their figures are only in each encoder's own table."""
    tasks = list(dict.fromkeys(task for found in probes.values() for task in found.tasks))
    tasks = tasks if len(tasks) <= _MOST_TASK_COLUMNS else []
    rows: list[list[Cell]] = [
        [
            model,
            found.place,
            *(number(found.pick(task, "detection_rate", CALIBRATED)) for task in tasks),
            number(found.false_alarms),
            number(found.pick(found.clean, FALSE_POSITIVE_RATE)),
        ]
        for model, found in probes.items()
    ]
    header = ["encoder", "at", *tasks, "held-out clean", "clean, uncalibrated"]
    title = f"{name}: sentences flagged at {AT_THRESHOLD} (%)"
    key = "Under a task is the share of its broken sentences." if tasks else ""
    if any(row[-1] for row in rows):
        key += " “Uncalibrated” is with a probability of one half as the threshold."
    table = ResultTable(title, header, rows, leads=bool(tasks), key=key.strip())
    return table.without_empty_columns()


def _tables(encoder: EncoderResults, found: GeneralResults) -> Iterator[ResultTable]:
    unbalanced = encoder.run.manifest["majority_rates"]
    rows: list[list[Cell]] = [
        [
            task,
            number(found.pick(task, "accuracy")),
            None if found.has_one_task or task in unbalanced else number(encoder.chosen.get(task)),
            number(pick(_differences(encoder), test=task), "points"),
            *map(number, found.at_threshold(task)),
        ]
        for task in found.tasks
    ]
    header = ["task", "accuracy", "the task's own probe", "difference", *_RATES]
    yield _table(f"General probe on each task: {encoder.model}", header, rows, found)
    rows = [
        [
            test,
            _kind(encoder, found, test),
            *map(number, [found.pick(test, "accuracy"), *found.at_threshold(test)]),
        ]
        for test in found.other_tests
    ]
    header = ["tested on", "kind", "accuracy", *_RATES]
    yield _table(f"General probe on other data: {encoder.model}", header, rows, found)


def _word_tables(encoder: EncoderResults, found: GeneralResults) -> Iterator[ResultTable]:
    def row(test: str) -> list[Cell]:
        figures = [found.pick(test, metric) for metric in ("precision", "recall", "f1", "hit_rate")]
        figures.append(encoder.words.pick(test, "f1"))
        shown = [None if found.has_one_task else m for m in figures]
        return [test, *map(number, [*shown, *found.at_threshold(test)])]

    header = ["tested on", "precision", "recall", "F1", "hit rate", "F1 of its own probe", *_RATES]
    for where, tests in (("each task", found.tasks), ("imported test sets", found.other_tests)):
        title = f"General word probe on {where}: {encoder.model}"
        yield _table(title, header, list(map(row, tests)), found)


def _table(
    title: str, header: Sequence[str], rows: Sequence[list[Cell]], found: GeneralResults
) -> ResultTable:
    """Without the rows that have no figure."""
    rows = [row for row in rows if any(isinstance(cell, Number) for cell in row)]
    return ResultTable(f"{title} (%)", header, rows, key=_KEY if found.false_alarms else "")


def _validation(name: str, encoder: EncoderResults, found: GeneralResults) -> ResultTable:
    is_new = len(found.validation) > 1 and not found.has_one_task
    rows: list[list[Cell]] = [[m["layer"], m["pooling"], number(m)] for m in found.validation]
    header = ["layer", "pooling", "accuracy" if found.analysis == GENERAL else "F1"]
    title = f"{name} on validation, by layer: {encoder.model} (%)"
    return ResultTable(title, header, rows if is_new else [], folded=True)
