from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import planted
import pytest
from planted import AXES, figure, spec, task, value

from syntactic_anomalies.analyses import surprisal
from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.models.likelihood.scores import TokenScores
from syntactic_anomalies.pairs.pairs import CleanSet, Pairs
from syntactic_anomalies.results.comparisons import compare_encoders
from syntactic_anomalies.results.measurements import matching
from syntactic_anomalies.runs.probing.stages import best_view

MOD, VERB, SUB, AGREE = NAMES = ("mod_noun", "verb_ob", "subn_obn", "agree_shift")


@pytest.mark.parametrize("probe", ["logreg", "mlp"])
def test_a_shared_direction_transfers_and_a_separate_one_does_not(probe):
    study = planted.study(task(MOD), task(VERB), task(SUB))
    ANALYSES["transfer"].run(
        study, [spec({MOD: AXES[0], VERB: AXES[0], SUB: AXES[1]}, probe=probe)]
    )
    assert min(value(study, train=name, test=name) for name in (MOD, VERB, SUB)) > 0.95
    assert value(study, train=MOD, test=VERB) > 0.95
    assert value(study, train=MOD, test=SUB) == pytest.approx(0.5, abs=0.06)


def test_detection_uses_all_the_data_and_transfer_equal_amounts(notes):
    study = planted.study(task(MOD, 150), task(VERB, 60), task(SUB, 90), task("coord_inv", 25))
    for analysis in map(ANALYSES.get, ("detection", "transfer", "joint_transfer")):
        analysis.run(study, [spec({})])
    sizes = {(f["analysis"], f["train"]): f["train_size"] for f in study.log.measurements()}
    assert (sizes["detection", MOD], sizes["detection", SUB]) == (300, 180)
    assert {sizes["transfer", name] for name in (MOD, VERB, SUB)} == {120}
    assert sizes["joint_transfer", f"{MOD}+{SUB}"] == 120
    assert sizes["transfer", "coord_inv"] == 50 and "coord_inv has only 50" in notes[0]


def test_joint_transfer_is_compared_with_the_best_single_source():
    outside = [task(name, test=0) for name in "ab"]
    study = planted.study(*map(task, NAMES), external=outside, senteval=["a", "b"])
    specs = [spec({MOD: AXES[0], VERB: AXES[0], SUB: AXES[1], AGREE: AXES[2], "b": AXES[2]})]
    ANALYSES["transfer"].run(study, specs)
    ANALYSES["joint_transfer"].run(study, specs)
    others = f"{VERB}+{SUB}+{AGREE}"
    change = figure(study, train=others, metric="accuracy_change")
    assert (change["test"], change["versus"]) == (MOD, VERB)
    assert change["value"] == pytest.approx(
        value(study, train=others) - value(study, train=VERB, test=MOD)
    )
    assert value(study, train=others) > 0.9
    assert value(study, train=f"{MOD}+{VERB}+{AGREE}") == pytest.approx(0.5, abs=0.06)
    assert figure(study, train="a+b", test=AGREE, metric="accuracy_change")["versus"] == "b"


def test_the_best_layer_is_chosen_on_validation_not_test():
    def signal_in(splits, layer):
        strong, blank = spec({MOD: AXES[0]}), spec({})

        def features(rows):
            return (strong if rows.sentences[0].split()[1] in splits else blank).features(rows)

        return replace(strong, layer=layer, features=features)

    study = planted.study(task(MOD))
    specs = [signal_in(("train", "test"), 1), signal_in(("train", "validation"), 2)]
    ANALYSES["detection"].run(study, specs)
    assert value(study, layer=1) > 0.95 > 0.6 > value(study, layer=2)
    assert best_view(study.detectors(specs)) == View(2, "mean")


def test_content_words_are_compared_on_the_same_pairs():
    study = planted.study(task(MOD), content_only={MOD: task("mod_noun_content_only", 70, 60)})
    ANALYSES["content_only"].run(study, [spec({MOD: AXES[0]})])
    full = figure(study, train=MOD, subset="same_pairs")
    assert (full["train_size"], full["n"]) == (140, 120) and full["value"] > 0.95
    assert figure(study, metric="accuracy_change")["value"] == pytest.approx(-0.5, abs=0.1)


def test_false_positives_by_tense_and_their_overlap(notes):
    kinds = ["plain"] * 60 + ["one"] * 20 + ["two"] * 12 + ["three"] * 8
    sentences = [f"{kind} clean {number} 1" for number, kind in enumerate(kinds)]
    rows = Pairs.of("clean", sentences, [0] * 100, sentences)
    tenses = np.array(["present"] * 60 + ["past"] * 35 + ["other"] * 5)
    study = planted.study(task(MOD), task(VERB), task(SUB), clean=CleanSet(rows, rows, tenses))
    directions = {MOD: AXES[0], VERB: AXES[1], SUB: AXES[2], "one": AXES[0]}
    directions |= {"two": AXES[:2].sum(0), "three": AXES[:3].sum(0)}
    ANALYSES["false_positives"].run(
        study, [spec({name: 3 * axis for name, axis in directions.items()})]
    )
    rate = {"metric": "false_positive_rate"}
    assert [value(study, train=name, **rate) for name in (MOD, VERB, SUB)] == [0.4, 0.2, 0.08]
    assert [value(study, train=MOD, subset=f"tense={t}", **rate) for t in ("present", "past")] == [
        0,
        1,
    ]
    assert value(study, subset="flagged", metric="flagged_by_two_or_more") == 0.5
    assert value(study, subset="flagged", metric="flagged_by_all") == 0.2
    assert figure(study, subset="tense=other", **rate) is None and "neither the past" in notes[0]


