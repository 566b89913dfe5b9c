"""The figures of Naik et al. 2018, beside the user's."""

from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, given_rate, number
from syntactic_anomalies.reporting.stress.results import StressResults
from syntactic_anomalies.results.measurements import distinct, select
from syntactic_anomalies.stress.layout import ANTONYM, NUMERICAL, ORIGINAL

# Accuracy on MultiNLI matched in the workshop version of Naik et al. 2018.
PUBLISHED_TESTS = (
    ORIGINAL,
    ANTONYM,
    NUMERICAL,
    "word_overlap",
    "negation",
    "length_mismatch",
    "spelling",
)
PUBLISHED = {
    "Nie & Bansal": (0.742, 0.151, 0.212, 0.472, 0.395, 0.482, 0.511),
    "InferSent": (0.703, 0.144, 0.288, 0.500, 0.468, 0.587, 0.583),
    "CBOW": (0.635, 0.063, 0.303, 0.536, 0.437, 0.480, 0.603),
}


def section(results: StressResults) -> Section:
    section = Section(
        "Beside the published models",
        "The published figures are those of Naik et al. 2018 (workshop version), on their released "
        "files for MultiNLI matched. Tests built here have other antonym, numerical and spelling "
        "rows, and perhaps another corpus, so compare patterns and not decimals. The paper gives "
        "one spelling figure; ours is spelling_swap. It gives no intervals. Nie & Bansal and "
        "InferSent are recurrent encoders, and CBOW is a bag of word vectors.",
    )
    if any(results.two_way.values()):
        section.method += " All three are three-way, which is harder than two-way."
    measurements = results.overall("accuracy")
    tests = [*PUBLISHED_TESTS[:-1], "spelling_swap"]
    rows: list[list[Cell]] = []
    for model in results.models:
        own = [f for f in select(measurements, encoder=model) if f["test"] in tests]
        numerical = select(own, test=NUMERICAL)
        rest = [measurement for measurement in own if measurement["test"] != NUMERICAL]
        for split in distinct(rest or own, "split"):
            found = {
                measurement["test"]: measurement
                for measurement in (*numerical[:1], *select(own, split=split))
            }
            rows.append([model, split, *(number(found.get(test)) for test in tests)])
    if rows:
        rows += [[name, "published", *map(given_rate, row)] for name, row in PUBLISHED.items()]
        header = ["model", "split", *PUBLISHED_TESTS]
        section.elements.append(ResultTable("Accuracy beside Naik et al. 2018 (%)", header, rows))
    return section
