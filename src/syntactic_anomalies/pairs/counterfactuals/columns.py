"""Which column of a table of items has which role."""

from collections.abc import Mapping

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table

NEEDED = ("base", "source", "base_answer", "source_answer")
_OPTIONAL = {
    "base_type": ("base_type",),
    "source_type": ("source_type", "src_type"),
    "task": ("task",),
    "split": ("split", "partition"),
}
ROLES = (*NEEDED, *_OPTIONAL)
# Only a whole set of headers counts, since `source` alone may say where a sentence is from.
_LAYOUTS = (
    NEEDED,
    ("base", "src", "base_label", "src_label"),
    ("base", "source", "base_label", "source_label"),
    ("base", "src", "base_answer", "src_answer"),
    ("clean_prefix", "patch_prefix", "clean_answer", "patch_answer"),
    ("clean", "corrupted", "clean_answer", "corrupted_answer"),
    ("clean_prompt", "corrupted_prompt", "clean_answer", "corrupted_answer"),
)


def find_columns(table: Table, named: Mapping[str, str]) -> dict[str, str]:
    """The header of each role that the table has."""
    if table.is_plain_text:
        raise InputError(
            f"{table.origin} is plain text. Expected a table with two texts and their two answers "
            "in each row. If it is CSV, TSV or JSON Lines, say so with --format."
        )
    given = {role: table.require(header) for role, header in named.items()}
    if len(set(given.values())) < len(given):
        raise InputError("--column gives one column two roles. Give it one.")

    def free(*names: str) -> str | None:
        return next((h for h in map(table.find, names) if h and h not in given.values()), None)

    readings = [
        {
            role: h
            for role, name in zip(NEEDED, names, strict=True)
            if (h := given.get(role) or free(name))
        }
        for names in _LAYOUTS
    ]
    best = max(readings, key=len)
    if missing := [role for role in NEEDED if role not in best]:
        advice = table.advice or (
            "Say which they are with --column ROLE=HEADER: "
            + " ".join(f"--column {role}=HEADER" for role in missing)
            + ". base and source are two texts that differ in a cue, and each has the word that "
            "it calls for as its answer."
        )
        if table.find("sentence") and table.find("pair_id"):
            advice = (
                "These seem to be the rows of a dataset. Give its whole folder and pick a task "
                "with --config, or in Python pass what `load_dataset` returns."
            )
        if table.doubtful and not table.advice:
            advice += " If the first row is data, add a row of column names above it."
        raise InputError(
            f"{table.origin} has no column that is known to be the {' or the '.join(missing)}. "
            f"Its columns: {table.listing()}. {advice}"
        )
    for other in (reading for reading in readings if len(reading) == len(NEEDED)):
        if role := next((role for role in NEEDED if other[role] != best[role]), None):
            raise InputError(
                f"{table.origin}: the {role} may be {best[role]!r} or {other[role]!r}. Name it "
                f"with --column {role}=HEADER."
            )
    usual = {role: header for role, names in _OPTIONAL.items() if (header := free(*names))}
    return usual | best | given
