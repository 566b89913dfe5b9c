"""Do probes see anomaly, or only improbability? Accuracy where a language model is no guide."""

import math
from collections.abc import Sequence

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.data import shortage_of
from syntactic_anomalies.analyses.preference import PREFERENCE_CLAIM, record_preference
from syntactic_anomalies.analyses.study import FittedProbe, ProbeSpec, Study, chance
from syntactic_anomalies.analyses.token_limit import read_whole, remark_on_left_out
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.measurements import MATCHED, SURPRISAL_PREFIX, Key

GAP_BINS = ("lm_prefers_perturbed", "gap_q1", "gap_q2", "gap_q3", "gap_q4")

# Enough for three features and ten strata, and the language model is slow.
_TRAINING_ROWS = 1000
_STRATA = 10


def prepare(study: Study) -> dict[str, tuple[Pairs, dict[str, np.ndarray]]]:
    """Fit and test the surprisal classifier. Returns each task's test rows, and their subsets."""
    model = study.model.scorer
    tasks = [task.sample_train(_TRAINING_ROWS, 0) for task in study.data.tasks]
    for number, task in enumerate(tasks):
        tasks[number] = kept = read_whole(task, model)
        remark_on_left_out(model.name, task, kept)
        if len(kept) < len(task) and (shortage := shortage_of(kept)):
            raise InputError(f"--surprisal needs a model that reads longer sentences. {shortage}")
    sentences = sorted({sentence for task in tasks for sentence in task.sentences})
    by_sentence = dict(zip(sentences, model.score(sentences), strict=True))

    def features(pairs: Pairs) -> np.ndarray:
        scores = (by_sentence[text] for text in pairs.sentences)
        nats, tokens = np.array([(each.nats, len(each.spans)) for each in scores], np.float32).T
        bits = -nats / math.log(2)
        return np.column_stack([bits, tokens, bits / tokens])

    def gaps(pairs: Pairs) -> np.ndarray:
        """By pair, how many more bits its perturbed half takes."""
        bits, (normal, perturbed) = features(pairs)[:, 0], pairs.halves
        return bits[perturbed] - bits[normal]

    spec = ProbeSpec(SURPRISAL_PREFIX + model.name, None, None, "logreg", 0, features)
    subsets, edges = {}, {}
    for fitted in study.fit("surprisal", [(spec, task) for task in tasks], "loss"):
        task, test = fitted.source, fitted.source.test
        seen = [task.train, task.validation]
        edges[task.name] = gap_edges(np.concatenate([gaps(pairs) for pairs in seen])).tolist()
        bins = np.searchsorted(edges[task.name], gaps(test))[test.pair_numbers]
        masks = {name: bins == index for index, name in enumerate(GAP_BINS)}
        subsets[task.name] = test, masks
        seen_scores = np.concatenate([fitted.probabilities(pairs) for pairs in seen])
        masks[MATCHED] = matched_rows(seen_scores, fitted.probabilities(test), test.labels)
        key = fitted.key("surprisal", task.name)
        study.test(key, fitted, test)
        _measure_subsets(study, fitted, masks, tested=False)
    # The classifier sees one sentence at a time. The model itself ranks pairs far better.
    own = Key(analysis="preference", encoder=spec.encoder)
    record_preference(study.log, own, model, [task.test for task in tasks])
    study.details["surprisal"] = model.details | {"model": model.name, "gap_edges_bits": edges}
    return subsets


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    for fitted in study.detectors(specs):
        scored, subsets = study.prepared["surprisal"][fitted.source.name]
        # The encoder and the language model may each have left out sentences that are too long.
        rows = scored.rows_with_texts_of(fitted.source.test)
        masks = {"all": rows >= 0} | {n: mask[rows] & (rows >= 0) for n, mask in subsets.items()}
        _measure_subsets(study, fitted, masks, tested=True)


def _measure_subsets(
    study: Study, fitted: FittedProbe, masks: dict[str, np.ndarray], *, tested: bool
) -> None:
    test = fitted.source.test
    correct, logits = fitted.correct(test), fitted.scores(test).logits
    for name, mask in masks.items():
        key, rows = fitted.key("surprisal", test.name, subset=name), test[mask]
        null = chance(rows) if tested else None
        # Matching breaks up pairs.
        if study.log.add_mean(key, correct[mask], rows.groups, null=null) and name != MATCHED:
            study.measure_pairs(key, [logits[mask]], rows)


def gap_edges(gaps: np.ndarray) -> np.ndarray:
    """Upper ends of all bins but the last: zero, then the quartiles of the positive gaps."""
    positive = gaps[gaps > 0]
    quartiles = np.quantile(positive, (0.25, 0.5, 0.75)) if len(positive) else np.zeros(3)
    return np.concatenate([[0.0], quartiles])


def matched_rows(seen_scores: np.ndarray, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """As many normal as perturbed rows from each stratum of the classifier's score.

    One edge is the classifier's own threshold, so it gets exactly half of them right.
    """
    edges = np.quantile(seen_scores, np.linspace(0, 1, _STRATA + 1)[1:-1])
    strata = np.searchsorted(np.sort([*edges, 0.5]), scores)
    rng = np.random.default_rng(0)
    kept = np.zeros(len(labels), bool)
    for stratum in np.unique(strata):
        sides = [np.flatnonzero((strata == stratum) & (labels == label)) for label in (0, 1)]
        for side in sides:
            kept[rng.choice(side, min(map(len, sides)), replace=False)] = True
    return kept


ANALYSIS = Analysis(
    run,
    needs=Need.VECTORS | Need.LOG_PROBS | Need.BOTH_HALVES,
    group="surprisal",
    prepare=prepare,
    claims=[
        Claim(
            analysis="surprisal", metric="accuracy", against="half", subset=MATCHED, only="encoders"
        ),
        PREFERENCE_CLAIM,
    ],
)
