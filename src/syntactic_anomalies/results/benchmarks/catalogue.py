"""The benchmarks that `import-pairs` recognises: how each is scored, and what its tasks test."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from syntactic_anomalies.results.benchmarks.blimp import BLIMP


class Paradigm(NamedTuple):
    phenomenon: str
    description: str | None = None
    """What is broken."""
    agreement: float | None = None
    """The share of people's choices that agree with its labels."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    credit: str
    options: Mapping[str, str] = field(default_factory=dict)
    """Those of `prefer` that match its published figures, as far as we know them."""
    is_pooled: bool = False
    """Whether each pair counts the same in its figure, and not each task."""
    caveat: str = ""
    paradigms: Mapping[str, Paradigm] = field(default_factory=dict)
    """All that it has, by `plain_name`, if we list them."""
    descriptions: Mapping[str, str] = field(default_factory=dict)
    """By a pattern for a paradigm's or phenomenon's `plain_name`. The first match counts."""

    def paradigm(self, name: str, phenomenon: str | None) -> Paradigm:
        """From the names that its files use."""
        if listed := self.paradigms.get(plain_name(name).removeprefix("augmented ")):
            return listed
        names = f"{plain_name(name)}\n{plain_name(phenomenon or '')}"
        patterns = (*self.descriptions.items(), *_PHENOMENA.items())
        found = (text for pattern, text in patterns if re.search(pattern, names, re.M))
        return Paradigm(phenomenon or name, next(found, None))


def plain_name(name: str) -> str:
    """Files and papers spell one name in several ways."""
    return " ".join(re.findall(r"[^\W_]+|#", name.casefold()))


# What many benchmarks test under much the same names.
_PHENOMENA = {
    "anaphor.*agreement": "A reflexive does not agree with its antecedent.",
    "anaphor|binding|reflexive": "A pronoun or a reflexive lacks an antecedent where it needs one.",
    "argument structure": "A verb has an argument that it does not allow, or lacks one.",
    "classifier": "A classifier does not fit its noun.",
    "control|raising": "A control predicate and a raising predicate are confused.",
    "ellipsis": "Words are left out where the grammar does not allow it.",
    "filler gap": "A moved phrase has no gap, or a gap has no such phrase.",
    "island": "A phrase is taken out of a structure that allows no extraction.",
    "npi|polarity": "A polarity item stands where nothing licenses it.",
    "quantifier": "A quantifier stands where it is not allowed.",
    "passive": "A passive is ill-formed, or of a verb that has none.",
    r"\bba\b": "The bǎ construction is ill-formed.",
    "aspect": "The aspect does not fit the verb or its context.",
    "relativ": "A relative clause is ill-formed.",
    "government": "A word has another case than its head demands.",
    "negation": "A negation is misplaced, or does not fit a pronoun.",
    "tense": "The tense does not fit the rest of the sentence.",
    "inflection|formation|morphology": "A word has a form that does not exist.",
    "agreement": "Two words that must agree do not.",
}

_ZORRO = {
    "agreement_determiner_noun": {
        "across_1_adjective": "A demonstrative and its noun differ in number, across an adjective.",
        "between_neighbors": "A demonstrative and the noun after it differ in number.",
    },
    "agreement_subject_verb": {
        "across_prepositional_phrase": "Subject and verb disagree across a prepositional phrase.",
        "across_relative_clause": "Subject and verb disagree across a relative clause.",
        "in_question_with_aux": "A question's auxiliary disagrees with its subject.",
        "in_simple_question": "A question's copula disagrees with its subject.",
    },
    "anaphor_agreement": {"pronoun_gender": "A reflexive has the wrong gender."},
    "argument_structure": {
        "dropped_argument": "A verb lacks an argument that it needs.",
        "swapped_arguments": "Two arguments of a verb change places.",
        "transitive": "A transitive and an intransitive verb are confused.",
    },
    "binding": {"principle_a": "A reflexive is followed by a verb that it cannot take."},
    "case": {"subjective_pronoun": "A pronoun in the subject's case stands as an object."},
    "ellipsis": {"n_bar": "A noun is left out after an adjective."},
    "filler-gap": {
        "wh_question_object": "A clause has its object gap filled.",
        "wh_question_subject": "A clause has its subject gap filled.",
    },
    "irregular": {"verb": "An irregular past tense and its participle are confused."},
    "island-effects": {
        "adjunct_island": "A question word is taken out of an adjunct.",
        "coordinate_structure_constraint": "A question word is taken out of one conjunct.",
    },
    "local_attractor": {"in_question_with_aux": "After an auxiliary, a verb agrees with the noun."},
    "npi_licensing": {
        "matrix_question": "“Ever” stands in a statement, and not in a question.",
        "only_npi_licensor": "“Even” replaces the “only” that licenses “ever”.",
    },
    "quantifiers": {
        "existential_there": "A strong quantifier follows existential “there”.",
        "superlative": "“At least” or “at most” replaces a comparative under “no”.",
    },
}
_TURBLIMP = {
    "anaphor_agreement": "A reflexive does not agree with its antecedent.",
    "argument_structure_ditransitive": "An object of a ditransitive verb has the wrong case.",
    "argument_structure_transitive": "The object of a transitive verb has the wrong case.",
    "binding": "A pronoun is bound within its own clause.",
    "determiners": "An indefinite article is missing where it is needed.",
    "ellipsis": "A verb is left out of a first conjunct whose word order is not parallel.",
    "irregular_forms": "An aorist has the wrong vowel.",
    "island_effects": "A question word for an adjunct is inside a complex noun phrase.",
    "nominalization": "An embedded clause has another suffix than its verb selects.",
    "npi_licensing": "A negative polarity item stands without a negation.",
    "passives": "An impersonal passive has a by-phrase.",
    "quantifiers": "A quantifier comes with a bare noun that does not allow it.",
    "relative_clauses": "A noun in a relative clause has the wrong case.",
    "scrambling": "A phrase of an embedded clause is moved behind its verb.",
    "subject_verb_agreement": "Subject and verb differ in person or number.",
    "suspended_affixation": "The first of two verbs lacks a tense suffix that they cannot share.",
}
_SUM, _BY_TOKENS = {"normalize": "none"}, {"normalize": "token"}
_HARNESS = "lm-evaluation-harness gives --normalize none and --normalize byte"

