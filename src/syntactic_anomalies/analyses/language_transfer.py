"""Does a probe trained in one language fire in another? Each language in turn, on all."""

from collections.abc import Sequence

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    specs = [spec for spec in specs if spec.encoder not in study.data.monolingual]
    for versions in study.data.by_language:
        sources = [pairs.balanced for pairs in versions if len(pairs.train)]
        plans = [(spec, source) for spec in specs for source in sources]
        for fitted in study.fit("transfer between languages", plans):
            for target in versions:
                study.test(fitted.key("language_transfer", target.name), fitted, target.test)


ANALYSIS = Analysis(run, needs=Need.VECTORS | Need.LANGUAGES, group="languages")
