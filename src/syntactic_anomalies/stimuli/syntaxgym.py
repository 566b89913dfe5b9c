"""A SyntaxGym suite in JSON, as a table with a region in each row."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus.files import ENDINGS, table_name
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.corpus.text_blocks import below, joined, read_blocks, unzipped
from syntactic_anomalies.stimuli.rows import single_spaced

_HEADERS = ("item_number", "condition_name", "region_number", "region_name", "content")
_KINDS = {list: "a list", dict: "an object", str: "text", int: "a whole number"}


class Suite(NamedTuple):
    table: Table
    places: list[str]
    """Where an error says that each row stands."""
    predictions: list[str]


def read_suite(path: Path, options: ReadOptions) -> Suite | None:
    """None if the file is something else."""
    format = options.format or ENDINGS.get(unzipped(path).suffix.lower())
    if format != "jsonl" or not path.is_file():
        return None
    origin = printable(path.name)
    text = joined(below(read_blocks(path, origin, options.encoding), options.skip_lines)).text
    has_suite_keys = '"region_meta"' in text or ('"conditions"' in text and '"regions"' in text)
    if not (has_suite_keys or '"items"' in text):
        return None
    try:
        data = json.loads(text)
    except (ValueError, RecursionError) as error:
        if not has_suite_keys:
            return None
        raise InputError(
            f"{origin}, line {options.skip_lines + getattr(error, 'lineno', 1)}: not valid JSON "
            f"({getattr(error, 'msg', 'too large')}). A SyntaxGym suite is one object in a file."
        ) from error
    if not (has_suite_keys or is_suite(data)):
        return None
    suite = parse_suite(data, table_name(path), origin)
    suite.table.source = str(path)
    return suite


def is_suite(data: Any) -> bool:
    return isinstance(data, Mapping) and (
        "region_meta" in data or ("items" in data and isinstance(data.get("meta"), Mapping))
    )


def parse_suite(data: Any, name: str, origin: str) -> Suite:
    meta = _field(data, "meta", origin, dict, default={})
    if meta.get("metric") not in (None, "sum", ["sum"]):
        raise InputError(
            f"{origin} has the metric {meta['metric']!r:.40}, and a region's surprisal is always "
            'the sum over its tokens here. If its predictions hold for sums, write "metric": "sum".'
        )
    names = _field(data, "region_meta", origin, dict, default={})
    rows, places = [], []
    for count, item in enumerate(_filled(data, "items", origin), 1):
        number = _field(item, "item_number", f"{origin}, entry {count} of its items", int, str)
        for condition in _filled(item, "conditions", f"{origin}, item {number}"):
            label = _field(condition, "condition_name", f"{origin}, item {number}", str, int)
            place = printable(f"{origin}, item {number}, condition {label}")
            for region in _filled(condition, "regions", place):
                key = str(_field(region, "region_number", place, int, str))
                if names and key not in names:
                    raise InputError(f"{place}: region {key} is not in region_meta. Add it there.")
                content = _field(region, "content", f"{place}, region {key}", str)
                rows.append((number, label, key, names.get(key), content))
                places.append(place)
    predictions = [
        _formula(each, f"{origin}, prediction {n}")
        for n, each in enumerate(_field(data, "predictions", origin, list, default=[]), 1)
    ]
    name = printable(single_spaced(_field(meta, "name", origin, str, default=""))) or name
    columns = dict(zip(_HEADERS, map(list, zip(*rows, strict=True)), strict=True))
    return Suite(Table(name, origin, columns), places, predictions)


def _formula(prediction: Any, place: str) -> str:
    if isinstance(prediction, Mapping) and "l_operand" in prediction:
        raise InputError(
            f"{place} is in SyntaxGym's older form, with operands and a relation. Write it as a "
            'formula, such as "(2;%match%) < (2;%mismatch%)".'
        )
    return prediction if isinstance(prediction, str) else _field(prediction, "formula", place, str)


def _field(record: Any, key: str, place: str, *kinds: type, default: Any = None) -> Any:
    if not isinstance(record, Mapping):
        raise InputError(f'{place}: expected an object with "{key}", not {record!r:.40}.')
    value = default if record.get(key) is None else record[key]
    if int in kinds and isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, kinds):
        found = repr(record[key])[:40] if key in record else "missing"
        raise InputError(f'{place}: "{key}" must be {_KINDS[kinds[0]]}, and it is {found}.')
    return value


def _filled(record: Any, key: str, place: str) -> list[Any]:
    if entries := _field(record, key, place, list):
        return entries
    raise InputError(f"{place} has no {key}.")
