"""Parsing sentences and applying the rules, in this process or several."""

from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from syntactic_anomalies import anomalies
from syntactic_anomalies.anomalies import ENGLISH, Anomaly, Grammar, Pair, Skip
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, parser_location, parser_release
from syntactic_anomalies.anomalies.ud.grammar import as_doc
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError, check_positive
from syntactic_anomalies.core.workers import in_workers
from syntactic_anomalies.corpus.trees import Sentence, Tree, text_of
from syntactic_anomalies.pairs.building.work_folder import Parse, ParseCache

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc


OTHER_EDIT = Skip("the second parser gives another edit")
NO_EDIT = Skip("the second parser gives no edit")

# On a CPU, larger batches are slower and take gigabytes.
_BATCH_ON_CPU, _BATCH_ON_GPU = 4, 64


def has_gpu() -> bool:
    """Whether spaCy can use one, which it does through CuPy."""
    from thinc.compat import has_cupy_gpu

    return bool(has_cupy_gpu)


def check_parser_release(name: str, first: str | None, grammar: Grammar) -> str:
    """Load the second parser, so that a fault shows before the long work."""
    import torch

    if first and parser_location(name) == parser_location(first):
        raise InputError(f"--check-parser {name} is the first parser too. Name another one.")
    if torch.cuda.device_count() and not has_gpu():
        progress.tell("The second parser runs on the CPU. To use the GPU, install CuPy.")
    load_check_parser(name, grammar)
    return parser_release(name)


def load_check_parser(name: str, grammar: Grammar) -> "Language":
    with _on_its_device():
        return grammar.load_parser(name)


def parse_again(grammar: Grammar, parser: "Language", texts: Sequence[str]) -> list["Doc"]:
    """Texts sorted by length are about twice as quick, as they need less padding."""
    with _on_its_device():
        batch_size = _BATCH_ON_GPU if has_gpu() else _BATCH_ON_CPU
        return grammar.parse(parser, texts, batch_size)


@contextmanager
def _on_its_device() -> Iterator[None]:
    import torch
    from thinc.api import use_ops

    # One thread a process rounds alike for any --num-proc, and cannot hang after a fork.
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with use_ops("cupy") if has_gpu() else nullcontext():
            yield
    finally:
        torch.set_num_threads(threads)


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
    parser: str | None = DEFAULT_PARSER
    """None if every sentence comes with its tree."""
    max_edits: int | None = None
    seed: int = 0
    lower_case: bool = False
    check_parser: str | None = None
    parses: ParseCache | None = None
    grammar: Grammar = ENGLISH

    def __post_init__(self) -> None:
        check_positive(max_edits=self.max_edits)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(anomaly.name for anomaly in self.anomalies)

    def parsed(self, sentences: Sequence[Sentence]) -> list["Doc | Skip"]:
        """Each sentence's own tree or else the first parser's, unless its text fails the filter."""
        early = [self._check(text_of(sentence)) for sentence in sentences]
        checked = list(zip(sentences, early, strict=True))
        docs: Iterator[Doc] = iter(())
        if raw := [text for text, skip in checked if isinstance(text, str) and skip is None]:
            assert self.parser is not None
            docs = iter(self._docs(self.grammar.parse, self.grammar.load_parser(self.parser), raw))
        return [skip or (as_doc(s) if isinstance(s, Tree) else next(docs)) for s, skip in checked]

    def apply(self, sentences: Sequence[Sentence]) -> list[Outcome]:
        return [d if isinstance(d, Skip) else self._outcome(d) for d in self.parsed(sentences)]

    def apply_and_check(self, chunk: tuple[Sequence[Sentence], Collection[str]]) -> list[Outcome]:
        """`chunk` has the texts, and the anomalies whose edits the second parser must confirm."""
        sentences, wanted = chunk
        outcomes, texts = self.apply(sentences), map(text_of, sentences)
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
                parser = load_check_parser(self.check_parser, self.grammar)
                docs = self._docs(partial(parse_again, self.grammar), parser, [t for t, _ in group])
                for (_, first), doc in zip(group, docs, strict=True):
                    first.edits.update(_disagreements(first, self._outcome(doc)))
        return outcomes

    def _docs(self, parse: Parse, parser: "Language", texts: Sequence[str]) -> list["Doc"]:
        if self.parses is None:
            return parse(parser, texts)
        return self.parses.docs(parse, parser, texts)

    def _check(self, text: str) -> Skip | None:
        grammar = self.grammar
        return (
            grammar.check_text(text, self.lower_case)
            or anomalies.check_markup(text)
            or (anomalies.check_language(text, grammar.code) if grammar.is_declared else None)
        )

    def _outcome(self, doc: "Doc") -> Outcome:
        grammar = self.grammar
        if skip := grammar.check_sentence(doc, self.lower_case):
            return skip
        edits = {
            anomaly.name: anomalies.apply(
                anomaly,
                doc,
                max_edits=self.max_edits,
                seed=self.seed,
                lower_case=self.lower_case,
                grammar=grammar,
            )
            for anomaly in self.anomalies
        }
        return Usable(grammar.tense(doc), grammar.content_words(doc), edits)


def _disagreements(first: Usable, second: Outcome) -> dict[str, Skip]:
    found = {}
    for name, edit in first.edits.items():
        other = second if isinstance(second, Skip) else second.edits[name]
        if isinstance(edit, Pair) and isinstance(other, Skip):
            found[name] = NO_EDIT
        elif isinstance(edit, Pair) and isinstance(other, Pair) and _differ(edit, other):
            found[name] = OTHER_EDIT
    return found


def _differ(one: Pair, other: Pair) -> bool:
    return one.perturbed != other.perturbed or one.cells != other.cells


def stream_outcomes(
    sentences: Sequence[Sentence],
    rules: Rules,
    num_proc: int = 1,
    wanted: Callable[[], Collection[str]] | None = None,
) -> Generator[Outcome, None, None]:
    """Outcomes in order, parsed only a little ahead of the reader.

    `wanted` gives the anomalies that the reader still takes. Edits of others may go unchecked.
    """
    chunks = (
        (sentences[start : start + CHUNK], wanted() if wanted else rules.names)
        for start in range(0, len(sentences), CHUNK)
    )
    if num_proc == 1:
        for chunk in chunks:
            yield from rules.apply_and_check(chunk)
        return
    may_fork = not (rules.check_parser and has_gpu())  # CUDA does not survive a fork.
    with closing(in_workers(rules.apply_and_check, chunks, num_proc, may_fork=may_fork)) as results:
        for outcomes in results:
            yield from outcomes
