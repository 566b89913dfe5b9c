"""The commands that make and keep data: setup, perturb, the builds, publish and cache."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER
from syntactic_anomalies.cli import options
from syntactic_anomalies.cli.console import say, show_table
from syntactic_anomalies.cli.options import with_reading
from syntactic_anomalies.core.errors import DEMO_NOTICE
from syntactic_anomalies.runs.options import LABEL_ORDER, NORMAL_LABEL, STRESS_CONFIG

Anomalies = Annotated[
    list[str] | None,
    Option(
        help="The edit to make: mod_noun, verb_ob, subn_obn, agree_shift, agree_past, "
        "agree_subject, bshift, coord_inv, random_edit, or your own as python:FILE.py:FUNCTION. "
        "Repeatable. Default: the first four, or those that --language offers."
    ),
]
MaxEdits = Annotated[
    int | None, Option(help="Edit at most this many sites in a sentence. Default: all.")
]
CheckParser = Annotated[
    str | None,
    Option(help="Keep an edit only if this parser gives it too, such as en_core_web_trf."),
]
Language = Annotated[
    str | None,
    Option(
        help="Use the rules for Universal Dependencies, in the language of this code, such as "
        "de or hi. They read a CoNLL-U file's trees, and need --parser for raw text."
    ),
]
Unimorph = Annotated[
    list[str] | None,
    Option(help="A UniMorph table, for word forms that the corpus lacks. Repeatable."),
]


def setup(
    parser: options.Parser = DEFAULT_PARSER,
    check_parser: Annotated[
        str | None, Option(help="Also get this second parser, such as en_core_web_trf.")
    ] = None,
    wordnet: Annotated[bool, Option(help="Also get WordNet, for the stress tests.")] = True,
) -> None:
    """Download the parser and other resources, once."""
    for name, location in sa.setup(**locals()).items():
        say(f"{name}: {location}")


def perturb(
    sentences: Annotated[list[str], Argument(help="One or more, each in quotes.")],
    anomaly: Anomalies = None,
    max_edits: MaxEdits = None,
    parser: options.Parser = DEFAULT_PARSER,
    check_parser: CheckParser = None,
    language: Language = None,
    unimorph: Unimorph = None,
    seed: options.Seed = 0,
    lower_case: Annotated[
        bool, Option("--lower-case", help="The text is lower-cased, so expect no capitals.")
    ] = False,
) -> None:
    """Show each anomaly's edit of a sentence, or why there is none."""
    from syntactic_anomalies.anomalies import Skip
    from syntactic_anomalies.pairs.building.corpus_checks import lower_case_advice
    from syntactic_anomalies.pairs.building.language_options import rules_for
    from syntactic_anomalies.pairs.building.perturbing import explain

    rules = rules_for(anomaly, language, parser, max_edits, seed, lower_case, check_parser)
    for sentence, edits in zip(sentences, explain(sentences, rules, unimorph), strict=True):
        say(sentence)
        for name, edit in edits.items():
            outcome = f"(skipped: {edit.reason})" if isinstance(edit, Skip) else edit.perturbed
            say(f"  {name:<12} {outcome}")
    if advice := lower_case_advice(sentences, lower_case, rules.grammar):
        say(advice, err=True)


