"""Reading sentences marked normal or perturbed: SentEval's files, CoLA, or any such table."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from syntactic_anomalies.anomalies import ENGLISH, Grammar
from syntactic_anomalies.anomalies.identification import foreign_language
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table, read_tables
from syntactic_anomalies.corpus.tokenized import detokenize, looks_tokenized
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel, has_labels, read_labels
from syntactic_anomalies.pairs.importing.source_splits import SPLIT_WORDS, split_named


class LabelledSentence(NamedTuple):
    sentence: str
    label: int
    split: str | None


def read_labelled_tables(
    source: str, options: ReadOptions, normal: NormalLabel | None
) -> list[Table]:
    folder = Path(source).expanduser()
    # CoLA comes with the same files under raw/ and tokenized/.
    raw = sorted(folder.glob("**/raw/in_domain_train.tsv")) if folder.is_dir() else []
    tables = read_tables(raw[0].parent if raw else source, options)
    # GLUE keeps its test labels back.
    labelled = [has_labels(table, normal) for table in tables]
    return [
        table
        for table, has_own in zip(tables, labelled, strict=True)
        if has_own or not any(labelled) or split_named(table.name) != "test"
    ]


def sentence_column(table: Table, column: str | None) -> str:
    header = table.find(column) if column else table.find("sentence")
    if header is None and column and table.find("sentence"):
        # --column serves every source of a run, so it is wrong only where there is a choice.
        header = table.require("sentence" if len(table.prose_columns()) <= 1 else column)
        remark(f"{table.origin} has no column {column!r}, so {header!r} was read.")
    return header or table.text_columns([column] if column else [])[0]


def detokenized(texts: list[str], grammar: Grammar) -> list[str]:
    """All of them or none, so that spacing cannot reveal a label.

    Only English is detokenised, as in `build`. French writes "Quoi ?".
    """
    if sum(map(looks_tokenized, texts)) <= 0.2 * len(texts):
        return texts
    is_english = grammar is ENGLISH or foreign_language(texts[:200], grammar.code) == "en"
    return list(map(detokenize, texts)) if is_english else texts


def examples_of(
    table: Table, name: str, column: str | None, grammar: Grammar, normal: NormalLabel | None
) -> Iterator[LabelledSentence]:
    if table.is_plain_text:
        raise InputError(f"{table.origin} is plain text, and --external needs labelled sentences.")
    labels = read_labels(table, name, normal)
    splits = [split_named(table.name)] * len(table)
    if header := table.find("partition", "split"):
        cells = [text.lower() for text in table.texts(header)]
        if unknown := sorted(set(cells) - {"", *SPLIT_WORDS}):
            raise InputError(
                f"{table.origin}: unknown {header} {unknown[0][:40]!r}. Use train, validation and "
                "test, or rename the column."
            )
        splits = list(map(SPLIT_WORDS.get, cells))
    sentences = detokenized(table.texts(sentence_column(table, column)), grammar)
    unusable = 0
    for sentence, label, split in zip(sentences, labels, splits, strict=True):
        if sentence and label is not None:
            yield LabelledSentence(sentence, label, split)
        else:
            unusable += split != "test" and (bool(sentence) or label is not None)
    if unusable:
        remark(f"{name}: left out {unusable:,} rows of {table.origin} with no label or text.")