def test_a_content_word_probe_is_tried_on_both_forms_of_a_clean_sentence():
    def clean(odd):
        sentences = [f"{'odd' if n < odd else 'plain'} clean {n} 1" for n in range(100)]
        return Pairs.of("clean", sentences, [0] * 100, [str(n) for n in range(100)])

    content = "mod_noun_content_only"
    forms = CleanSet(clean(10), clean(40), np.array(["past"] * 100))
    study = planted.study(task(MOD), content_only={MOD: task(content)}, clean=forms)
    ANALYSES["false_positives"].run(
        study, [spec(dict.fromkeys((MOD, content, "odd"), 3 * AXES[0]))]
    )
    rate = {"metric": "false_positive_rate"}
    assert value(study, train=content, **rate) == 0.4
    assert value(study, train=content, subset="whole_sentences", **rate) == 0.1
    assert value(study, train=MOD, **rate) == 0.1
    assert figure(study, train=MOD, subset="whole_sentences", **rate) is None


@pytest.mark.parametrize("probe", ["logreg", "mlp"])
def test_permuted_labels_give_chance(probe):
    study = planted.study(task(MOD, 200))
    ANALYSES["permuted_labels"].run(
        study, [spec({MOD: AXES[0] / 2}, probe=probe, seed=s) for s in range(4)]
    )
    assert value(study, seed=None) == pytest.approx(0.5, abs=0.05)


@pytest.mark.slow
def test_the_permuted_labels_interval_covers_chance_in_sound_runs():
    study = planted.study(task(MOD, 40, 150))
    ANALYSES["permuted_labels"].run(
        study, [spec({MOD: AXES[0] / 2}, seed=seed) for seed in range(20)]
    )
    found = [figure(study, seed=seed) for seed in range(20)]
    assert sum(m["ci_low"] <= 0.5 <= m["ci_high"] for m in found) >= 18
    # One permutation alone lands further from 50% than its test pairs explain.
    saved = study.log.predictions().to_pandas()
    saved["correct"] = (saved.probability > 0.5) == saved.label
    by_pair = saved.groupby(["seed", "permutation", "pair_id"]).correct.mean()
    single = by_pair.groupby(["seed", "permutation"]).agg(["mean", "sem"])
    assert (abs(single["mean"] - 0.5) <= 1.96 * single["sem"]).mean() < 0.8


def test_description_length_ranks_strong_weak_and_no_signal():
    study = planted.study(task(MOD, 320), task(VERB, 320), task(SUB, 320))
    ANALYSES["description_length"].run(study, [spec({MOD: AXES[0], VERB: AXES[0] / 5})])
    strong, weak, none = (value(study, test=n, metric="bits_per_label") for n in (MOD, VERB, SUB))
    assert 20 / 640 < strong < 0.1 and 0.5 < weak < 0.85
    assert none == pytest.approx(1, abs=0.03)


def test_the_surface_baseline_finds_a_position_cue_and_nothing_else():
    nouns = ["dog", "farmer", "teacher", "horse", "child", "doctor"]

    def built(name, perturb):
        pairs = [(f"The {a} sees the {b}.", perturb(a, b)) for a in nouns for b in nouns if a != b]
        rows = Pairs.of(
            name, np.ravel(pairs).tolist(), [0, 1] * 30, np.arange(30).repeat(2).tolist()
        )
        return Pairs.from_splits(name, train=rows, validation=rows, test=rows)

    study = planted.study(
        built(VERB, lambda a, b: f"The {a} the {b} sees."),
        built(SUB, lambda a, b: f"The {b} sees the {a}."),
    )
    ANALYSES["surface_baseline"].run(study, [])
    assert (value(study, test=VERB), value(study, test=SUB)) == (1, 0.5)


def surprisal_of(rows):
    bits = [50 + 5 * planted.noise(s)[0] + 8 * int(s[-1]) for s in rows.sentences]
    return np.array([bits, [10] * len(bits)], np.float32).T


def with_language_model(study):
    def log_probs(sentences, contexts=None):
        bits, tokens = surprisal_of(SimpleNamespace(sentences=sentences)).T
        return [
            TokenScores(text, [(0, 1)] * int(n), np.full(int(n), -b * np.log(2) / n))
            for text, b, n in zip(sentences, bits, tokens, strict=True)
        ]

    study.loaded = SimpleNamespace(
        scorer=SimpleNamespace(
            name="lm",
            details={},
            score=log_probs,
            too_long=lambda texts, _: np.zeros(len(texts), bool),
        )
    )
    study.prepared["surprisal"] = surprisal.prepare(study)
    return study


