"""Which dataset each run used, so that figures from two corpora never share a table."""

import json

from results_page.figures import FIGURES
from syntactic_anomalies.core.errors import InputError

RECORD = FIGURES / "datasets.json"


def _read():
    return json.loads(RECORD.read_text()) if RECORD.exists() else {}


def record(run, dataset, folder_format):
    fingerprint = folder_format.read_manifest(dataset)["fingerprint"]
    found = _read()
    found.setdefault(folder_format.name, {})[run] = fingerprint
    RECORD.write_text(json.dumps(found, indent=2, sort_keys=True) + "\n")


def check():
    for runs in _read().values():
        groups = {}
        for run, fingerprint in runs.items():
            groups.setdefault(fingerprint, []).append(run)
        if len(groups) > 1:
            listed = "; ".join(" ".join(names) for names in groups.values())
            raise InputError(
                f"The figures are saved, but the page was left as it is. These groups of runs used "
                f"different data: {listed}. Repeat the older ones on the same corpus."
            )
