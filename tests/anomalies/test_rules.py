"""Each clause of each rule, on sentences parsed by hand."""

import pytest
from anomalies.hand_parsed import outcome

MOD_NOUN = {
    "block in order": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see very/RB/advmod/3 old/JJ/amod/7 +,/,/punct/7 "
        "damp/JJ/amod/7 stone/NN/compound/7 huts/NNS/dobj/1",
        "We saw huts very old, damp stone.",
    ),
    "every site and capital": (
        "Old/JJ/amod/1 cats/NNS/nsubj/2 like/VBP/ROOT/2 fish/NN/compound/4 soup/NN/dobj/2",
        "Cats old like soup fish.",
    ),
    "proper adjective": ("Danish/JJ/amod/1 cats/NNS/nsubj/2 purr/VBP/ROOT/2", "Cats Danish purr."),
    "quantity stays": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see many/JJ/amod/4 other/JJ/amod/4 huts/NNS/dobj/1",
        "We saw many huts other.",
    ),
    "a pronoun that is parsed as a modifier stays": (
        "We/PRP/nmod/2 poor/JJ/amod/2 humans/NNS/nsubj/3 err/VBP/ROOT/3",
        "We humans poor err.",
    ),
    "a quantity that is hung from a modifier stays": (
        "Try/VB/ROOT/0 more/JJR/amod/2 hobby/NN/nmod/5 and/CC/cc/2 craft/NN/conj/2 "
        "shops/NNS/dobj/0 in/IN/prep/5 big/JJ/amod/8 towns/NNS/pobj/6",
        "Try more shops hobby and craft in towns big.",
    ),
    "numeral stays": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see two/CD/nummod/4 red/JJ/amod/4 huts/NNS/dobj/1",
        "We saw two huts red.",
    ),
    "a conjunct that may be a modifier": (
        "We/PRP/nsubj/1 ran/VBD/ROOT/1/run separate/JJ/amod/3 design/NN/dobj/1 and/CC/cc/3 "
        "test/NN/compound/6 phases/NNS/conj/3",
        "skip: a noun may be one of several modifiers",
    ),
    "a run that crosses a preposition": (
        "We/PRP/nsubj/1 got/VBD/ROOT/1/get help/NN/nmod/7 as/RB/advmod/5 well/RB/advmod/5 "
        "as/IN/cc/2 new/JJ/amod/7 tools/NNS/dobj/1",
        "skip: the start of the modifiers is unclear",
    ),
    "a rare noun tagged as a name": (
        "Old/JJ/amod/1 cats/NNS/nsubj/2 get/VBP/ROOT/2 cerebral/JJ/amod/4 palsy/NNP/dobj/2",
        "skip: a modified word may or may not be a common noun",
    ),
    "name moves whole": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see old/JJ/amod/5 New/NNP/compound/4 "
        "York/NNP/compound/5 taxis/NNS/dobj/1",
        "We saw taxis old New York.",
    ),
    "name is no head": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see old/JJ/amod/3 Rome/NNP/dobj/1",
        "skip: no common noun with a modifier before it",
    ),
    "hyphenated head": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see great/JJ/amod/5 self/NN/compound/5 +-/HYPH/punct/5 "
        "+doubt/NN/dobj/1",
        "We saw self-doubt great.",
    ),
    "possessive": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see old/JJ/amod/3 men/NNS/poss/5 +'s/POS/case/3 "
        "hats/NNS/dobj/1",
        "skip: a modified noun has a possessive ending",
    ),
    "article": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see an/DT/det/4 old/JJ/amod/4 hut/NN/dobj/1",
        "skip: a or an would no longer fit",
    ),
    "article by sound": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see an/DT/det/4 idle/JJ/amod/4 hour/NN/dobj/1",
        "We saw an hour idle.",
    ),
    "split quotes": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see \"/``/punct/5 red/JJ/amod/5 +\"/''/punct/5 "
        "huts/NNS/dobj/1",
        "skip: a move would split quotes or brackets",
    ),
    "only a compound": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see stone/NN/compound/3 huts/NNS/dobj/1",
        "skip: the result could still be grammatical",
    ),
    "only a participle": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see painted/VBN/amod/3 huts/NNS/dobj/1",
        "skip: the result could still be grammatical",
    ),
    "adjective that may follow": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see available/JJ/amod/3 huts/NNS/dobj/1",
        "skip: the result could still be grammatical",
    ),
}


@pytest.mark.parametrize(("notation", "expected"), MOD_NOUN.values(), ids=MOD_NOUN)
def test_mod_noun(notation, expected):
    assert outcome("mod_noun", notation) == expected


