"""Reading and scoring tables of predictions that were made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from shlex import quote
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import sentence_id
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.stress.corpora import Columns
from syntactic_anomalies.stress.evaluate import released, suites
from syntactic_anomalies.stress.evaluate.measuring import record
from syntactic_anomalies.stress.generate.catalogue import is_paired
from syntactic_anomalies.stress.labels import (
    Naming,
    is_two_way,
    read_gold,
    read_labels,
    spelling,
    with_two_way_rest,
)
from syntactic_anomalies.stress.layout import NUMERICAL, ORIGINAL, NliRow, Suite

ROLES = ("prediction", "label", "test", "model", "premise", "hypothesis")
# The released numerical test repeats 7% of its own items. Two models repeat half.
_MOST_REPEATS = 0.25


class _Scored(NamedTuple):
    model: str
    key: tuple[str, str]
    row: NliRow
    """Its `source_id` is empty if the file gives none."""
    pair_id: str
    prediction: int


def record_predictions(
    log: ResultLog,
    tables: Sequence[Table],
    name: str,
    columns: Columns,
    naming: Naming,
    gold_naming: Naming,
    *,
    check_labels: bool,
) -> tuple[dict[str, dict[str, bool]], str]:
    """Returns what run.json says of each model, and a fingerprint of the predictions."""
    by_model: dict[str, list[_Scored]] = defaultdict(list)
    holders: dict[tuple[str, str, str], Table] = {}
    for table in tables:
        for scored in _read(table, columns, with_two_way_rest(naming), gold_naming):
            model, (test, split) = scored.model or name, scored.key
            if (first := holders.setdefault((model, test, split), table)) is not table:
                raise InputError(
                    f"{first.origin} and {table.origin} both hold {test} ({split}). Tell models "
                    "apart in a `model` column, or score each file by itself and `report` on both."
                )
            by_model[model].append(scored)
    if not by_model:
        raise InputError("There is nothing to score: no row has a gold label.")

    details = {}
    for model, rows in by_model.items():
        suite, answers = _arrange(model, rows)
        two_way = is_two_way([scored.prediction for scored in rows], model)
        record(log, model, suite, answers, two_way, check_labels=check_labels)
        details[model] = {"two_way": two_way}
    return details, digest(dict(by_model))


def _read(table: Table, columns: Columns, naming: Naming, gold_naming: Naming) -> Iterator[_Scored]:
    golds, answers = _labels(table, columns, naming, gold_naming)
    models = _models(table, columns)
    premises, hypotheses, splits, source_ids, groups = (
        columns.texts(table, role)
        for role in ("premise", "hypothesis", "split", "source_id", "group")
    )
    tests = (
        columns.texts(table, "test") if columns.find(table, "test") else [table.name] * len(table)
    )
    pair_ids = released.pair_ids_of(table)
    # Several items share a premise, so it takes the hypothesis or an id to tell a repeat.
    ids = pair_ids if any(hypotheses) or any(pair_ids) else columns.texts(table, "id")
    if any(hypotheses) or any(ids):
        keys = (models, tests, splits, source_ids, ids, premises, hypotheses, golds)
        _check_repeats(table, list(zip(*keys, strict=True)), columns)
    for index, (gold, answer) in enumerate(zip(golds, answers, strict=True)):
        if gold is None:
            continue
        place = f"{table.origin}, row {index + 1}"
        if answer is None:
            missing = sum(g is not None and a is None for g, a in zip(golds, answers, strict=True))
            raise InputError(
                f"{place} has no prediction ({missing:,} such rows in all). Counting them as "
                "wrong would understate accuracy. Fill them in, or remove the rows."
            )
        if not tests[index]:
            raise InputError(f"{place} does not say which test it belongs to.")
        test, split = released.name_test(tests[index])
        # Our own ids start with their split, for predictions saved without that column.
        prefix = source_ids[index].removeprefix(f"{test}/").rpartition(":")[0]
        if prefix and test != NUMERICAL and (split == "test" or prefix.endswith(split)):
            split = prefix
        split = released.split_spelling(splits[index] or split)
        premise = premises[index]
        group = sentence_id(premise) if premise else f"{table.origin}:{index}"
        row = released.regrouped(
            test, NliRow(premise, hypotheses[index], gold, source_ids[index], group)
        )
        if not (premise or groups[index]):
            remark(
                "Rows without a premise count as independent. Rows that share a premise are not, "
                "so these intervals may be too narrow. Add a `premise` or `group` column."
            )
        row = row._replace(group=groups[index] or row.group)
        yield _Scored(models[index], (test, split), row, pair_ids[index], answer)
    if unlabelled := golds.count(None):
        remark(f"Dropped from {table.origin}: no label ({unlabelled:,}).")


def _models(table: Table, columns: Columns) -> list[str]:
    """A less usual header counts only if it names several models. One model goes by --name."""
    others = columns.texts(table, "other model")
    is_needed = len(set(others)) > 1 and not columns.find(table, "model")
    return others if is_needed else columns.texts(table, "model")


def _check_repeats(table: Table, items: Sequence[tuple[object, ...]], columns: Columns) -> None:
    """Refuse a table that answers the same items again, as one with several models or runs does."""
    distinct = len(set(items))
    repeats = len(items) - distinct
    if not repeats:
        return
    fault = f"{repeats:,} of the {len(items):,} rows of {table.origin} repeat an earlier item"
    if repeats <= _MOST_REPEATS * len(items):
        remark(f"{fault}. Each was counted.")
        return
    advice = "Remove the repeats, or tell models apart in a `model` column."
    # Of the columns that part the repeats, a model's name has the fewest values.
    fewest = len(items) // 2 + 1
    for header in table.columns:
        cells = list(map(str, table.values(header)))
        left = len(items) - len(set(zip(items, cells, strict=True)))
        is_free = header != columns.require(table, "prediction")
        if is_free and left <= _MOST_REPEATS * repeats and len(set(cells)) < fewest:
            fewest = len(set(cells))
            advice = f"If {header!r} names the model, pass --column {quote(f'model={header}')}."
    raise InputError(f"{fault}, so they would be pooled as one model's. {advice}")


def _labels(
    table: Table, columns: Columns, naming: Naming, gold_naming: Naming
) -> tuple[list[int | None], list[int | None]]:
    gold, answer = columns.require(table, "label"), columns.require(table, "prediction")
    cells = table.values(gold)
    if naming and not gold_naming and any(spelling(cell).isdigit() for cell in cells):
        raise InputError(
            f"{table.origin}, column {gold!r} holds numbers, and --labels is about predictions "
            "only. Say what these mean too, as in --gold-labels entailment,neutral,contradiction."
        )
    golds = read_gold(table, gold, gold_naming, option="--gold-labels")
    answers = read_labels(table, answer, naming, option="--labels", are_answers=True)
    return golds, answers


def _arrange(
    model: str, scored: Sequence[_Scored]
) -> tuple[Suite, dict[tuple[str, str], list[int]]]:
    suite: Suite = defaultdict(list)
    pair_ids, answers = defaultdict(list), defaultdict(list)
    has_ids = all(entry.row.source_id for entry in scored)
    for entry in scored:
        source_id = (
            entry.row.source_id if has_ids else f"{entry.key[1]}:{len(suite[entry.key]) + 1}"
        )
        suite[entry.key].append(entry.row._replace(source_id=source_id))
        pair_ids[entry.key].append(entry.pair_id)
        answers[entry.key].append(entry.prediction)
    if not has_ids:
        released.link_to_originals(suite, pair_ids)
    for (test, split), rows in suite.items():
        source_id, count = Counter(row.source_id for row in rows).most_common(1)[0]
        if count > 1 and (test == ORIGINAL or is_paired(test)):
            raise InputError(
                f"{model} has {count} predictions for {source_id} in {test} ({split}). Remove "
                "repeated rows, or tell models apart in a `model` column."
            )
    return suites.narrow(suite), answers
