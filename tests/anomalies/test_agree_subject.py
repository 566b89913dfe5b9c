"""Each clause of agree_subject, on sentences parsed by hand."""

import pytest
from anomalies.hand_parsed import outcome, sentence

from syntactic_anomalies.anomalies import ANOMALIES, apply

KEYS = (
    "The/DT/det/1 keys/NNS/nsubj/6 to/IN/prep/1 the/DT/det/5 kitchen/NN/compound/5 "
    "cabinet/NN/pobj/2 are/VBP/ROOT/6 here/RB/advmod/6"
)
DETERMINER = "skip: the subject's determiner, or the lack of one, shows its number"
COLLECTIVE = "skip: the subject is a collective or a quantity"
NO_FORM = "skip: the subject has no clear form in the other number"
NO_SITE = "skip: no verb agrees with a common noun before it"
COORDINATED = "skip: the subject may be coordinated"
ANOTHER_VERB = "skip: another verb agrees with the subject"
APPOSITION = "skip: an apposition or a quantifier shows the subject's number"
PREDICATE = "skip: the predicate shows the subject's number"
PRONOUN = "skip: a pronoun may show the subject's number"
EITHER = "skip: the verb could be read as past or subjunctive"
DOGS = "The/DT/det/1 dogs/NNS/nsubj/2"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("The dog/NN is", "The dogs is here."),
        ("The child/NN was", "The children was here."),
        ("The women/NNS were", "The woman were here."),
        ("No analysis/NN is", "No analyses is here."),
        ("The leaves/NNS are", "The leaf are here."),
        ("The lives/NNS are", "The life are here."),
        ("The analyses/NNS are", "The analysis are here."),
        ("The taxes/NNS are", "The tax are here."),
        ("The bases/NNS are", NO_FORM),
        ("The axes/NNS are", NO_FORM),
        ("The ellipses/NNS are", NO_FORM),
        ("The leave/NN is", NO_FORM),
        ("The person/NN is", "skip: the subject may be a mass noun, or is seldom plural"),
        ("A dog/NN is", DETERMINER),
        ("These dogs/NNS are", DETERMINER),
        ("The family/NN is", COLLECTIVE),
        ("The families/NNS are", COLLECTIVE),
        ("The agencies/NNS are", COLLECTIVE),
        ("The rest/NN is", COLLECTIVE),
        ("The miles/NNS are", COLLECTIVE),
        ("The sheep/NN is", COLLECTIVE),
        ("The goods/NNS are", NO_FORM),
        ("The furniture/NN is", NO_FORM),
        ("The wugs/NNS are", NO_FORM),
        ("The information/NN is", "skip: the subject may be a mass noun, or is seldom plural"),
        ("The Bills/NNS are", "skip: the subject is a name or part of a longer word"),
        ("The dogs/NNS was", "skip: a verb seems not to agree with its subject"),
        ("The dog/NN +'s", NO_SITE),
    ],
)
def test_the_noun_and_its_determiner(words, expected):
    determiner, noun, verb = words.split()
    tag = {"are": "VBP", "was": "VBD", "were": "VBD"}.get(verb, "VBZ")
    notation = f"{determiner}/DT/det/1 {noun}/nsubj/2 {verb}/{tag}/ROOT/2 here/RB/advmod/2"
    assert outcome("agree_subject", notation) == expected


