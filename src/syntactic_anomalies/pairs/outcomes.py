"""Parsing sentences and applying the rules, in this process or several."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from syntactic_anomalies import anomalies
from syntactic_anomalies.anomalies import Anomaly, Pair, Skip
from syntactic_anomalies.anomalies.own_rules import AnomalySpec, resolve_anomalies
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, load_parser
from syntactic_anomalies.core.arguments import as_sentences
from syntactic_anomalies.core.errors import check_positive
from syntactic_anomalies.core.workers import in_workers
from syntactic_anomalies.corpus import normalize

if TYPE_CHECKING:
    from spacy.tokens import Doc

# The same for any number of processes: a parse can depend, by rounding, on its batch.
CHUNK = 256


@dataclass(frozen=True)
class Usable:
    """A sentence that passed the filter for all tasks."""

    tense: str
    content_words: str
    edits: dict[str, Pair | Skip]


Outcome = Usable | Skip


@dataclass(frozen=True)
class Rules:
    anomalies: Sequence[Anomaly]
    parser: str = DEFAULT_PARSER
    max_edits: int | None = None
    seed: int = 0
    lower_case: bool = False

    def __post_init__(self) -> None:
        check_positive(max_edits=self.max_edits)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(anomaly.name for anomaly in self.anomalies)

    def apply(self, texts: Sequence[str]) -> list[Outcome]:
        early = [self._check(text) for text in texts]
        passed = [text for text, skip in zip(texts, early, strict=True) if skip is None]
        docs = iter(anomalies.parse(load_parser(self.parser), passed))
        return [skip or self._outcome(next(docs)) for skip in early]

    def _check(self, text: str) -> Skip | None:
        return (
            anomalies.check_text(text, lower_case=self.lower_case)
            or anomalies.check_markup(text)
            or anomalies.check_language(text)
        )

    def _outcome(self, doc: "Doc") -> Outcome:
        if skip := anomalies.check_sentence(doc, lower_case=self.lower_case):
            return skip
        edits = {
            anomaly.name: anomalies.apply(
                anomaly, doc, max_edits=self.max_edits, seed=self.seed, lower_case=self.lower_case
            )
            for anomaly in self.anomalies
        }
        return Usable(anomalies.tense(doc), anomalies.content_words(doc), edits)


def stream_outcomes(
    texts: Sequence[str], rules: Rules, num_proc: int = 1
) -> Generator[Outcome, None, None]:
    """Outcomes in order, parsed only a little ahead of the reader."""
    chunks = (texts[start : start + CHUNK] for start in range(0, len(texts), CHUNK))
    if num_proc == 1:
        for chunk in chunks:
            yield from rules.apply(chunk)
        return
    with closing(in_workers(rules.apply, chunks, num_proc)) as results:
        for outcomes in results:
            yield from outcomes


def explain(sentences: Sequence[str], rules: Rules) -> list[dict[str, Pair | Skip]]:
    """For each sentence and anomaly, the edit or why there is none."""
    return [
        dict.fromkeys(rules.names, outcome) if isinstance(outcome, Skip) else outcome.edits
        for outcome in stream_outcomes([normalize(sentence) for sentence in sentences], rules)
    ]


def perturb(
    sentences: Sequence[str],
    anomaly: AnomalySpec,
    *,
    max_edits: int | None = None,
    parser: str = DEFAULT_PARSER,
    seed: int = 0,
    lower_case: bool = False,
) -> list[str | None]:
    """Each sentence with the anomaly put into it, or None where the rules skip it."""
    rules = Rules(resolve_anomalies([anomaly]), parser, max_edits, seed, lower_case)
    edits = [found[rules.names[0]] for found in explain(as_sentences(sentences), rules)]
    return [edit.perturbed if isinstance(edit, Pair) else None for edit in edits]
