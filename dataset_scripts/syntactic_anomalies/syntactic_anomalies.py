"""Loading script: any corpus as syntactic-anomaly datasets.

With datasets 3.6, the last series that runs scripts:

    load_dataset("dataset_scripts/syntactic_anomalies", "mod_noun", corpus="my.txt",
                 trust_remote_code=True)

With later versions, use the builder class directly, as docs/datasets.md shows.
"""

from dataclasses import dataclass

import datasets

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import ANOMALIES, PAPER_ANOMALIES
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER
from syntactic_anomalies.pairs import layout
from syntactic_anomalies.pairs.building import script_config
from syntactic_anomalies.pairs.building.language_options import grammar_for
from syntactic_anomalies.pairs.splitting import DEFAULT_SIZES


@dataclass
class AnomalyConfig(script_config.BuildConfig):
    """The options of `build`. It inherits `corpus`, `corpus_split` and the reading ones."""

    SOURCE_FIELDS = ("corpus", "unimorph")

    column: str | list[str] | None = None
    normal: str | None = None
    max_pairs: int | None = None
    max_edits: int | None = None
    split_sizes: str | list[float] = DEFAULT_SIZES
    parser: str = DEFAULT_PARSER
    seed: int = 0
    check_parser: str | None = None
    max_records: int | None = None
    language: str | None = None
    unimorph: str | list[str] | None = None

    def options(self) -> dict:
        """The paper's anomalies share the default build. Any other has a build of its own."""
        name = self.name.removesuffix(layout.CONTENT_ONLY)
        is_optional = name in ANOMALIES and name not in PAPER_ANOMALIES
        return super().options() | ({"anomaly": name} if is_optional else {})


class SyntacticAnomalies(datasets.GeneratorBasedBuilder):
    BUILDER_CONFIG_CLASS = AnomalyConfig
    BUILDER_CONFIGS = tuple(
        AnomalyConfig(name=name, version="1.0.0") for name in layout.config_names(list(ANOMALIES))
    )

    def _info(self) -> datasets.DatasetInfo:
        name = self.config.name.removesuffix(layout.CONTENT_ONLY)
        # This refuses an anomaly that the language does not offer, before anything is built.
        anomaly = grammar_for(self.config.language).anomaly(name) if name in ANOMALIES else None
        return datasets.DatasetInfo(
            description=anomaly.description if anomaly else "Unperturbed test sentences.",
            features=datasets.Features.from_arrow_schema(layout.schema(self.config.name)),
        )

    def _split_generators(self, dl_manager) -> list[datasets.SplitGenerator]:
        built = self.config.built(sa.build, layout.ANOMALY_DATASET)
        return [
            datasets.SplitGenerator(name=split, gen_kwargs={"built": built, "split": split})
            for split in built.configs[self.config.name]
        ]

    def _generate_examples(self, built, split):
        shards = built.shards(self.config.name, split)
        yield from enumerate(row for shard in shards for row in shard.to_pylist())