CLAUSES = {
    "possessive": ("Their/PRP$/poss/1 dogs/NNS/nsubj/2 bark/VBP/ROOT/2", "Their dog bark."),
    "bare plural": ("Dogs/NNS/nsubj/1 bark/VBP/ROOT/1", DETERMINER),
    "numeral": ("The/DT/det/2 two/CD/nummod/2 dogs/NNS/nsubj/3 bark/VBP/ROOT/3", DETERMINER),
    "quantity": ("The/DT/det/2 many/JJ/amod/2 dogs/NNS/nsubj/3 bark/VBP/ROOT/3", DETERMINER),
    "past": (f"{DOGS} barked/VBD/ROOT/2", NO_SITE),
    "there is": ("There/EX/expl/1 is/VBZ/ROOT/1 the/DT/det/3 dog/NN/attr/1", NO_SITE),
    "inverted": ("Here/RB/advmod/1 is/VBZ/ROOT/1 the/DT/det/3 dog/NN/nsubj/1", NO_SITE),
    "the verb reads as past": (f"{DOGS} quit/VBP/ROOT/2", EITHER),
    "its other form does": ("The/DT/det/1 dog/NN/nsubj/2 quits/VBZ/ROOT/2", EITHER),
    "subjunctive": (
        "We/PRP/nsubj/1 suggest/VBP/ROOT/1 that/IN/mark/5 the/DT/det/4 dogs/NNS/nsubj/5 "
        "stay/VBP/ccomp/1",
        EITHER,
    ),
    "unreal": (
        "If/IN/mark/3 the/DT/det/2 men/NNS/nsubj/3 were/VBD/advcl/6 here/RB/advmod/3 "
        "we/PRP/nsubj/6 left/VBD/ROOT/6",
        "skip: was or were may be a subjunctive",
    ),
    "coordinated": (
        "The/DT/det/1 dogs/NNS/nsubj/4 and/CC/cc/1 cats/NNS/conj/1 play/VBP/ROOT/4",
        COORDINATED,
    ),
    "the result could be read as coordinated": (
        "The/DT/det/1 dogs/NNS/nsubj/6 of/IN/prep/1 Al/NNP/pobj/2 and/CC/cc/3 Jo/NNP/conj/3 "
        "play/VBP/ROOT/6",
        COORDINATED,
    ),
    "the subject may be a gerund": (
        "Feeding/VBG/advcl/3 the/DT/det/2 dog/NN/nsubj/3 helps/VBZ/ROOT/3",
        "skip: the parse of the subject is doubtful",
    ),
    "an earlier verb": (
        "The/DT/det/1 dogs/NNS/nsubj/4 that/WDT/nsubj/3 bark/VBP/relcl/1 sleep/VBP/ROOT/4",
        ANOTHER_VERB,
    ),
    "an earlier verb with no number": (
        "The/DT/det/1 dogs/NNS/nsubj/4 that/WDT/nsubj/3 barked/VBD/relcl/1 sleep/VBP/ROOT/4",
        "The dog that barked sleep.",
    ),
    "an earlier verb of another noun": (
        "The/DT/det/1 dogs/NNS/nsubj/6 of/IN/prep/1 Al/NNP/pobj/2 who/WP/nsubj/5 "
        "sings/VBZ/relcl/3 sleep/VBP/ROOT/6",
        "The dog of Al who sings sleep.",
    ),
    "a later verb": (f"{DOGS} bark/VBP/ROOT/2 and/CC/cc/2 bite/VB/conj/2", ANOTHER_VERB),
    "both tagged as infinitives": (
        f"{DOGS} bark/VB/ROOT/2 and/CC/cc/2 bite/VB/conj/2",
        ANOTHER_VERB,
    ),
    "a verb tagged as a noun": (
        f"{DOGS} bark/VBP/ROOT/2 +,/,/punct/2 then/RB/advmod/5 bite/NN/dobj/2",
        ANOTHER_VERB,
    ),
    "a singular one": (
        "The/DT/det/1 cost/NN/nsubj/2 rises/VBZ/ROOT/2 and/CC/cc/2 falls/NNS/conj/2",
        ANOTHER_VERB,
    ),
    "one hung from an adjective": (
        f"{DOGS} are/VBP/ROOT/2 old/JJ/acomp/2 and/CC/cc/3 sleep/NN/conj/3",
        ANOTHER_VERB,
    ),
    "two adjectives": (
        f"{DOGS} are/VBP/ROOT/2 old/JJ/acomp/2 and/CC/cc/3 brown/JJ/conj/3",
        "The dog are old and brown.",
    ),
    "two objects": (
        f"{DOGS} eat/VBP/ROOT/2 meat/NN/dobj/2 and/CC/cc/3 fish/NN/conj/3",
        "The dog eat meat and fish.",
    ),
    "two infinitives": (
        "The/DT/det/1 dogs/NNS/nsubj/4 do/VBP/aux/4 not/RB/neg/4 bark/VB/ROOT/4 or/CC/cc/4 "
        "bite/VB/conj/4",
        "The dog do not bark or bite.",
    ),
    "another subject": (
        f"{DOGS} bark/VBP/ROOT/2 and/CC/cc/2 people/NNS/nsubj/5 run/VBP/conj/2",
        "The dog bark and people run.",
    ),
    "an amount": ("The/DT/det/2 most/JJS/amod/2 dogs/NNS/nsubj/3 bark/VBP/ROOT/3", DETERMINER),
    "a degree": (
        "The/DT/det/3 more/RBR/advmod/2 timid/JJ/amod/3 dogs/NNS/nsubj/4 bark/VBP/ROOT/4",
        "The more timid dog bark.",
    ),
    "a correlative": (
        "The/DT/det/3 more/RBR/advmod/2 timid/JJ/amod/3 dogs/NNS/nsubj/4 bark/VBP/ROOT/4 "
        "+,/,/punct/4 the/DT/det/7 better/JJR/advmod/4",
        DETERMINER,
    ),
    "apposition": (
        "The/DT/det/1 dog/NN/nsubj/6 +,/,/punct/1 a/DT/det/4 pug/NN/appos/1 +,/,/punct/1 "
        "barks/VBZ/ROOT/6",
        APPOSITION,
    ),
    "floating quantifier": (f"{DOGS} are/VBP/ROOT/2 all/DT/advmod/2 here/RB/advmod/2", APPOSITION),
    "reflexive": (f"{DOGS} wash/VBP/ROOT/2 themselves/PRP/dobj/2", PRONOUN),
    "later possessive": (f"{DOGS} wag/VBP/ROOT/2 their/PRP$/poss/4 tails/NNS/dobj/2", PRONOUN),
    "predicate noun": (f"{DOGS} are/VBP/ROOT/2 pugs/NNS/attr/2", PREDICATE),
    "one that fits the result": (
        f"{DOGS} are/VBP/ROOT/2 a/DT/det/4 nuisance/NN/attr/2",
        "The dog are a nuisance.",
    ),
    "together": (f"{DOGS} play/VBP/ROOT/2 together/RB/advmod/2", PREDICATE),
}


