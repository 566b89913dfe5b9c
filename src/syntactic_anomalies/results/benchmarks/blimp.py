"""BLiMP's 67 paradigms in the 12 phenomena of Warstadt et al. 2020 (CC BY 4.0).

The files have 13, since they set two paradigms of argument structure apart as s-selection. Each
paradigm has the paper's figure for people, in percent: how often one of 20 raters chose the
acceptable sentence, on five of its pairs.
"""

BLIMP: dict[str, dict[str, tuple[float, str]]] = {
    "anaphor_agreement": {
        "anaphor_gender_agreement": (96, "A reflexive has the wrong gender for its antecedent."),
        "anaphor_number_agreement": (99, "A reflexive has the wrong number for its antecedent."),
    },
    "argument_structure": {
        "animate_subject_passive": (
            86,
            "A passive has an inanimate agent that its verb does not allow.",
        ),
        "animate_subject_trans": (
            87,
            "A transitive verb has an inanimate subject that it does not allow.",
        ),
        "causative": (98, "A verb with no causative use takes an object."),
        "drop_argument": (86.89, "A verb lacks an object that it needs."),
        "inchoative": (82, "A verb with no inchoative use has its object as its subject."),
        "intransitive": (90, "A transitive verb is used without an object."),
        "passive_1": (95, "An intransitive verb is made passive, with a by-phrase."),
        "passive_2": (86, "An intransitive verb is made passive, without a by-phrase."),
        "transitive": (99, "An intransitive verb takes an object."),
    },
    "binding": {
        "principle_A_c_command": (86, "A reflexive agrees with a noun that does not c-command it."),
        "principle_A_case_1": (98, "A reflexive is the subject of a finite clause."),
        "principle_A_case_2": (
            96,
            "A reflexive is followed by a finite verb in place of a gerund.",
        ),
        "principle_A_domain_1": (
            95,
            "A reflexive stands for a pronoun whose antecedent is in a higher clause.",
        ),
        "principle_A_domain_2": (
            75,
            "A reflexive agrees with the higher subject, and not with its own clause's.",
        ),
        "principle_A_domain_3": (
            82.89,
            "Two subjects change places, so that a reflexive's is in the higher clause.",
        ),
        "principle_A_reconstruction": (
            78,
            "A clefted reflexive is the subject, and not the object.",
        ),
    },
    "control_raising": {
        "existential_there_object_raising": (
            89.84,
            "Existential “there” is the object of a control verb.",
        ),
        "existential_there_subject_raising": (
            88,
            "Existential “there” is the subject of a control predicate.",
        ),
        "expletive_it_object_raising": (85.68, "Expletive “it” is the object of a control verb."),
        "tough_vs_raising_1": (75, "A raising adjective stands where a tough adjective is needed."),
        "tough_vs_raising_2": (81, "A tough adjective stands where a raising adjective is needed."),
    },
    "determiner_noun_agreement": {
        "determiner_noun_agreement_1": (
            95.78,
            "A noun has the wrong number for its demonstrative.",
        ),
        "determiner_noun_agreement_2": (
            94.89,
            "A demonstrative has the wrong number for its noun.",
        ),
        "determiner_noun_agreement_irregular_1": (
            92,
            "An irregular noun has the wrong number for its demonstrative.",
        ),
        "determiner_noun_agreement_irregular_2": (
            85,
            "A demonstrative has the wrong number for an irregular noun.",
        ),
        "determiner_noun_agreement_with_adjective_1": (
            95,
            "A noun has the wrong number, across an adjective.",
        ),
        "determiner_noun_agreement_with_adj_2": (
            96,
            "A demonstrative has the wrong number, across an adjective.",
        ),
        "determiner_noun_agreement_with_adj_irregular_1": (
            93.78,
            "An irregular noun has the wrong number, across an adjective.",
        ),
        "determiner_noun_agreement_with_adj_irregular_2": (
            85,
            "A demonstrative has the wrong number for an irregular noun, across an adjective.",
        ),
    },
    "ellipsis": {
        "ellipsis_n_bar_1": (92, "An adjective moves to the phrase whose noun is left out."),
        "ellipsis_n_bar_2": (78, "A noun is left out after an adjective, and not after a number."),
    },
    "filler_gap_dependency": {
        "wh_questions_object_gap": (85, "An embedded question has its object gap filled."),
        "wh_questions_subject_gap": (
            98,
            "A question word introduces a clause whose subject gap is filled.",
        ),
        "wh_questions_subject_gap_long_distance": (
            84.89,
            "A subject gap is filled, across a relative clause.",
        ),
        "wh_vs_that_no_gap": (97, "A question word introduces a clause that has no gap."),
        "wh_vs_that_no_gap_long_distance": (
            91.95,
            "A question word introduces a long clause that has no gap.",
        ),
        "wh_vs_that_with_gap": (77, "“That” introduces a clause with a gap."),
        "wh_vs_that_with_gap_long_distance": (74.68, "“That” introduces a long clause with a gap."),
    },
    "irregular_forms": {
        "irregular_past_participle_adjectives": (
            99,
            "A past tense stands before a noun, for a participle.",
        ),
        "irregular_past_participle_verbs": (
            95,
            "An irregular participle stands for the past tense.",
        ),
    },
    "island_effects": {
        "adjunct_island": (94, "A question word is taken out of an adjunct."),
        "complex_NP_island": (80.44, "A question word is taken out of a relative clause."),
        "coordinate_structure_constraint_complex_left_branch": (
            90,
            "A determiner is taken out of a conjunct.",
        ),
        "coordinate_structure_constraint_object_extraction": (
            90.89,
            "An object is taken out of one conjunct.",
        ),
        "left_branch_island_echo_question": (
            91,
            "A question word is parted from its noun, against an echo question.",
        ),
        "left_branch_island_simple_question": (99, "A question word is parted from its noun."),
        "sentential_subject_island": (
            60.63,
            "A question word is taken out of a clause that is a subject.",
        ),
        "wh_island": (73, "A question word is taken out of an embedded question."),
    },
    "npi_licensing": {
        "matrix_question_npi_licensor_present": (
            98,
            "“Ever” stands in a statement, and not in a question.",
        ),
        "npi_present_1": (83, "“Ever” replaces an adverb in a sentence that starts with “even”."),
        "npi_present_2": (98, "“Ever” replaces an adverb in a plain statement."),
        "only_npi_licensor_present": (92, "“Even” replaces the “only” that licenses “ever”."),
        "only_npi_scope": (
            72,
            "“Only” is in a relative clause, from which it cannot license “ever”.",
        ),
        "sentential_negation_npi_licensor_present": (
            92.79,
            "An adverb replaces the “not” that licenses “ever”.",
        ),
        "sentential_negation_npi_scope": (
            81,
            "“Not” is in a relative clause, from which it cannot license “ever”.",
        ),
    },
    "quantifiers": {
        "existential_there_quantifiers_1": (94, "A strong quantifier follows existential “there”."),
        "existential_there_quantifiers_2": (
            76.42,
            "A subject with a strong quantifier follows existential “there”.",
        ),
        "superlative_quantifiers_1": (
            91,
            "“At least” or “at most” replaces a comparative under “no”.",
        ),
        "superlative_quantifiers_2": (85, "“No” comes before “at least” or “at most”."),
    },
    "subject_verb_agreement": {
        "distractor_agreement_relational_noun": (
            81,
            "A verb agrees with a noun inside its subject's complement.",
        ),
        "distractor_agreement_relative_clause": (
            85.68,
            "A verb agrees with a noun inside a relative clause.",
        ),
        "irregular_plural_subject_verb_agreement_1": (
            94,
            "A verb has the wrong number for an irregular noun.",
        ),
        "irregular_plural_subject_verb_agreement_2": (
            95,
            "An irregular noun has the wrong number for its verb.",
        ),
        "regular_plural_subject_verb_agreement_1": (
            95,
            "A verb has the wrong number for its subject.",
        ),
        "regular_plural_subject_verb_agreement_2": (
            95,
            "A subject has the wrong number for its verb.",
        ),
    },
}
