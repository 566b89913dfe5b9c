"""Three small language models on BLiMP, Zorro and TurBLiMP, by phenomenon."""

import syntactic_anomalies as sa
from syntactic_anomalies.results.benchmarks.table import phenomenon_lines
from syntactic_anomalies.results.storage import read_results

MODELS = {
    "gpt2": "openai-community/gpt2",
    "pythia-70m": "EleutherAI/pythia-70m",
    "SmolLM2-135M": "HuggingFaceTB/SmolLM2-135M",
}


def measure(inputs, out):
    """A row for each cell of the report's table."""
    options = inputs.options
    if not (options.zorro and options.turblimp):
        return []
    data = [
        inputs.built("blimp", sa.import_pairs, file=options.blimp),
        inputs.built("zorro", sa.import_pairs, file=options.zorro, order="bad-first"),
        inputs.built("turblimp", sa.import_pairs, file=options.turblimp, language="tr"),
    ]
    lines = phenomenon_lines([read_results(sa.prefer(MODELS, data=data, out=out))])
    return [
        figure
        | {
            "phenomenon": part.title,
            "tasks": len(part.tasks),
            "tasks_in_full": part.tasks_in_full,
            "people": part.agreement,
            "is_best": model == best,
        }
        for part, figures, best, _ in lines
        for model, figure in figures.items()
    ]