VERB_OB = {
    "from here to there": (
        "We/PRP/nsubj/1 took/VBD/ROOT/1/take trains/NNS/dobj/1 from/IN/prep/2 Rome/NNP/pobj/3 "
        "to/IN/prep/1 Bari/NNP/pobj/5",
        "skip: the end of an object is unclear",
    ),
    "verb group": (
        "We/PRP/nsubj/4 really/RB/advmod/4 do/VBP/aux/4 +n’t/RB/neg/4 pick/VB/ROOT/4 "
        "up/RP/prt/4 coins/NNS/dobj/4",
        "We really coins don’t pick up.",
    ),
    "late particle": (
        "We/PRP/nsubj/1 threw/VBD/ROOT/1 it/PRP/dobj/1 out/RP/prt/1",
        "We it threw out.",
    ),
    "site inside object": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see cats/NNS/dobj/1 that/WDT/nsubj/4 ate/VBD/relcl/2 "
        "mice/NNS/dobj/4",
        "We cats that mice ate saw.",
    ),
    "conjoined verb": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see cats/NNS/dobj/1 and/CC/cc/1 fed/VBD/conj/1 "
        "them/PRP/dobj/4",
        "We cats saw and fed them.",
    ),
    "list": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see cats/NNS/dobj/1 +,/,/punct/2 dogs/NNS/conj/2 "
        "and/CC/cc/4 mice/NNS/conj/4",
        "We cats, dogs and mice saw.",
    ),
    "preposition of the verb": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see cats/NNS/dobj/1 as/IN/prep/2 pests/NNS/pobj/3",
        "We cats saw as pests.",
    ),
    "afterthought": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see Tom/NNP/dobj/1 +,/,/punct/2 a/DT/det/5 cat/NN/appos/2",
        "skip: an object contains a dash, colon, semicolon or afterthought",
    ),
    "clitic": (
        "We/PRP/nsubj/2 +'ve/VBP/aux/2 fed/VBN/ROOT/2 cats/NNS/dobj/2",
        "skip: a verb group starts with a clitic",
    ),
    "inversion": (
        "Never/RB/neg/3 had/VBD/aux/3 we/PRP/nsubj/3 fed/VBN/ROOT/3 cats/NNS/dobj/3",
        "skip: a clause is inverted",
    ),
    "imperative": (
        "Feed/VB/ROOT/0 cats/NNS/dobj/0",
        "skip: no clause with a subject and an object right after its verb",
    ),
    "two objects": (
        "We/PRP/nsubj/1 gave/VBD/ROOT/1 cats/NNS/dative/1 fish/NN/dobj/1",
        "skip: no clause with a subject and an object right after its verb",
    ),
    "reads as object relative": (
        "Cats/NNS/nsubj/4 that/WDT/nsubj/2 chased/VBD/relcl/0 dogs/NNS/dobj/2 slept/VBD/ROOT/4",
        "skip: the result could still be grammatical",
    ),
}


@pytest.mark.parametrize(("notation", "expected"), VERB_OB.values(), ids=VERB_OB)
def test_verb_ob(notation, expected):
    assert outcome("verb_ob", notation) == expected


SUBN_OBN = {
    "heads only": (
        "Cats/NNS/nsubj/1 ate/VBD/ROOT/1 fat/JJ/amod/3 worms/NNS/dobj/1 and/CC/cc/3 "
        "flies/NNS/conj/3",
        "Worms ate fat cats and flies.",
    ),
    "number": (
        "Cats/NNS/nsubj/1 ate/VBD/ROOT/1 soup/NN/dobj/1",
        "skip: the subject and object differ in number",
    ),
    "pronoun": (
        "We/PRP/nsubj/1 saw/VBD/ROOT/1/see cats/NNS/dobj/1",
        "skip: the subject or object is not a common noun",
    ),
    "same lemma": (
        "Cats/NNS/nsubj/1 ate/VBD/ROOT/1 cats/NNS/dobj/1",
        "skip: the subject and object are the same noun",
    ),
    "symmetric": (
        "Cats/NNS/nsubj/1 met/VBD/ROOT/1/meet dogs/NNS/dobj/1",
        "skip: the verb is symmetric",
    ),
    "quantity": (
        "Cats/NNS/nsubj/1 ate/VBD/ROOT/1 lots/NNS/dobj/1",
        "skip: the subject or object is a quantity",
    ),
    "idiom": (
        "Trade/NN/nsubj/1 took/VBD/ROOT/1/take place/NN/dobj/1",
        "skip: the verb and object are an idiom",
    ),
    "two people": (
        "Boys/NNS/nsubj/1/boy saw/VBD/ROOT/1 girls/NNS/dobj/1/girl",
        "skip: the reversal could be plausible",
    ),
}


@pytest.mark.parametrize(("notation", "expected"), SUBN_OBN.values(), ids=SUBN_OBN)
def test_subn_obn(notation, expected):
    assert outcome("subn_obn", notation) == expected


