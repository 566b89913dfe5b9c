"""The whole default study beside a straightforward script, each as a new process.

`--beside` names another version's src folder.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import CLI, arguments, describe_machine, empty_cache, sources, timed_process


def run_twice(source, options):
    """The seconds with an empty cache and with a full one, and the results."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "results"
        places = {"SYNTACTIC_ANOMALIES_CACHE": empty_cache(scratch), "PYTHONPATH": source}
        command = [*CLI, "probe", "--encoder", options.model, "--data", options.data, "--out", out]
        command += ["--dtype", options.dtype]  # The plain script runs in float32.
        seconds, memory, _ = timed_process(*command, **places)
        shutil.rmtree(out)  # Or its results would be reused, and no probe be fitted.
        repeat, _, printed = timed_process(*command, **places)
        assert "Encoding" not in printed
        rows = list(map(json.loads, (out / "results.jsonl").read_text().splitlines()))
    return seconds, repeat, memory, rows


def main():
    options = arguments(
        __doc__, data=None, model="FacebookAI/roberta-base", dtype="float32", beside=""
    )
    describe_machine()
    script = Path(__file__).with_name("plain_study.py")
    rival, _, printed = timed_process(sys.executable, script, options.data, options.model)
    figures = json.loads(next(line for line in printed.splitlines() if line.startswith("{")))
    print(f"plain script: {rival:.0f} s, of which encoding {figures['encoding seconds']:.0f} s")
    for version, source in sources(options.beside).items():
        seconds, repeat, memory, rows = run_twice(source, options)
        print(
            f"{version}: {seconds:.0f} s, {rival / seconds:.2f}x, in {memory:.1f} GB. With its "
            f"vectors cached, {repeat:.0f} s, {rival / repeat:.1f}x.",
            flush=True,
        )
        for row in (r for r in rows if (r["analysis"], r["metric"]) == ("detection", "accuracy")):
            plain = figures[f"detection {row['test']}"]
            print(f"  {row['test']}: {row['value']:.1%} against {plain:.1%}")


if __name__ == "__main__":
    main()