@options.reads_files()
def build(
    corpus: Annotated[
        list[str] | None,
        Argument(help="Files, folders or Hub datasets (OWNER/NAME[:CONFIG]). Default: demo data."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(help="A table's text column. Repeatable; the first decides a record's split."),
    ] = None,
    normal: Annotated[
        str | None, Option(metavar="COLUMN=VALUE", help=f"In a table with labels, {NORMAL_LABEL}")
    ] = None,
    split: options.Split = None,
    anomaly: Anomalies = None,
    max_pairs: Annotated[
        int | None, Option(help="A seeded sample of this many pairs per anomaly, over all splits.")
    ] = None,
    max_records: Annotated[
        int | None, Option(help="Stop reading the corpus after this many records.")
    ] = None,
    max_edits: MaxEdits = None,
    split_sizes: Annotated[
        str, Option(help="The percentages of the records in train, validation and test.")
    ] = "80,10,10",
    parser: options.Parser = DEFAULT_PARSER,
    check_parser: CheckParser = None,
    language: Language = None,
    unimorph: Unimorph = None,
    seed: options.Seed = 0,
    num_proc: Annotated[int, Option(help="How many processes parse. It changes no row.")] = 1,
    out: options.Out = Path("syntactic_anomalies"),
    **reading: Any,
) -> None:
    """Turn a corpus into the anomaly datasets."""
    folder = sa.build(**with_reading(locals()))
    from syntactic_anomalies.pairs.layout import ANOMALY_DATASET, SPLITS

    manifest = ANOMALY_DATASET.read_manifest(folder)
    sizes = {config: _rows_by_split(manifest, config) for config in manifest["skipped"]}
    rows = [[config, *(f"{size:,}" for size in row)] for config, row in sizes.items()]
    title = f"Rows, from {manifest['examined']:,} of {manifest['sentences']:,} distinct sentences"
    if manifest["sampled_share"] < 1:
        title += f" in a sample of {100 * manifest['sampled_share']:.3g}% of the text"
    show_table(title, ["config", *SPLITS], rows)
    if manifest["stopped_early"]:
        say(f"\nReading stopped after the first {max_records:,} records.")
    if empty := [config for config, row in sizes.items() if not any(row)]:
        say(f"\nLeft out for want of rows: {', '.join(empty)}.")
    say(f"\nWrote {folder}. Its README.md says why sentences were skipped.")
    if manifest["demo_data"]:
        say(DEMO_NOTICE)


@options.reads_files(without=["paragraphs", "lower_case"])
def import_pairs(
    file: Annotated[
        list[str], Argument(help="Tables of pairs: files, folders or OWNER/NAME[:CONFIG].")
    ],
    good: Annotated[str | None, Option(help="The column of the normal sentences.")] = None,
    bad: Annotated[str | None, Option(help="The column of the perturbed sentences.")] = None,
    task: Annotated[
        str | None, Option(help="The column that names each pair's task. Default: a task a file.")
    ] = None,
    order: Annotated[
        str | None,
        Option(help="good-first or bad-first, for halves on alternating lines. Zorro: bad-first."),
    ] = None,
    parallel: Annotated[
        bool,
        Option(
            "--parallel",
            help="Read two files line by line: FIRST the grammatical sentences, then the others.",
        ),
    ] = False,
    context: Annotated[
        str | None,
        Option(help="The column that is read before both halves and not scored, or none."),
    ] = None,
    good_context: Annotated[
        str | None, Option(help="The column of the normal half's own context.")
    ] = None,
    bad_context: Annotated[
        str | None, Option(help="The column of the perturbed half's own context.")
    ] = None,
    language: Annotated[str | None, Option(help="The text's language code, for the card.")] = None,
    strip_marks: Annotated[
        bool,
        Option("--strip-marks", help="Remove a start or ending that only one half has, such as *."),
    ] = False,
    verbatim: Annotated[
        bool,
        Option("--verbatim", help="Keep such marks, spaces, accents and unlike halves as typed."),
    ] = False,
    out: options.Out = Path("imported_pairs"),
    **reading: Any,
) -> None:
    """Turn a benchmark such as BLiMP, Zorro or EWoK, or any table of pairs, into a dataset."""
    folder = sa.import_pairs(**with_reading(locals()))
    from syntactic_anomalies.pairs.layout import ANOMALY_DATASET, SPLITS

    manifest = ANOMALY_DATASET.read_manifest(folder)
    rows = []
    for config in manifest["configs"]:
        sizes = [size // 2 for size in _rows_by_split(manifest, config)]
        rows.append([config, *(f"{size:,}" for size in (sum(sizes), *sizes))])
    show_table("Pairs", ["config", "all", *SPLITS], rows)
    kept, left_out = manifest["imported"]["pairs"], sum(manifest["filtered"].values())
    say(f"\nWrote {kept:,} pairs to {folder}, and left out {left_out:,} rows.")


def _rows_by_split(manifest: dict[str, Any], config: str) -> list[int]:
    from syntactic_anomalies.pairs.layout import SPLITS

    return [manifest["configs"].get(config, {}).get(split, {}).get("rows", 0) for split in SPLITS]


def publish(
    folder: Annotated[
        str, Argument(help="A dataset or results folder, or a metric's folder or name.")
    ],
    repo_id: Annotated[str, Argument(help="OWNER/NAME on the Hub.")],
    public: Annotated[bool, Option("--public", help="Let everyone see the repository.")] = False,
    private: Annotated[
        bool, Option("--private", help="Only you see it, as without --public.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the files, and upload none.")] = False,
) -> None:
    """Upload a dataset, a run's probes or a metric to the Hub."""
    done = sa.publish(**locals())
    for path in done["files"]:
        say(f"  {path}")
    for path in done["removed"]:
        say(f"  {path} (stale, removed)")
    kind = f"{'private' if done['private'] else 'public'} {done['repo_type']}"
    if dry_run:
        say(f"These would go to the {kind} {repo_id}. Nothing was uploaded.")
    else:
        say(f"Published {done['url']}, a {kind}.")


def cache(
    clear: Annotated[bool, Option("--clear", help="Delete the cached vectors.")] = False,
) -> None:
    """Show the cached vectors, or clear them."""
    from syntactic_anomalies.core.paths import cache_folder

    entries = sa.cache(clear=clear)
    if entries:
        rows = [[e["encoder"], e["dtype"] or "", f"{e['bytes'] / 1e6:,.1f}"] for e in entries]
        show_table("Deleted" if clear else "Cached vectors", ["encoder", "dtype", "MB"], rows)
    total = sum(entry["bytes"] for entry in entries) / 1e6
    say(f"{total:,.1f} MB {'deleted from' if clear else 'in'} {cache_folder('vectors')}")


@options.reads_files(without=["lower_case"])
def stress_build(
    corpus: Annotated[
        list[str] | None,
        Argument(
            help="Premises, hypotheses and labels: files, folders or Hub datasets "
            "(OWNER/NAME[:CONFIG]). Default: demo data.",
        ),
    ] = None,
    word_problems: Annotated[
        list[str] | None,
        Option(help="AQuA-RAT or other word problems, for the numerical test. Repeatable."),
    ] = None,
    config: Annotated[list[str] | None, Option(help=STRESS_CONFIG)] = None,
    column: Annotated[
        list[str] | None,
        Option(
            metavar="ROLE=HEADER",
            help="The column for premise, hypothesis, label, genre or problem. Repeatable.",
        ),
    ] = None,
    labels: Annotated[
        str | None, Option(help=f"What the corpus's labels mean, {LABEL_ORDER}")
    ] = None,
    split: options.Split = None,
    tautology: Annotated[
        list[str] | None,
        Option(
            metavar="[TEST=]TEXT",
            help="Your own tautology. With no TEST, a negated one goes to negation, and any other "
            "to word_overlap and length_mismatch. Repeatable.",
        ),
    ] = None,
    max_rows: Annotated[
        int | None, Option(help="Use the first this many labelled rows of each input.")
    ] = None,
    parser: options.Parser = DEFAULT_PARSER,
    seed: options.Seed = 0,
    out: options.Out = Path("nli_stress_tests"),
    **reading: Any,
) -> None:
    """Turn an NLI corpus and word problems into the stress tests."""
    folder = sa.stress.build(**with_reading(locals()))
    from syntactic_anomalies.stress.layout import STRESS_DATASET

    manifest = STRESS_DATASET.read_manifest(folder)
    configs = manifest["configs"]
    splits = list(dict.fromkeys(name for entries in configs.values() for name in entries))
    rows = [
        [test, *(f"{entries[name]['rows']:,}" if name in entries else "–" for name in splits)]
        for test, entries in configs.items()
    ]
    show_table("Rows", ["config", *splits], rows)
    say("")
    for test, text in manifest["tautologies"].items():
        if tautology and test in configs:
            say(f"{test} adds “and {text}”.")
    for note in manifest["notes"]:
        say(f"Note: {note}")
    say(f"Wrote {folder}. Its README.md says why rows and sentences were skipped.")
    if manifest["demo_data"]:
        say(DEMO_NOTICE)