AGREE_SHIFT = {
    "a flip would mend the original": (
        "We/PRP/nsubj/1 stay/VBP/ROOT/1 if/IN/mark/4 he/PRP/nsubj/4 go/VBP/advcl/1",
        "skip: a verb seems not to agree with its subject",
    ),
    "a bare infinitive after a verb of perception": (
        "We/PRP/nsubj/1 see/VBP/ROOT/1 costs/NNS/nsubj/3 rise/VBP/ccomp/1",
        "skip: a present-tense verb may be an infinitive or an imperative",
    ),
    "a conjunct of either the verb or its infinitive": (
        "We/PRP/nsubj/1 want/VBP/ROOT/1 to/TO/aux/3 stay/VB/xcomp/1 and/CC/cc/1 eat/VBP/conj/1 "
        "it/PRP/dobj/5",
        "skip: a present-tense verb may be an infinitive or an imperative",
    ),
    "conjoined": (
        "Cats/NNS/nsubj/1 cry/VBP/ROOT/1 and/CC/cc/1 hiss/VB/conj/1",
        "Cats cries and hisses.",
    ),
    "contraction": ("It/PRP/nsubj/3 does/VBZ/aux/3 +n’t/RB/neg/3 purr/VB/ROOT/3", "It don’t purr."),
    "am": ("I/PRP/nsubj/1 am/VBP/ROOT/1 here/RB/advmod/1", "I is here."),
    "past": ("It/PRP/nsubj/1 was/VBD/ROOT/1 here/RB/advmod/1", "skip: no present-tense verb"),
    "modal": ("It/PRP/nsubj/2 can/MD/aux/2 purr/VB/ROOT/2", "skip: no present-tense verb"),
    "imperative": ("Do/VBP/aux/2 +n't/RB/neg/2 purr/VB/ROOT/2", "skip: no present-tense verb"),
    "subjunctive stays": (
        "We/PRP/nsubj/1 demand/VBP/ROOT/1 that/IN/mark/4 they/PRP/nsubj/4 go/VBP/ccomp/1",
        "We demands that they go.",
    ),
    "clitic": (
        "It/PRP/nsubj/1 +'s/VBZ/ROOT/1 here/RB/advmod/1",
        "skip: a present-tense verb is a clitic",
    ),
    "aint": ("It/PRP/nsubj/1 ai/VBP/ROOT/1 +n't/RB/neg/1", "skip: contains ain't"),
    "collective": (
        "The/DT/det/1 jury/NN/nsubj/2 sleeps/VBZ/ROOT/2",
        "skip: the result could still be grammatical",
    ),
    "reads as past": (
        "It/PRP/nsubj/1 hurts/VBZ/ROOT/1",
        "skip: the result could still be grammatical",
    ),
    "reads as subjunctive": (
        "We/PRP/nsubj/1 insisted/VBD/ROOT/1/insist he/PRP/nsubj/3 goes/VBZ/ccomp/1",
        "skip: the result could still be grammatical",
    ),
    "there are": (
        "There/EX/expl/1 are/VBP/ROOT/1 cats/NNS/attr/1",
        "skip: the result could still be grammatical",
    ),
    "there is": ("There/EX/expl/1 is/VBZ/ROOT/1 soup/NN/attr/1", "There are soup."),
}


@pytest.mark.parametrize(("notation", "expected"), AGREE_SHIFT.values(), ids=AGREE_SHIFT)
def test_agree_shift(notation, expected):
    assert outcome("agree_shift", notation) == expected


BSHIFT = {
    "never the first word": ("We/PRP/nsubj/1 saw/VBD/ROOT/1/see cats/NNS/dobj/1", "We cats saw."),
    "never stacked modifiers": (
        "Two/CD/nummod/4 big/JJ/amod/4 red/JJ/amod/4 +,/,/punct/4 cats/NNS/ROOT/4",
        "skip: no two adjacent words can change places",
    ),
}


@pytest.mark.parametrize(("notation", "expected"), BSHIFT.values(), ids=BSHIFT)
def test_bshift(notation, expected):
    assert outcome("bshift", notation) == expected


COORD_INV = {
    "two clauses": (
        "It/PRP/nsubj/1 rained/VBD/ROOT/1 +,/,/punct/1 and/CC/cc/1 we/PRP/nsubj/5 left/VBD/conj/1",
        "We left, and it rained.",
    ),
    "I keeps its capital": (
        "I/PRP/nsubj/1 sang/VBD/ROOT/1 but/CC/cc/1 we/PRP/nsubj/4 left/VBD/conj/1",
        "We left but I sang.",
    ),
    "shared subject": (
        "We/PRP/nsubj/1 sang/VBD/ROOT/1 and/CC/cc/1 left/VBD/conj/1",
        "skip: not two coordinated clauses, each with its own subject",
    ),
}


@pytest.mark.parametrize(("notation", "expected"), COORD_INV.values(), ids=COORD_INV)
def test_coord_inv(notation, expected):
    assert outcome("coord_inv", notation) == expected


def test_verb_ob_skips_questions():
    assert outcome("verb_ob", VERB_OB["late particle"][0], end="?") == "skip: a question"
