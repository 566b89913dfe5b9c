"""The whole default study beside a straightforward script, each as a new process."""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import CLI, arguments, describe_machine, empty_cache, timed_process


def main():
    options = arguments(__doc__, data=None, model="FacebookAI/roberta-base", dtype="float32")
    describe_machine()
    with tempfile.TemporaryDirectory() as scratch:
        out, cache = Path(scratch) / "results", empty_cache(scratch)
        command = [*CLI, "probe", "--encoder", options.model, "--data", options.data, "--out", out]
        command += ["--dtype", options.dtype]  # The plain script runs in float32.
        seconds, memory, _ = timed_process(*command, SYNTACTIC_ANOMALIES_CACHE=cache)
        print(f"ours: {seconds:.0f} s, {memory:.1f} GB", flush=True)
        shutil.rmtree(out)  # Or its results would be reused, and no probe be fitted.
        repeat, _, printed = timed_process(*command, SYNTACTIC_ANOMALIES_CACHE=cache)
        print(f"again: {repeat:.0f} s, encoded {'more' if 'Encoding' in printed else 'nothing'}")
        rows = list(map(json.loads, (out / "results.jsonl").read_text().splitlines()))

    script = Path(__file__).with_name("plain_study.py")
    rival, _, printed = timed_process(sys.executable, script, options.data, options.model)
    figures = json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
    print(f"plain script: {rival:.0f} s, of which encoding {figures['encoding seconds']:.0f} s")
    print(f"ratio: {rival / seconds:.2f}x, and {rival / repeat:.1f}x on a repeat")
    for row in (r for r in rows if (r["analysis"], r["metric"]) == ("detection", "accuracy")):
        print(
            f"{row['test']}: {row['value']:.1%} against {figures['detection ' + row['test']]:.1%}"
        )


if __name__ == "__main__":
    main()
