"""Detection: each task's own probe, and on content words alone."""

from collections.abc import Sequence
from dataclasses import replace

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.manifest import Claim


def _detection(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """Detection: each task's own probe, trained on all of its training data."""
    probes = study.detectors(specs)
    study.test_own_tasks("detection", probes)
    for fitted in probes:
        study.save(fitted.key("detection", fitted.source.name), fitted.probe)
    if len({(spec.layer, spec.pooling) for spec in specs}) > 1:
        for fitted in probes:
            study.validate(fitted.key("detection", fitted.source.name), fitted)


DETECTION = Analysis(
    _detection,
    needs=Need.EVERY_LAYER,
    group="default",
    claims=[Claim(analysis="detection", metric="accuracy", against="majority")],
)


def _content_only(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """Content words only, against full sentences, trained and tested on the same pairs."""
    content_only = study.data.content_only
    forms = [
        (_same_pairs(task, content_only[task.name]), content_only[task.name])
        for task in study.data.tasks
        if task.name in content_only
    ]
    on_full = study.fit("full sentences", [(spec, full) for spec in specs for full, _ in forms])
    on_content = study.fit("content words", [(spec, words) for spec in specs for _, words in forms])
    for full_probe, content_probe in zip(on_full, on_content, strict=True):
        full, content = full_probe.source, content_probe.source
        key = content_probe.key("content_only", content.name)
        after = study.test(key, content_probe, content.test)
        full_key = full_probe.key("content_only", full.name, subset="same_pairs")
        before = study.test(full_key, full_probe, full.test)
        key = replace(key, versus=full.name, metric="accuracy_change")
        study.log.add_change(key, after.astype(int) - before, content.test.groups)


def _same_pairs(full: Pairs, content: Pairs) -> Pairs:
    """Row for row. Loading has made sure that each content-word row has its full sentence."""
    splits = {name: full.split(name) for name in SPLITS}
    splits = {name: rows[rows.rows_matching(content.split(name))] for name, rows in splits.items()}
    return Pairs.from_splits(full.name, **splits)


CONTENT_ONLY = Analysis(_content_only, needs=Need.VECTORS | Need.CONTENT_WORDS, group="default")
