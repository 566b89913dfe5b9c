"""How far bfloat16 moves detection accuracy from float32, on the same test pairs."""

import torch
from measuring import arguments, describe_machine, features_of, study_data

from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.scoring.estimators import mean
from syntactic_anomalies.scoring.intervals import bounded_interval, change_interval


def correct_rows(data, model, dtype):
    features = features_of(model, data.tasks, dtype=dtype)
    study = Study(data, ProcessGroup.alone(), dtype=getattr(torch, dtype))
    return {
        (kind, fitted.source.name): fitted.correct(fitted.source.test).astype(int)
        for kind in ("logreg", "mlp")
        for fitted in study.detectors([ProbeSpec(None, None, None, kind, 0, features)])
    }


def main():
    options = arguments(__doc__, data=None, model="FacebookAI/roberta-base")
    describe_machine()
    data = study_data(options.data)
    full, half = (correct_rows(data, options.model, dtype) for dtype in ("float32", "bfloat16"))
    groups = {task.name: task.test.ids for task in data.tasks}
    for (kind, task), right in full.items():
        value, low, high = bounded_interval(mean(right, groups[task]))
        change = change_interval(mean(half[kind, task] - right, groups[task]))
        print(
            f"{kind:7}{task:12} float32 {value:.1%} [{low:.1%}, {high:.1%}], "
            f"bfloat16 {change.value:+.1%} [{change.low:+.1%}, {change.high:+.1%}]"
        )


if __name__ == "__main__":
    main()
