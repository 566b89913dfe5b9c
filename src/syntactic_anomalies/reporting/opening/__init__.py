"""The two sections that open a report, for a reader who has not seen the manual."""

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.opening import stress_tests, subjects, verdicts
from syntactic_anomalies.reporting.studies import Studies

_PAIRS = (
    "Do these models notice broken sentences? They were tested on pairs: a normal sentence, and a "
    "perturbed one with an anomaly. Each kind of pair is a task."
)
_PROBES = (
    " An encoder turns a sentence into a vector. A probe, which is a small classifier, learns to "
    "tell from that vector alone whether the sentence is broken. It is tuned on validation pairs, "
    "and scored on test pairs that it never saw."
)
_PREFERENCE = " A language model prefers the half of a pair that it finds likelier."
_STRESS = (
    "In natural language inference, a model reads a premise and a hypothesis. It answers "
    "entailment if the hypothesis follows, contradiction if it cannot be true, and otherwise "
    "neutral. Each stress test of Naik et al. 2018 is a set of such rows, made to catch one "
    "shortcut. Most edit the corpus's rows in a way that leaves the right answer as it was."
)
_MULTINLI = (
    " Matched rows are from the genres of MultiNLI's training set, and mismatched from others."
)
_READING = (
    "“Clearly” means that a result passed a significance test which allows for all the tests on "
    "this page. Further down, brackets, whiskers and bands are 95% intervals, and a dash stands "
    "where there is no figure."
)
_CONTROLS = (
    "A percentage after an encoder is its probe's accuracy, where guessing gives 50% unless a "
    "warning says otherwise. The controls ask whether something simpler than a trained encoder "
    "would have done as well."
)
_F1 = "F1 is for probes on single words: it is 100% if they flag the edited words and no others."
_GUESSING = "On a stress test, guessing among the three labels gets a third of the rows right."
_OTHER_DATA = "The stress runs were on different data, so compare their models with care."


def opening_sections(studies: Studies) -> list[Section]:
    terms = {
        _CONTROLS: studies.encoders,
        _F1: any(encoder.words.layers for encoder in studies.main_encoders),
        _GUESSING: studies.stress.runs,
        _READING: True,
    }
    done = Section("What was done", "")
    found = Section("What was found", " ".join(text for text, is_used in terms.items() if is_used))
    if studies.tasks:
        done.method = _PAIRS
        if studies.encoders:
            done.method += _PROBES
        if studies.language_models:
            done.method += _PREFERENCE
        done.method += "\n"
        done.elements.append(subjects.task_table(studies))
        found.elements.append(verdicts.table(studies))
    if studies.stress.tests:
        done.method += _STRESS
        if any(m["split"].endswith("matched") for m in studies.stress.measurements):
            done.method += _MULTINLI
        done.elements.append(stress_tests.table(studies.stress))
        found.elements.append(stress_tests.verdict_table(studies.stress, studies.short))
        if len({run.manifest["dataset"]["fingerprint"] for run in studies.stress.runs}) > 1:
            found.notes.append(_OTHER_DATA)
    if (models := subjects.model_table(studies)).rows:
        done.elements.append(models)
    return [done, found]
