"""Parsed sentence in, perturbed pair or reason for skipping out."""

from syntactic_anomalies.anomalies.catalogue import ANOMALIES, PAPER_ANOMALIES, apply
from syntactic_anomalies.anomalies.english.clauses import tense
from syntactic_anomalies.anomalies.english.content import content_words
from syntactic_anomalies.anomalies.english.language import check_language
from syntactic_anomalies.anomalies.english.markup import check_markup
from syntactic_anomalies.anomalies.english.parsing import parse
from syntactic_anomalies.anomalies.english.sentence_filter import check_sentence, check_text
from syntactic_anomalies.anomalies.sites import Anomaly, Pair, Skip

__all__ = [
    "ANOMALIES",
    "PAPER_ANOMALIES",
    "Anomaly",
    "Pair",
    "Skip",
    "apply",
    "check_language",
    "check_markup",
    "check_sentence",
    "check_text",
    "content_words",
    "parse",
    "tense",
]
