"""The section that lists every pair that a language model got wrong."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import Cell, Number, ResultTable, Section
from syntactic_anomalies.reporting.phrases import counted, listing
from syntactic_anomalies.reporting.preference.models import LanguageModelResults

_LONGEST_QUOTE = 200
_KEY = (
    "The redder a word, the more the normal half loses there, and the bold one is where it loses "
    "most. The edit is underlined. Point at a word for its log-probability."
)


def mistake_section(models: Sequence[LanguageModelResults]) -> Section:
    section = Section(
        "Pairs the models got wrong",
        "Where do the language models fail, and at which word?",
        "Every pair whose perturbed half is at least as likely as its normal half, with the worst "
        "first. Each word is set against the same word in the other half, or against what replaces "
        "it there. These differences add up to the perturbed half's lead. A word that the edit "
        "moves also gains or loses by its place, as early words are harder to predict. A context "
        "stands in square brackets, and is not scored. Under --normalize, each word's score is "
        "divided as its sentence's is.",
        findings=list(map(_finding, models)),
    )
    found = [
        (each, model.label, task)
        for model in models
        for task, own in model.failures.items()
        for each in own
    ]
    rows: list[list[Cell]] = [
        [task, label, f.place, Number(f"{f.lead:.2f}", f.lead), f.normal, f.perturbed]
        for f, label, task in sorted(found, key=lambda each: -each[0].lead)
    ]
    if rows:
        units = listing(dict.fromkeys(f"nats a {m.unit}" if m.unit else "nats" for m in models))
        header = ["task", "model", "fails at", f"ahead by ({units})", "normal", "perturbed"]
        title = "Every pair that a language model got wrong"
        section.elements.append(
            ResultTable(title, header, rows, True, filters=header[:2], leads=True, key=_KEY)
        )
    return section


def _finding(model: LanguageModelResults) -> str:
    found = [each for own in model.failures.values() for each in own]
    wrong = [each for each in found if each.lead > 0]
    pairs = counted(sum(m["n"] for m in model.by_task.values()), "pair")
    text = f"{model.short} gets {len(wrong):,} of {pairs} wrong"
    text += f", and ties on {len(found) - len(wrong):,}." if len(found) > len(wrong) else "."
    if wrong:
        worst = max(wrong, key=lambda each: each.lead)
        text += f" It fails worst at {worst.place}"
        text += f", in “{worst.normal.text}”" if len(worst.normal.text) < _LONGEST_QUOTE else "."
    return text
