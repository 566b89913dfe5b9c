"""`build` on two processes and on ten times the text, the rules' cost, and `--help`."""

import json
import random
import statistics
import tempfile
from pathlib import Path

from measuring import CLI, arguments, timed, timed_process

from syntactic_anomalies.anomalies import PAPER_ANOMALIES, check_text
from syntactic_anomalies.anomalies.own_rules import resolve_anomalies
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.corpus import read_tables
from syntactic_anomalies.pairs.building.outcomes import CHUNK, Rules


def build(records, folder, processes):
    corpus = folder / "corpus.jsonl"
    corpus.write_text("".join(json.dumps({"text": text}) + "\n" for text in records))
    command = ["build", corpus, "--num-proc", processes, "--out", folder / "out"]
    seconds, memory, _ = timed_process(*CLI, *command)
    print(f"{len(records):,} records, --num-proc {processes}: {seconds:.1f} s, {memory:.2f} GB")
    return seconds, json.loads((folder / "out/build.json").read_text())


def cost_of_rules(records):
    """Chunk by chunk in turn, so that a drifting clock speed hits both alike."""
    parser, rules = load_parser(), Rules(resolve_anomalies(PAPER_ANOMALIES))
    texts = [text for text in records if check_text(text) is None]
    rules.apply(texts[:CHUNK])
    parsing = both = 0
    for start in range(CHUNK, len(texts), CHUNK):
        chunk = texts[start : start + CHUNK]
        # First, so that it is the one to pay for words that the parser has not seen.
        both += timed(rules.apply, chunk)[0]
        parsing += timed(lambda part: list(parser.pipe(part, batch_size=128)), chunk)[0]
    return both / parsing - 1


def main():
    options = arguments(__doc__, corpus=None, column="premise", records=20_000)
    tables = read_tables(options.corpus)
    records = sorted({text for t in tables for text in t.texts(t.require(options.column))})
    records = random.Random(0).sample(records, min(options.records, len(records)))
    with tempfile.TemporaryDirectory() as scratch:
        tenth, _ = build(records[: len(records) // 10], Path(scratch), 1)
        one, first = build(records, Path(scratch), 1)
        two, second = build(records, Path(scratch), 2)
    same = "the same" if first["fingerprint"] == second["fingerprint"] else "DIFFERENT"
    print(f"two processes: {one / two:.2f}x, with {same} rows")
    print(f"ten times the text: {one / tenth:.1f}x the time")
    rows = {
        name: sum(s["rows"] for s in splits.values()) for name, splits in first["configs"].items()
    }
    print(f"rows from {first['sentences']:,} sentences: {rows}")
    print(f"rules on top of parsing: {cost_of_rules(records[:6000]):.0%}")
    print(f"--help: {statistics.median(timed_process(*CLI, '--help')[0] for _ in range(9)):.2f} s")


if __name__ == "__main__":
    main()
