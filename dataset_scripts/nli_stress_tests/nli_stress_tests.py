"""Loading script: any NLI corpus as stress tests.

With datasets 3.6, the last series that runs scripts:

    load_dataset("dataset_scripts/nli_stress_tests", "negation", corpus="dev.jsonl",
                 trust_remote_code=True)

With later versions, use the builder class directly, as docs/stress-tests.md says.
"""

from dataclasses import dataclass

import datasets

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER
from syntactic_anomalies.pairs.building import script_config
from syntactic_anomalies.stress import layout
from syntactic_anomalies.stress.generate.catalogue import TESTS


@dataclass
class StressConfig(script_config.BuildConfig):
    """The options of `stress build`. It inherits `corpus`, `corpus_split` and the reading ones."""

    SOURCE_FIELDS = ("corpus", "word_problems")

    word_problems: str | list[str] | None = None
    column: str | list[str] | None = None
    labels: str | list[str] | None = None
    tautology: str | list[str] | None = None
    max_rows: int | None = None
    parser: str = DEFAULT_PARSER
    seed: int = 0

    def options(self) -> dict:
        options = super().options() | {"config": self.name}
        if options.pop("lower_case"):
            raise sa.InputError("lower_case does not apply to the stress tests. Leave it out.")
        return options


class NliStressTests(datasets.GeneratorBasedBuilder):
    BUILDER_CONFIG_CLASS = StressConfig
    BUILDER_CONFIGS = tuple(StressConfig(name=name, version="1.0.0") for name in TESTS)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description=TESTS[self.config.name].description,
            features=datasets.Features.from_arrow_schema(layout.SCHEMA),
        )

    def _split_generators(self, dl_manager) -> list[datasets.SplitGenerator]:
        built = self.config.built(sa.stress.build, layout.STRESS_DATASET)
        return [
            datasets.SplitGenerator(name=split, gen_kwargs={"built": built, "split": split})
            for split in built.configs[self.config.name]
        ]

    def _generate_examples(self, built, split):
        yield from enumerate(built.table(self.config.name, split).to_pylist())
