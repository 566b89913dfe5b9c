"""Find out what a language model notices about broken sentences."""

from typing import TYPE_CHECKING

from syntactic_anomalies import stress as stress
from syntactic_anomalies.core.lazy import lazy_names

__version__ = "0.3.0"

_MODULES = {
    "InputError": "core.errors",
    "ProbeCallback": "runs.probing.callback",
    "ProbeTrainer": "runs.probing.trainer",
    "Replace": "anomalies.sites",
    "Skip": "anomalies.sites",
    "Swap": "anomalies.sites",
    "build": "pairs.building.build",
    "cache": "models.cache.disk",
    "compare": "runs.compare",
    "encode": "models.sentences",
    "import_pairs": "pairs.importing.import_pairs",
    "intervene": "runs.intervene",
    "load_probe": "runs.applying.loaded_probe",
    "load_results": "results.storage",
    "locate": "runs.applying.locate",
    "log_probs": "models.sentences",
    "metric_path": "core.paths",
    "perturb": "pairs.building.perturbing",
    "prefer": "runs.prefer",
    "probe": "runs.probing.trainer",
    "publish": "hub.publishing",
    "report": "runs.report",
    "score": "runs.applying.score",
    "setup": "runs.resources",
    "surprisal": "runs.surprisal",
}
__all__ = sorted([*_MODULES, "stress"])

if TYPE_CHECKING:
    from syntactic_anomalies.anomalies.sites import Replace as Replace
    from syntactic_anomalies.anomalies.sites import Skip as Skip
    from syntactic_anomalies.anomalies.sites import Swap as Swap
    from syntactic_anomalies.core.errors import InputError as InputError
    from syntactic_anomalies.core.paths import metric_path as metric_path
    from syntactic_anomalies.hub.publishing import publish as publish
    from syntactic_anomalies.models.cache.disk import cache as cache
    from syntactic_anomalies.models.sentences import encode as encode
    from syntactic_anomalies.models.sentences import log_probs as log_probs
    from syntactic_anomalies.pairs.building.build import build as build
    from syntactic_anomalies.pairs.building.perturbing import perturb as perturb
    from syntactic_anomalies.pairs.importing.import_pairs import import_pairs as import_pairs
    from syntactic_anomalies.results.storage import load_results as load_results
    from syntactic_anomalies.runs.applying.loaded_probe import load_probe as load_probe
    from syntactic_anomalies.runs.applying.locate import locate as locate
    from syntactic_anomalies.runs.applying.score import score as score
    from syntactic_anomalies.runs.compare import compare as compare
    from syntactic_anomalies.runs.intervene import intervene as intervene
    from syntactic_anomalies.runs.prefer import prefer as prefer
    from syntactic_anomalies.runs.probing.callback import ProbeCallback as ProbeCallback
    from syntactic_anomalies.runs.probing.trainer import ProbeTrainer as ProbeTrainer
    from syntactic_anomalies.runs.probing.trainer import probe as probe
    from syntactic_anomalies.runs.report import report as report
    from syntactic_anomalies.runs.resources import setup as setup
    from syntactic_anomalies.runs.surprisal import surprisal as surprisal


__getattr__ = lazy_names(__name__, _MODULES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
