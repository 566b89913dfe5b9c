"""Files and Hub datasets in, tables of text out."""

from syntactic_anomalies.corpus.sources import Sources, read_tables
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.corpus.text import detokenize, identity, normalize, split_sentences

__all__ = [
    "Sources",
    "Table",
    "detokenize",
    "identity",
    "normalize",
    "read_tables",
    "split_sentences",
]
