"""Parsing sentences and applying the rules, in this process or several."""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Sequence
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
from syntactic_anomalies.pairs.check_parser import (
    NO_EDIT,
    OTHER_EDIT,
    check_parser_release,
    has_gpu,
    load_check_parser,
    parse_again,
)
from syntactic_anomalies.pairs.parse_cache import Parse, ParseCache

if TYPE_CHECKING:
    from spacy.language import Language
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
    check_parser: str | None = None
    parses: ParseCache | None = None

    def __post_init__(self) -> None:
        check_positive(max_edits=self.max_edits)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(anomaly.name for anomaly in self.anomalies)

    def apply(self, texts: Sequence[str]) -> list[Outcome]:
        """What the first parser gives."""
        early = [self._check(text) for text in texts]
        passed = [text for text, skip in zip(texts, early, strict=True) if skip is None]
        docs = iter(self._docs(anomalies.parse, load_parser(self.parser), passed))
        return [skip or self._outcome(next(docs)) for skip in early]

    def apply_and_check(self, chunk: tuple[Sequence[str], Collection[str]]) -> list[Outcome]:
        """`chunk` has the texts, and the anomalies whose edits the second parser must confirm."""
        texts, wanted = chunk
        outcomes = self.apply(texts)
        if self.check_parser is None:
            return outcomes
        # Sentences with edits of the same anomalies are parsed together. A batch is then the same
        # whichever anomalies are still wanted, which workers learn late.
        groups: dict[tuple[str, ...], list[tuple[str, Usable]]] = defaultdict(list)
        for text, outcome in sorted(zip(texts, outcomes, strict=True), key=lambda e: len(e[0])):
            if isinstance(outcome, Usable):
                edited = tuple(n for n, edit in outcome.edits.items() if isinstance(edit, Pair))
                groups[edited].append((text, outcome))
        for edited, group in groups.items():
            if any(name in wanted for name in edited):
                parser = load_check_parser(self.check_parser)
                docs = self._docs(parse_again, parser, [text for text, _ in group])
                for (_, first), doc in zip(group, docs, strict=True):
                    first.edits.update(_disagreements(first, self._outcome(doc)))
        return outcomes

    def _docs(self, parse: Parse, parser: "Language", texts: Sequence[str]) -> list["Doc"]:
        if self.parses is None or not texts:
            return parse(parser, texts)
        return self.parses.docs(parse, parser, texts)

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


def _disagreements(first: Usable, second: Outcome) -> dict[str, Skip]:
    found = {}
    for name, edit in first.edits.items():
        other = second if isinstance(second, Skip) else second.edits[name]
        if isinstance(edit, Pair) and isinstance(other, Skip):
            found[name] = NO_EDIT
        elif (
            isinstance(edit, Pair) and isinstance(other, Pair) and edit.perturbed != other.perturbed
        ):
            found[name] = OTHER_EDIT
    return found


def stream_outcomes(
    texts: Sequence[str],
    rules: Rules,
    num_proc: int = 1,
    wanted: Callable[[], Collection[str]] | None = None,
) -> Generator[Outcome, None, None]:
    """Outcomes in order, parsed only a little ahead of the reader.

    `wanted` gives the anomalies that the reader still takes. Edits of others may go unchecked.
    """
    chunks = (
        (texts[start : start + CHUNK], wanted() if wanted else rules.names)
        for start in range(0, len(texts), CHUNK)
    )
    if num_proc == 1:
        for chunk in chunks:
            yield from rules.apply_and_check(chunk)
        return
    may_fork = not (rules.check_parser and has_gpu())  # CUDA does not survive a fork.
    with closing(in_workers(rules.apply_and_check, chunks, num_proc, may_fork=may_fork)) as results:
        for outcomes in results:
            yield from outcomes


def explain(sentences: Sequence[str], rules: Rules) -> list[dict[str, Pair | Skip]]:
    """For each sentence and anomaly, the edit or why there is none."""
    if rules.check_parser:
        check_parser_release(rules.check_parser, rules.parser)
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
    check_parser: str | None = None,
    seed: int = 0,
    lower_case: bool = False,
) -> list[str | None]:
    """Each sentence with the anomaly put into it, or None where the rules skip it."""
    rules = Rules(resolve_anomalies([anomaly]), parser, max_edits, seed, lower_case, check_parser)
    edits = [found[rules.names[0]] for found in explain(as_sentences(sentences), rules)]
    return [edit.perturbed if isinstance(edit, Pair) else None for edit in edits]
