"""Words shaded by their surprisal: the start of a plain text, and items that fail a prediction."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, Shaded, Word, number
from syntactic_anomalies.reporting.phrases import counted, from_to, listing
from syntactic_anomalies.reporting.surprisal.predictions import met
from syntactic_anomalies.reporting.surprisal.results import Figure, SurprisalResults
from syntactic_anomalies.results.measurements import SUITE, WORDS, matching
from syntactic_anomalies.stimuli.formulas import WHOLE

_REDDEST_BITS = 20
_KEY = (
    f"The redder a word, the more surprising it is, up to {_REDDEST_BITS} bits. Point at a word "
    "for its figure."
)
_METHOD = (
    "A word's surprisal is the sum over the tokens that start in it, and the mean is over all the "
    "words of a file. The sample has a space between every two words, and no contexts."
)
_FAILURES = (
    "They are in the order of their file, with the conditions that the prediction names. The "
    "effects are those of its comparisons, for this item alone. Contexts are not shown."
)
# These keep the page small, however much was read.
_SAMPLED_FILES, _SAMPLED_TEXTS, _SAMPLED_WORDS, _LONGEST_TEXT = 3, 10, 400, 100
_MOST_FAILURES = 150


def plain_files(results: SurprisalResults) -> list[str]:
    return [test for test in results.files if test not in (*results.designs, *results.rated)]


def section(results: SurprisalResults) -> Section:
    section = Section("Words", "How surprising is each word?", _METHOD, [*sentences(results)])
    rows: list[list[Cell]] = []
    for test in plain_files(results)[:_SAMPLED_FILES]:
        for label in results.leading:
            words = results.rows(WORDS, label, test, ["record", "word_index", "word", "surprisal"])
            rows += [[test, label, text[0]["record"], _shaded(text)] for text in _sample(words)]
    if rows:
        title, header = results.tagged("The first words"), ["file", "model", "record", "text"]
        sample = ResultTable(title, header, rows, filters=header[:2], leads=True, key=_KEY)
        section.elements += [sample, table(results)]
    return section


def sentences(results: SurprisalResults) -> Iterator[str]:
    if not (files := plain_files(results)):
        return
    clauses = []
    for label in results.leading:
        own = [results.of(WORDS, "surprisal", test)[label] for test in files]
        values = [m["value"] for m in own]
        means = from_to(f"{min(values):.2f}", f"{max(values):.2f}")
        total = counted(sum(m["n"] for m in own), "word") + (" in all" if files[1:] else "")
        clauses.append(f"{means} bits a word for {label} ({total})")
    where = f"Among {len(files):,} files, a file's" if files[1:] else f"In {files[0]}, the"
    yield f"{where} mean surprisal is {listing(clauses)}."
    yield "Each word's surprisal is in words.csv, in the results folder."


def table(results: SurprisalResults) -> ResultTable:
    rows: list[list[Cell]] = [
        [test, label, m["n"], number(m, "plain")]
        for test in plain_files(results)
        for label, m in results.of(WORDS, "surprisal", test).items()
    ]
    header = ["file", "model", "words", "bits a word"]
    return ResultTable(results.tagged("Mean surprisal"), header, rows, filters=header[:2])


def _sample(words: pa.Table) -> list[list[dict[str, Any]]]:
    """The first texts. One that is cut short keeps a word too many, which shows as an ellipsis."""
    starts = pc.indices_nonzero(pc.equal(words["word_index"], 1))[: _SAMPLED_TEXTS + 1].to_pylist()
    texts: list[list[dict[str, Any]]] = []
    for start, end in zip(starts[:_SAMPLED_TEXTS], [*starts[1:], len(words)], strict=False):
        if sum(map(len, texts)) < _SAMPLED_WORDS:
            texts.append(words[start : min(end, start + _LONGEST_TEXT + 1)].to_pylist())
    return texts


def _shaded(words: Sequence[dict[str, Any]], regions: Collection[str] = ()) -> Shaded:
    """The words of these `regions` are underlined."""
    shown, shades, spans = words[:_LONGEST_TEXT], [], []
    starts = accumulate((len(row["word"]) + 1 for row in shown), initial=0)
    for start, row in zip(starts, shown, strict=False):
        end, bits = start + len(row["word"]), row["surprisal"]
        score = "no token starts here" if bits is None else f"{bits:.2f} bits"
        shades.append(Word(start, end, min((bits or 0) / _REDDEST_BITS, 1), False, score))
        spans += [(start, end)] if row.get("region") in regions else []
    text = " ".join(row["word"] for row in shown) + (" …" if len(shown) < len(words) else "")
    return Shaded(text, spans, shades)


def failure_section(results: SurprisalResults) -> Section:
    section = Section("Items that failed", "Which items do not meet their prediction?", _FAILURES)
    failing = [
        (p, label, m["n"] - met(m))
        for p in results.predictions
        if any(p.name == own["name"] for own in results.designs[p.test]["predictions"])
        for label, m in p.models.items()
        if met(m) < m["n"]
    ]
    if not failing:
        return section
    is_whole = sum(count for *_, count in failing) <= _MOST_FAILURES
    most = _MOST_FAILURES if is_whole else max(1, _MOST_FAILURES // len(failing))
    which = "every item" if is_whole else f"up to {counted(most, 'item')}"
    section.findings.append(
        f"For each prediction and model, the table has {which} that did not meet it. items.csv, "
        "in the results folder, has every item's outcome."
    )
    rows = [row for p, label, _ in failing for row in _failures(results, p, label, most)]
    header = ["suite", "prediction", "model", "item", "effects (bits)", "condition", "text"]
    title = results.tagged("Items that did not meet a prediction")
    key = f"{_KEY} The regions that the prediction names are underlined."
    section.elements.append(ResultTable(title, header, rows, True, header[:3], leads=True, key=key))
    return section


def _failures(
    results: SurprisalResults, prediction: Figure, label: str, most: int
) -> Iterator[list[Cell]]:
    test, design = prediction.test, results.designs[prediction.test]
    items = results.rows(SUITE, label, test, ["subset", "item", "met", "effect"]).to_pylist()
    failed = [r["item"] for r in items if r["subset"] == prediction.subset and r["met"] is False]
    effects = {(row["subset"], row["item"]): row["effect"] for row in items}
    own = [e["subset"] for e in design["effects"] if e["contrast"] == prediction.name]
    places = {
        f"{region}[{condition}]": (region, condition)
        for region in (*design["regions"], WHOLE)
        for condition in design["conditions"]
    }
    pattern = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    named = [places[name] for name in re.findall(pattern, prediction.formula)]
    words = results.rows(WORDS, label, test, ["item", "condition", "region", "word", "surprisal"])
    for item in failed[:most]:
        sizes = tuple(f"{effects[subset, item]:+z.2f}" for subset in own)
        rows = matching(words, item=item).to_pylist()
        for condition in design["conditions"]:
            if regions := [region for region, other in named if other == condition]:
                text = _shaded([row for row in rows if row["condition"] == condition], regions)
                yield [test, prediction.name, label, item, sizes, condition, text]