def test_matching_exposes_a_probe_that_sees_only_improbability():
    study = with_language_model(planted.study(task(MOD, 300, 600)))
    improbability = replace(spec({}, encoder="improbability"), features=surprisal_of)
    surprisal.run(study, [improbability, spec({MOD: AXES[0]})])
    assert value(study, encoder="surprisal:lm") > 0.75 < value(study, encoder="improbability")
    assert value(study, encoder="surprisal:lm", subset="matched") == 0.5
    ranked = {"encoder": "surprisal:lm", "metric": "pair_accuracy"}
    assert value(study, analysis="preference", seed=None, **ranked) > value(
        study, encoder="surprisal:lm"
    )
    assert value(study, subset="gap_q1", **ranked) == 1
    assert figure(study, subset="matched", **ranked) is None
    assert value(study, encoder="improbability", subset="matched") == pytest.approx(0.5, abs=0.03)
    assert value(study, encoder="improbability", subset="lm_prefers_perturbed") < 0.5
    assert value(study, encoder="improbability", subset="gap_q4") > 0.9
    for subset in ("matched", "lm_prefers_perturbed"):
        assert value(study, encoder="planted", subset=subset) > 0.95
    sizes = [figure(study, encoder="planted", subset=name)["n"] for name in surprisal.GAP_BINS]
    assert sum(sizes) == 1200


def test_gap_bins_are_fitted_without_the_test_split():
    few, many = (with_language_model(planted.study(task(MOD, test=n))) for n in (20, 200))
    assert few.details["surprisal"] == many.details["surprisal"]
    assert len(set(few.details["surprisal"]["gap_edges_bits"][MOD])) == 4


def test_no_analysis_depends_on_where_the_halves_of_a_pair_stand():
    """Pair by pair, the rows keep their order, so that seeded samples stay the same."""

    def measured(arrange):
        tasks = [arrange(task(name, train)) for name, train in ((MOD, 120), (VERB, 80), (SUB, 80))]
        content = {MOD: arrange(task("mod_noun_content_only", 70, 60))}
        study = with_language_model(planted.study(*tasks, content_only=content))
        specs = [spec({MOD: AXES[0] / 4, VERB: AXES[0] / 4, SUB: AXES[1]})]
        for analysis in map(
            ANALYSES.get, ("transfer", "joint_transfer", "content_only", "permuted_labels")
        ):
            analysis.run(study, specs)
        ANALYSES["description_length"].run(study, specs)
        surprisal.run(study, specs)
        # `matched` draws single sentences by their position.
        return [m["value"] for m in study.log.measurements() if m["subset"] != "matched"]

    apart = measured(lambda pairs: pairs[np.argsort(-pairs.labels, kind="stable")])
    assert apart == pytest.approx(measured(lambda pairs: pairs), abs=2e-3)


def test_the_transfer_rate_needs_a_target_that_its_own_probe_detects():
    study = planted.study(task(MOD), task(VERB), task(SUB))
    ANALYSES["transfer"].run(
        study, [spec({MOD: AXES[0], VERB: AXES[0]}, seed=seed) for seed in (0, 1)]
    )
    rate = {"metric": "transfer_rate", "seed": None}
    assert value(study, train=MOD, test=VERB, **rate) == pytest.approx(1, abs=0.03)
    assert value(study, train=SUB, test=VERB, **rate) < 0.9
    assert figure(study, train=MOD, test=SUB, **rate) is None


def test_the_paired_test_tells_a_better_encoder_from_an_equal_one():
    def encoder(name, strength, seed):
        """Each encoder has noise of its own, so equal ones err on different sentences."""

        def features(rows):
            own = [planted.noise(name, sentence) for sentence in rows.sentences]
            return (own + strength * rows.labels[:, None] * AXES[0]).astype(np.float32)

        return replace(spec({}, encoder=name, seed=seed), features=features)

    study = planted.study(task(MOD))
    strengths = {"strong": 1, "weak": 0.15, "same": 0.15}
    ANALYSES["detection"].run(
        study, [encoder(n, k, seed) for n, k in strengths.items() for seed in (0, 1)]
    )
    predictions = study.log.predictions()
    compare_encoders({name: matching(predictions, encoder=name) for name in strengths}, study.log)
    better, equal = (
        {"encoder": e, "versus": v, "seed": None} for e, v in (("strong", "weak"), ("weak", "same"))
    )
    gap = value(study, encoder="strong", seed=None) - value(study, encoder="weak", seed=None)
    assert value(study, metric="accuracy_change", **better) == pytest.approx(gap)
    assert value(study, metric="p_value", **better) < 0.001
    change = figure(study, metric="accuracy_change", **equal)
    assert change["value"] != 0 and change["ci_low"] < 0 < change["ci_high"]
    assert 0.05 < value(study, metric="p_value", **equal) < 1