_BENCHMARKS = (
    Benchmark(
        "BLiMP",
        "Warstadt et al. 2020",
        _SUM | {"start_token": "auto"},
        paradigms={
            plain_name(name): Paradigm(phenomenon, text, agreement / 100)
            for phenomenon, own in BLIMP.items()
            for name, (agreement, text) in own.items()
        },
    ),
    Benchmark(
        "Zorro",
        "Huebner et al. 2021",
        _SUM | {"start_token": "auto"},
        caveat="Its authors also score masked models without masking, which no option matches.",
        paradigms={
            plain_name(f"{phenomenon} {name}"): Paradigm(phenomenon, text)
            for phenomenon, own in _ZORRO.items()
            for name, text in own.items()
        },
    ),
    Benchmark(
        "TurBLiMP",
        "Başar et al. 2025",
        _SUM | {"start_token": "none"},
        caveat="That is its authors' script, for a tokenizer that adds no start token itself. "
        f"{_HARNESS}, and describes the original as --normalize token.",
        paradigms={plain_name(name): Paradigm(name, text) for name, text in _TURBLIMP.items()},
    ),
    Benchmark(
        "MultiBLiMP",
        "Jumelet et al. 2025",
        _BY_TOKENS,
        is_pooled=True,
        caveat=f"{_HARNESS}, pooled for each language, as --by lang does.",
        descriptions={
            rf"\b{pair} {code}$": f"The subject and its {word} differ in {feature}."
            for pair, word in (("sv", "finite verb"), ("sp", "participle"))
            for code, feature in (("#", "number"), ("p", "person"), ("g", "gender"))
        },
    ),
    Benchmark("RuBLiMP", "Taktasheva et al. 2024", _BY_TOKENS, caveat=f"{_HARNESS}."),
    Benchmark(
        "ZhoBLiMP",
        "Liu et al. 2024",
        caveat="Its authors' script gives both --normalize none and --normalize token. Some "
        "published figures correct for length in a way that no option matches.",
    ),
    Benchmark("CLiMP", "Xiang et al. 2021"),
    Benchmark("JBLiMP", "Someya & Oseki 2023", is_pooled=True),
    Benchmark(
        "CLAMS",
        "Mueller et al. 2020",
        _SUM,
        caveat="For masked models, its authors compare two forms at one mask, which no option "
        "matches.",
        descriptions={"": "A verb does not agree with its subject."},
    ),
    Benchmark(
        "COMPS",
        "Misra et al. 2023",
        _SUM,
        caveat="Both halves score the same property, so its length does not matter.",
        descriptions={"": "A property follows a concept that does not have it."},
    ),
    Benchmark(
        "EWoK",
        "Ivanova et al. 2024",
        _SUM,
        caveat="That is how BabyLM scores its own files, which have each item twice. EWoK's "
        "authors instead score each target after both contexts.",
        descriptions={
            "": "A sentence is implausible after its context, by knowledge of the world."
        },
    ),
)
BENCHMARKS = {benchmark.name: benchmark for benchmark in _BENCHMARKS}
