"""How many pairs a narrow body flips against float32, with a float32 head and with a narrow one.

`--data` is a folder of pairs, of which each task gives as many. `--models` are parted by commas.
"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from measuring import arguments, describe_machine, timed

import syntactic_anomalies as sa
from syntactic_anomalies.models.loading import forward_checks, loader
from syntactic_anomalies.pairs.loading import load_test_sets

MODELS = "openai-community/gpt2,EleutherAI/pythia-70m,HuggingFaceTB/SmolLM2-135M"


def sample(folder, pairs):
    """The normal sentences, and then the perturbed ones in the same order."""
    ((_, tests),) = load_test_sets([folder], [], [])
    tests = [test.sample(2 * max(1, pairs // len(tests)), 0) for test in tests]
    return [test.sentences[row] for half in (0, 1) for test in tests for row in test.halves[half]]


def margins(sentences, model, dtype, wide_head=True):
    """By pair, how many nats likelier its normal half is."""
    with ExitStack() as patches:
        if not wide_head:
            patches.enter_context(patch.object(loader, "widen_head", lambda *_: False))
            # Rounded logits can fail the fast kernels' check, and a CPU is very slow without them.
            patches.enter_context(
                patch.object(forward_checks, "is_within_rounding", lambda *_: True)
            )
        normal, perturbed = np.split(sa.log_probs(sentences, model, dtype=dtype, cache=False), 2)
    return normal - perturbed


def main():
    options = arguments(__doc__, data=None, models=MODELS, dtypes="bfloat16,float16", pairs=450)
    describe_machine()
    sentences = sample(options.data, options.pairs)
    for model in options.models.split(","):
        seconds, full = timed(margins, sentences, model, "float32")
        print(f"{model}: {len(full):,} pairs, {np.mean(full > 0):.1%} in float32, {seconds:.0f} s")
        for dtype in options.dtypes.split(","):
            for wide_head in (True, False):
                seconds, found = timed(margins, sentences, model, dtype, wide_head)
                print(
                    f"  {dtype} body, {'float32' if wide_head else dtype} head: "
                    f"{np.sum((found > 0) != (full > 0))} flipped, {np.mean(found > 0):.1%}, "
                    f"margins move by {np.abs(found - full).mean():.3f} nats, {seconds:.0f} s",
                    flush=True,
                )


if __name__ == "__main__":
    main()
