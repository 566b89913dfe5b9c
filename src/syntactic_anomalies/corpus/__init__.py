"""Files and Hub datasets in, tables of text out."""

from typing import TYPE_CHECKING

from syntactic_anomalies.core.lazy import lazy_names
from syntactic_anomalies.corpus.sentences import split_sentences
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.corpus.text import identity, normalize
from syntactic_anomalies.corpus.tokenized import detokenize

if TYPE_CHECKING:
    from syntactic_anomalies.corpus.sources import Sources, read_tables

__all__ = [
    "Sources",
    "Table",
    "detokenize",
    "identity",
    "normalize",
    "read_tables",
    "split_sentences",
]
# The readers load pyarrow, which the rules and `--help` do without.
__getattr__ = lazy_names(__name__, dict.fromkeys(["Sources", "read_tables"], "corpus.sources"))
