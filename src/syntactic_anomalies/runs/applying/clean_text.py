"""`--clean` of `score` and `locate`: a sample of the user's own clean sentences."""

import heapq
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from syntactic_anomalies.core.arguments import as_list, as_sentences
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import normalize
from syntactic_anomalies.corpus.text import sentence_id
from syntactic_anomalies.pairs.building.language_options import raw_text_grammar
from syntactic_anomalies.pairs.building.records import PARAGRAPH_BREAK, Corpus
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel
from syntactic_anomalies.pairs.pairs import MOST_TRAINED_ON
from syntactic_anomalies.results.manifest import Manifest
from syntactic_anomalies.runs.probing.data import HASH_LENGTH


class CleanText(NamedTuple):
    source: PathLike | Sequence[str]
    column: str | None
    normal: str | None
    options: ReadOptions

    @property
    def name(self) -> str:
        return (
            os.fspath(self.source)
            if isinstance(self.source, str | os.PathLike)
            else "the list in clean="
        )

    def sample(self, size: int, manifest: Manifest) -> list[str]:
        """Up to `size` distinct sentences from all over the text, on which no probe was trained.

        They are read as the text to score is, with no filter, so that the two are alike.
        """
        found: dict[str, str] = {}
        for sentences in self._batches(manifest["language"]):
            for text in sentences:
                found.setdefault(sentence_id(text), text)
            found = {key: found[key] for key in heapq.nsmallest(size, found)}
        if "trained_on" not in manifest:
            remark(
                "These probes have no record of their training sentences. If --clean holds some, "
                "there will be more false alarms than it says."
            )
        trained_on = set(re.findall("." * HASH_LENGTH, manifest.get("trained_on", "")))
        unseen = [text for key, text in found.items() if key[:HASH_LENGTH] not in trained_on]
        if seen := len(found) - len(unseen):
            fault = f"The probes were trained on {seen:,} of {len(found):,} sentences of --clean"
            if seen > MOST_TRAINED_ON * len(found):
                raise InputError(
                    f"{fault}, so it cannot show their false alarms. Give it other text than the "
                    "corpus of their pairs, or leave it out."
                )
            remark(f"{fault}, which were left out.")
        return unseen

    def _batches(self, language: str | None) -> Iterator[list[str]]:
        if not isinstance(self.source, str | os.PathLike):
            yield list(filter(None, map(normalize, as_sentences(self.source))))
            return
        grammar, normal = raw_text_grammar(language), NormalLabel.parse(self.normal)
        corpus = Corpus([self.source], as_list(self.column), (), self.options, normal=normal)
        for records in _naming_clean(corpus.read()):
            parts = (part for record in records for part in record.split(PARAGRAPH_BREAK))
            yield [
                s for part in parts for s in grammar.split_sentences(part, self.options.lower_case)
            ]
        for note in corpus.counts.notes:
            remark(note)
        if corpus.counts.not_normal and not corpus.counts.records:
            raise InputError("No row of --clean is labelled as normal. Check --normal.")


def _naming_clean(batches: Iterator[list[str]]) -> Iterator[list[str]]:
    try:
        yield from batches
    except InputError as error:
        raise InputError(
            f"--clean: {error}\n--column and the reading options hold for the text to score too. "
            "Unless that needs the same, change no option, and save the two files alike."
        ) from error
