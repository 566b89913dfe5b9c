"""`perturb`: the edits of a few sentences, with no dataset around them."""

from collections.abc import Sequence

from syntactic_anomalies.anomalies import Pair, Skip
from syntactic_anomalies.anomalies.own_rules import AnomalySpec
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER
from syntactic_anomalies.core.arguments import as_sentences
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.corpus import normalize
from syntactic_anomalies.corpus.trees import Sentence
from syntactic_anomalies.pairs.building.language_options import (
    flips_number,
    needs_parser,
    rules_for,
    unimorph_for,
)
from syntactic_anomalies.pairs.building.outcomes import Rules, check_parser_release, stream_outcomes
from syntactic_anomalies.pairs.building.survey import survey


def explain(
    sentences: Sequence[Sentence],
    rules: Rules,
    unimorph: PathLike | Sequence[PathLike] | None = None,
) -> list[dict[str, Pair | Skip]]:
    """For each sentence and anomaly, the edit or why there is none."""
    if rules.parser is None and any(isinstance(each, str) for each in sentences):
        raise InputError(needs_parser("`perturb` takes", rules.grammar, reads_trees=False))
    if rules.check_parser:
        check_parser_release(rules.check_parser, rules.parser, rules.grammar)
    texts = [normalize(each) if isinstance(each, str) else each for each in sentences]
    tables = unimorph_for(rules, unimorph)
    if flips_number(rules):  # The survey parses every sentence once more.
        survey(texts, rules, tables)
    return [
        dict.fromkeys(rules.names, outcome) if isinstance(outcome, Skip) else outcome.edits
        for outcome in stream_outcomes(texts, rules)
    ]


def perturb(
    sentences: Sequence[str],
    anomaly: AnomalySpec,
    *,
    max_edits: int | None = None,
    parser: str = DEFAULT_PARSER,
    check_parser: str | None = None,
    language: str | None = None,
    unimorph: PathLike | Sequence[PathLike] | None = None,
    seed: int = 0,
    lower_case: bool = False,
) -> list[str | None]:
    """Each sentence with the anomaly put into it, or None where the rules skip it.

    With `language`, agree_shift knows only the forms in these sentences and in `unimorph`. In most
    languages, the sentences must also be enough to show that verbs agree.

    Args:
        sentences: The normal sentences.
        anomaly: A name, such as mod_noun, or your own function, as for `build`.
        max_edits: Edit at most this many sites of a sentence. Default: all.
        parser: A spaCy pipeline's name or folder.
        check_parser: Keep an edit only if this parser gives it too, such as en_core_web_trf.
        language: Use the rules for Universal Dependencies, in the language of this code, such as
            de or hi. They read a CoNLL-U file's trees, and need a `parser` for raw text.
        unimorph: UniMorph tables, for the forms of verbs and nouns that the text lacks.
        seed: Decides every random choice.
        lower_case: The text is lower-cased, so expect no capitals.
    """
    rules = rules_for([anomaly], language, parser, max_edits, seed, lower_case, check_parser)
    edits = [found[rules.names[0]] for found in explain(as_sentences(sentences), rules, unimorph)]
    return [edit.perturbed if isinstance(edit, Pair) else None for edit in edits]
