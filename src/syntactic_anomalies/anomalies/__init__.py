"""Parsed sentence in, perturbed pair or reason for skipping out."""

from syntactic_anomalies.anomalies.applying import apply
from syntactic_anomalies.anomalies.english.clauses import tense
from syntactic_anomalies.anomalies.english.grammar import ANOMALIES, ENGLISH
from syntactic_anomalies.anomalies.english.parsing import parse
from syntactic_anomalies.anomalies.english.sentence_filter import check_sentence, check_text
from syntactic_anomalies.anomalies.grammar import Grammar
from syntactic_anomalies.anomalies.identification import check_language
from syntactic_anomalies.anomalies.sites import PAPER_ANOMALIES, Anomaly, Pair, Skip
from syntactic_anomalies.anomalies.text_checks import check_markup

__all__ = [
    "ANOMALIES",
    "ENGLISH",
    "PAPER_ANOMALIES",
    "Anomaly",
    "Grammar",
    "Pair",
    "Skip",
    "apply",
    "check_language",
    "check_markup",
    "check_sentence",
    "check_text",
    "parse",
    "tense",
]
