"""XLM-R's probes, trained in each language and tested in all, beside its own preferences."""

from results_page.figures import full, run, short
from syntactic_anomalies.anomalies.ud.languages import LANGUAGES
from syntactic_anomalies.results.measurements import pick, select


def _transfer(anomaly):
    probes = select(run("languages"), analysis="language_transfer")
    codes = [code for code in LANGUAGES if select(probes, test=f"{code}/{anomaly}")]
    tests = [f"{code}/{anomaly}" for code in codes]
    yield ["Trained in (pairs)", *codes]
    for code, source in zip(codes, tests, strict=True):
        if not (own := select(probes, train=source)):
            continue
        cells = []
        for test in tests:
            ranked, alone = (pick(own, test=test, metric=m) for m in ("pair_accuracy", "accuracy"))
            mark = "**" * (test == source)
            cells.append(f"{mark}{short(ranked)}{mark} / {short(alone)}")
        yield [f"{code} ({own[0]['train_size'] // 2:,})", *cells]
    counts = (select(probes, test=test, metric="pair_accuracy")[0]["n"] for test in tests)
    yield ["Test pairs", *counts]
    preferred = select(run("languages"), analysis="preference", metric="pair_accuracy")
    yield ["**Its own preference**", *(full(pick(preferred, test=test)) for test in tests)]


def agreement_by_language():
    return _transfer("agree_shift")


def objects_by_language():
    return _transfer("verb_ob")


def adjectives_by_language():
    return _transfer("mod_noun")


TABLES = (agreement_by_language, objects_by_language, adjectives_by_language)
