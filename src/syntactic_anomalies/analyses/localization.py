"""At which word is the anomaly? Probes on word vectors, for each task and for all together."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.calibration import CleanHalves
from syntactic_anomalies.analyses.edited_class import flag_edited_class
from syntactic_anomalies.analyses.mixing import joint_name
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.analyses.word_figures import (
    add_f1_change,
    add_ratio,
    add_word_predictions,
    flagging_metrics,
    measure_together,
    measure_words,
)
from syntactic_anomalies.analyses.word_probes import (
    WordProbe,
    fit_word_probes,
    with_thresholds,
    word_logits,
)
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.word_labels import Words
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import (
    CHANCE,
    EDITED_CLASS,
    GENERAL_WORDS,
    LAYER_0,
    LOCALIZATION,
    Key,
)
from syntactic_anomalies.results.samples import RATE
from syntactic_anomalies.scoring.localization import Ratio


def prepare(study: Study) -> dict[str, tuple[Pairs, Ratio]]:
    """Measure the baselines. Returns each task's test rows, and the edited class's F1 on them."""
    found, study.details["edited_classes"] = {}, {}
    for task in study.data.located_tasks:
        words = Words.of(task.test)
        flagged, classes = flag_edited_class(task.train, words, study.data.language)
        study.details["edited_classes"][task.name] = classes
        key = Key(analysis=LOCALIZATION, probe=EDITED_CLASS, train=task.name, test=task.name)
        found[task.name] = task.test, measure_words(study.log, key, flagged - 0.5, words)
    for pairs in study.data.located:
        words = Words.of(pairs.test[pairs.test.labels == 1])
        shares = [labels.mean() for labels in words.by_sentence(words.labels)]
        key = Key(analysis=LOCALIZATION, probe=CHANCE, test=pairs.name, metric="hit_rate")
        study.log.add_mean(key, shares, words.pairs.groups, bounds=RATE)
    return found


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    states, data = study.model.token_states, study.data
    assert states is not None
    probes, best = _fit_and_choose(study, specs)
    general = [each for each in probes if each.key.analysis == GENERAL_WORDS]
    own = [each for each in probes if each.key.analysis == LOCALIZATION]
    chosen = {each.key.train: each.key.layer for each in own if each.key in best}
    study.about[LOCALIZATION] = {"layers": chosen, "causal": states.is_causal()}
    study.about[GENERAL_WORDS] = {"layer": general[0].key.layer}
    for each in own:
        study.save(each.key, each.probe)

    tests: list[tuple[Pairs, str | None]] = [(task.test, task.name) for task in data.located_tasks]
    tests += [(pairs, None) for pairs in data.located_test_sets]
    if clean := CleanHalves.of(study):
        tests.append((clean.sentences, None))
    found = []
    for pairs, own_task in tests:
        # Every layer is tested on its own task. Elsewhere, only the chosen one and layer 0 are.
        tested = [
            each
            for each in own
            if each.key.train == own_task or each.key.layer in (0, chosen[each.key.train])
        ]
        words = Words.of(pairs)
        logits = word_logits(study, [*tested, *general], words)
        keyed = {each.key: row for each, row in zip(tested, logits, strict=False)}
        _test(study, keyed, best, words, own_task)
        found.append((words, logits[len(tested) :].copy()))
    for index, each in enumerate(general):
        _test_general(study, each, [(words, logits[index]) for words, logits in found], clean)
    if study.about[LOCALIZATION]["causal"]:
        remark(
            f"{specs[0].encoder} is causal, so a word's vector cannot show what follows it. Its "
            "word probes are scored on the same words as any other's, which lowers their recall on "
            "moved words. The hit rate with the next word also counts the word after an edit."
        )


def _fit_and_choose(study: Study, specs: Sequence[ProbeSpec]) -> tuple[list[WordProbe], set[Key]]:
    """Each task's probes and the general ones, and the keys of those at a chosen layer.

    The general probes are kept only at that layer. One pass over validation serves them all.
    """
    tasks, wanted = study.data.located_tasks, sorted({spec.layer or 0 for spec in specs})
    fitted, general = fit_word_probes(study, wanted)
    probes, best, general_logits = [], [], []
    for task, own in zip(tasks, fitted, strict=True):
        validation = Words.of(task.validation)
        logits = word_logits(study, [*own, *general], validation)
        general_logits.append(logits[len(own) :].copy())
        own, layer = _validated(study.log, own, logits[: len(own)], validation, wanted)
        probes += own
        best += [each for each in own if each.key.layer == layer]
    validation = Words.of(Pairs.joined(joint_name(tasks), [task.validation for task in tasks]))
    general, layer = _validated(study.log, general, np.hstack(general_logits), validation, wanted)
    probes += [each for each in general if each.key.layer == layer]
    return probes, {each.key for each in best}


def _validated(
    log: ResultLog,
    probes: Sequence[WordProbe],
    logits: np.ndarray,
    validation: Words,
    wanted: Sequence[int],
) -> tuple[list[WordProbe], int]:
    """The probes with their thresholds, and of the `wanted` layers the one with the best F1."""
    shifted, logits = with_thresholds(probes, logits, validation)
    scores: dict[int | None, list[float]] = {}
    for each, row in zip(shifted, logits, strict=True):
        f1 = flagging_metrics(row, validation)["f1"]
        key = replace(each.key, test=each.key.train, metric="validation_f1")
        add_ratio(log, key, f1, validation)
        scores.setdefault(key.layer, []).append(f1.value or 0)
    # Of layers that tie, the deepest is taken.
    return shifted, max(wanted, key=lambda layer: (fmean(scores[layer]), layer))


def _test(
    study: Study, logits: dict[Key, np.ndarray], best: set[Key], words: Words, own_task: str | None
) -> None:
    log, test = study.log, words.pairs.name
    if unread := np.isinf(next(iter(logits.values()))).sum():
        remark(
            f"{study.model.name} does not read {unread:,} of the {len(words.rows):,} words "
            f"of {test}, which have no token, or lie past its token limit. None of them is flagged."
        )
    f1 = {
        key: measure_words(log, replace(key, test=test), row, words) for key, row in logits.items()
    }
    for key in filter(best.__contains__, logits):
        add_word_predictions(log, replace(key, test=test), logits[key], words)
        if key.train == own_task:
            every_row, baseline = study.prepared[LOCALIZATION][own_task]
            rows = every_row.rows_with_texts_of(words.pairs)  # Less any that are too long.
            rivals = {EDITED_CLASS: Ratio(baseline.numerator[rows], baseline.denominator[rows])}
            if key.layer and (embeddings := replace(key, layer=0)) in f1:
                rivals[LAYER_0] = f1[embeddings]
            for versus, rival in rivals.items():
                add_f1_change(log, replace(key, test=test, versus=versus), f1[key], rival, words)
    if not words.labels.any():
        measure_together(log, {key: row for key, row in logits.items() if key in best}, words)


def _test_general(
    study: Study,
    general: WordProbe,
    tests: Sequence[tuple[Words, np.ndarray]],
    clean: CleanHalves | None,
) -> None:
    """Test and save it. Each test has its words' logits, and the `clean` sentences come last."""
    probe, paired = general.probe, tests[:-1] if clean else tests
    for words, logits in paired:
        measure_words(study.log, replace(general.key, test=words.pairs.name), logits, words)
    if clean:
        *highest, (_, of_clean) = [(words.pairs, words.highest(logits)) for words, logits in tests]
        clean.measure(study.log, general.key, of_clean, highest)
        probe = probe.with_clean_logits(of_clean[clean.sets_threshold])
    study.save(general.key, probe)


ANALYSIS = Analysis(
    run,
    needs=Need.TOKEN_STATES,
    optional=Need.CLEAN | Need.TEST_SETS,
    group="locate",
    prepare=prepare,
)
