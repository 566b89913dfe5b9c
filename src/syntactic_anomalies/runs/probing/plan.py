"""Which analyses a run makes, and which sentences they need encoded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from operator import or_

from syntactic_anomalies.analyses.analysis import Analysis, Need, Stage
from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.pairs.layout import CONTENT_ONLY

_LACKS = {
    Need.CLEAN: "clean sentences, from the `clean` config or from --clean",
    Need.CONTENT_WORDS: f"a task's content-word form, the config that ends in {CONTENT_ONLY}",
    Need.EXTERNAL: "a source from --external",
    Need.TEST_SETS: "a dataset from --test",
    Need.LANGUAGES: "one anomaly in several languages, from --data and --test",
    Need.BOTH_HALVES: "both halves of every pair, under one pair_id",
    Need.LOG_PROBS: "a language model, as in --surprisal openai-community/gpt2",
}


@dataclass(frozen=True)
class Plan:
    analyses: dict[str, Analysis]

    @classmethod
    def of(cls, picked: Sequence[str], data: StudyData, **options: bool) -> "Plan":
        """`options` say which groups of analyses were asked for.

        Detection always runs: it chooses the best layer, and its probes are the ones saved.
        """
        for name in picked:
            check_choice("analysis", name, ANALYSES)
        groups = {
            "default": not picked,
            "test": bool(data.test_sets),
            "languages": bool(data.by_language),
        } | options
        available = {
            Need.CLEAN: data.clean is not None,
            Need.CONTENT_WORDS: bool(data.content_only),
            Need.EXTERNAL: bool(data.external),
            Need.BOTH_HALVES: all(task.is_paired for task in data.tasks),
            Need.TEST_SETS: bool(data.test_sets),
            Need.LANGUAGES: bool(data.by_language),
            Need.PARSER: not data.lacks_pipeline,
            Need.LOG_PROBS: options.get("surprisal", False),
        }
        chosen, wording = {}, _LACKS | {Need.PARSER: data.lacks_pipeline}
        for name, analysis in ANALYSES.items():
            if name not in (*picked, "detection") and not groups.get(analysis.group or ""):
                continue
            lacks = [wording[need] for need in analysis.needs if not available.get(need, True)]
            if not lacks:
                chosen[name] = analysis
            elif name in picked or analysis.group in ("surprisal", "preference"):
                raise InputError(f"The analysis {name} needs {lacks[0]}.")
            else:
                remark(f"The analysis {name} was left out. It needs {lacks[0]}.")
        return cls(chosen)

    @property
    def uses(self) -> Need:
        return reduce(or_, (each.needs | each.optional for each in self.analyses.values()))

    def needing(self, need: Need) -> list[Analysis]:
        return [analysis for analysis in self.analyses.values() if analysis.needs & need]

    def at(self, stage: Stage) -> dict[str, Analysis]:
        return {name: each for name, each in self.analyses.items() if each.stage is stage}

    def narrowed(self, data: StudyData) -> StudyData:
        """Without the content-word forms, unless an analysis of them was asked for."""
        return data if self.needing(Need.CONTENT_WORDS) else replace(data, content_only={})

    def sentences(self, data: StudyData, vectors: Need) -> list[str]:
        """What to encode for the analyses that need these `vectors`."""
        each_uses = [each.needs | each.optional for each in self.needing(vectors)]
        data, uses = self.narrowed(data), reduce(or_, each_uses)
        sources = list(data.tasks)
        sources += data.content_only.values() if Need.CONTENT_WORDS in uses else []
        sources += [*data.external, *data.external_tests] if Need.EXTERNAL in uses else []
        sources += data.test_sets if Need.TEST_SETS in uses else []
        sources += chain(*data.by_language) if Need.LANGUAGES in uses else []
        found = [sentence for pairs in sources for sentence in pairs.sentences]
        if data.clean and Need.CLEAN in uses:
            found += [*data.clean.sentences.sentences]
            has_forms = any(pairs.name.endswith(CONTENT_ONLY) for pairs in sources)
            if has_forms and any(Need.CLEAN | Need.CONTENT_WORDS in own for own in each_uses):
                found += filter(None, data.clean.content_words.sentences)
        return found
