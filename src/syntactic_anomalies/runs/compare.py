"""`compare`: a few sentences and a language model in, their surprisals word by word out."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import log
from typing import Any

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.arguments import as_sentences
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.options import documenting
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import SURROGATE
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.log_probs import METHODS
from syntactic_anomalies.models.likelihood.scorer import Scorer, check_method, remark_on_method
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelSpecs, model_refs
from syntactic_anomalies.pairs.importing.pair_text import cleaned
from syntactic_anomalies.reporting.comparison import Comparison
from syntactic_anomalies.runs.options import COMPARED_BY, CompareOptions


@documenting(CompareOptions)
def compare(
    *sentences: str | Sequence[str],
    model: ModelSpecs | None = None,
    tokenizer: Any = None,
    context: str | None = None,
    method: str | None = None,
    start_token: str = "auto",
    dtype: str = "float32",
    trust_remote_code: bool = False,
) -> Any:
    """Show sentences word by word with their surprisals in bits, and which one is likeliest.

    The result prints as a table, in a notebook too. It has `sentences`, `words` (for each
    sentence, a list of (word, bits)), `surprisals` (their totals) and `preferred` (the sentence,
    or None for a tie). A list or a mapping of models gives a dict of results by their names.

    Args:
        sentences: Two or more, one by one or in one list.
    """
    if len(sentences) > 1 and not all(isinstance(each, str) for each in sentences):
        raise InputError(
            "Pass the sentences as strings, one by one or in one list, and the model as model=."
        )
    options = CompareOptions(**locals())
    texts = as_sentences(sentences[0] if len(sentences) == 1 else sentences)
    found = list(comparisons(replace(options, sentences=texts)))
    if isinstance(model, list | tuple | Mapping):
        return {each.model: each for each in found}
    return found[0]


def comparisons(options: CompareOptions) -> Iterator[Comparison]:
    """One for each model, as soon as it has scored."""
    sentences, model, method = options.sentences, options.model, options.method
    _check_texts(sentences, options.context)
    if model is None:
        progress.tell(f"No model was named, so this uses {COMPARED_BY}.", always=True)
    named = model_refs(COMPARED_BY if model is None else model, options.tokenizer)
    if not (refs := [ref.trusting(options.trust_remote_code) for ref in named]):
        raise InputError("model= names no model. Name one, or leave it out.")
    if method is not None:
        check_choice("method", method, METHODS)
    check_method([ref for ref in refs if not ref.is_function], method)
    for ref in refs:
        with LoadedModel(ref, ProcessGroup.alone(), **options.for_model()) as loaded:
            found = _scored(loaded.scorer, sentences, options.context or "")
            remark_on_method(loaded.scorer, method)
        yield found


def _check_texts(sentences: Sequence[str], context: Any) -> None:
    if len(sentences) < 2:
        raise InputError(
            f"`compare` needs two or more sentences, and got {len(sentences)}. Put each in quotes "
            'of its own, as in "The dogs bark." "The dogs barks."'
        )
    if not isinstance(context, str | None):
        raise InputError("context= takes one text, which is read before every sentence.")
    if any(map(SURROGATE.search, [*sentences, context or ""])):
        raise InputError("The text holds bytes that are not UTF-8. Check where it was copied from.")
    if blank := [number for number, text in enumerate(sentences, start=1) if not text.strip()]:
        raise InputError(f"Sentence {blank[0]} is empty.")
    lengths = [len(word_spans(text)) for text in sentences]
    if context is None and len(lengths) > 2 and min(lengths) == 1 < max(lengths):
        row = lengths.index(1)
        remark(
            f"Sentence {row + 1} is the single word {sentences[row]!r:.60}. If that is not meant, "
            "put each sentence in quotes, and name each model with a --model (or model=)."
        )


def _scored(scorer: Scorer, sentences: list[str], context: str) -> Comparison:
    """`prefer` cleans the text of its pairs in the same way, and compares the same totals."""
    texts, (before,) = cleaned(sentences), cleaned([context])
    if [*texts, before] != [*sentences, context]:
        remark("Spaces were made plain or trimmed, or accents composed, before scoring.")
    scores = scorer.score(texts, [before] * len(texts))
    totals = [each.nats for each in scores]
    return Comparison(
        model=scorer.name,
        method=scorer.details["method"],
        sentences=sentences,
        words=[[(word, _bits(nats)) for word, nats in each.words] for each in scores],
        surprisals=list(map(_bits, totals)),
        best=[row for row, nats in enumerate(totals) if nats == max(totals)],
        context=before,
        skips_first=scores[0].skips_first,
    )


def _bits(log_prob: float) -> float:
    return abs(log_prob) / log(2)