@pytest.mark.parametrize(("notation", "expected"), CLAUSES.values(), ids=CLAUSES)
def test_the_clause(notation, expected):
    assert outcome("agree_subject", notation) == expected


def rows(pair):
    columns = ANOMALIES["agree_subject"].columns
    return [dict(zip(columns, cells, strict=True)) for cells in pair.cells]


def test_the_columns_and_the_span():
    pair = apply("agree_subject", sentence(KEYS))
    assert pair.perturbed == "The key to the kitchen cabinet are here."
    assert (pair.original_spans, pair.perturbed_spans) == (((4, 8),), ((4, 7),))
    shared = {"distance": "5", "attractors": "1"}
    assert rows(pair) == [
        shared | {"number": "plural", "answer": "are", "answer_start": "32"},
        shared | {"number": "singular", "answer": "is", "answer_start": "31"},
    ]


@pytest.mark.parametrize(
    ("noun", "number"),
    [
        ("police/NN", "plural"),
        ("police/NNS", "plural"),
        ("critics/NNS", "plural"),
        ("family/NN", "singular"),
        ("Paris/NNP", "singular"),
        ("States/NNP", None),
        ("Motors/NNP", None),
        ("semantics/NNS", None),
        ("data/NNS", None),
        ("sheep/NN", None),
    ],
)
def test_only_a_noun_of_clear_number_attracts(noun, number):
    for subject, verb, other in (
        ("report/NN", "is/VBZ", "plural"),
        ("reports/NNS", "are/VBP", "singular"),
    ):
        notation = f"The/DT/det/1 {subject}/nsubj/4 on/IN/prep/1 {noun}/pobj/2 {verb}/ROOT/4"
        normal, _ = rows(apply("agree_subject", sentence(f"{notation} here/RB/advmod/4")))
        assert normal["attractors"] == str(int(number == other))


def test_distance_and_answer_go_by_written_words():
    notation = (
        "The/DT/det/1 dog/NN/nsubj/9 +,/,/punct/1 ill/RB/advmod/5 +-/HYPH/punct/5 +fed/VBN/acl/1 "
        "+,/,/punct/1 does/VBZ/aux/9 +n’t/RB/neg/9 bark/VB/ROOT/9"
    )
    normal, perturbed = rows(apply("agree_subject", sentence(notation)))
    assert (normal["distance"], normal["answer"], perturbed["answer"]) == ("2", "doesn’t", "don’t")


@pytest.mark.parametrize("max_edits", [None, 1, 5])
def test_only_the_subject_farthest_from_its_verb_changes(max_edits):
    doc = sentence(
        f"{DOGS} bark/VBP/ROOT/2 when/WRB/advmod/7 the/DT/det/5 bell/NN/nsubj/7 "
        "outside/RB/advmod/5 rings/VBZ/advcl/2"
    )
    for seed in range(3):
        pair = apply("agree_subject", doc, max_edits=max_edits, seed=seed)
        assert (pair.perturbed, pair.n_edits) == ("The dogs bark when the bells outside rings.", 1)
