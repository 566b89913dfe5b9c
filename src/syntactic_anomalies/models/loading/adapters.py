"""A PEFT adapter on its base model.

It stays unmerged, since a merge rounds small changes away and would alter tied weights.
"""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import transformers

from syntactic_anomalies.core.errors import BrokenModel, InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.loading.calling import input_embeddings
from syntactic_anomalies.models.naming.files import explaining_load_failures
from syntactic_anomalies.models.naming.own_code import UntrustedCode
from syntactic_anomalies.models.naming.reference import ModelRef, check_adapter

_AUTO_CLASSES = {
    "CAUSAL_LM": "AutoModelForCausalLM",
    "SEQ_2_SEQ_LM": "AutoModelForSeq2SeqLM",
    "SEQ_CLS": "AutoModelForSequenceClassification",
    "TOKEN_CLS": "AutoModelForTokenClassification",
    "QUESTION_ANS": "AutoModelForQuestionAnswering",
    "FEATURE_EXTRACTION": "AutoModel",
}
_PREFIX = "base_model.model."
_COPY = re.compile(r"\.(modules_to_save|original_module)\.(weight|bias)$|\.trainable_tokens_delta$")
# These say where an adapter is, how it was trained, or what the hash of its weights shows anyway.
_NO_EFFECT = re.compile(
    "base_model|revision|auto_mapping|version|task_type|inference_mode|dropout|init_|_config$"
    "|modules|fan_in_fan_out"
)
_LABEL_WEIGHTS = ("classifier.weight", "score.weight", "out_proj.weight")


@dataclass
class Adapter:
    ref: ModelRef
    folder: Path
    config: Any

    @classmethod
    def of(cls, ref: ModelRef) -> "Adapter | None":
        if not (found := ref.file("adapter_config.json")):
            return None
        with explaining_load_failures(ref):
            from peft import PeftConfig

            config = PeftConfig.from_pretrained(str(found.parent))
        check_adapter(ref.name, config)
        if getattr(config, "megatron_config", None):
            raise InputError(
                f"{ref.name} names a module to import, and its code is never run here."
            )
        if not config.base_model_name_or_path:
            raise InputError(f"{found} names no base model. Set its base_model_name_or_path.")
        return cls(ref, found.parent, config)

    @property
    def base(self) -> ModelRef:
        source = self.config.base_model_name_or_path
        return ModelRef(source, source, revision=self.config.revision, trusted=self.ref.trusted)

    @contextmanager
    def reading_base(self) -> Iterator[None]:
        try:
            with explaining_load_failures(self.base):
                yield
        except UntrustedCode as error:
            raise UntrustedCode(f"{error}\nThat is the base model of {self.ref.name}.") from error
        except InputError as error:
            raise InputError(
                f"{error}\nThat is the base model of {self.ref.name}. If it has moved, change "
                "base_model_name_or_path in its adapter_config.json."
            ) from error

    def describe(self, config: Any) -> None:
        """Change the base model's config to say what the adapter was trained as."""
        auto = getattr(transformers, _AUTO_CLASSES.get(self.config.task_type, ""), None)
        if name := (self.config.auto_mapping or {}).get("base_model_class"):
            config.architectures = [name]
        elif auto and isinstance(kind := auto._model_mapping.get(type(config), None), type):
            config.architectures = [kind.__name__]
        heads = [shape for key, shape in self.shapes.items() if _is_label_weight(key)]
        if heads:
            # The base model's label names are not those of a head that was trained anew.
            config.id2label = {index: f"LABEL_{index}" for index in range(heads[-1][0])}
            config.label2id = {label: index for index, label in config.id2label.items()}

    @cached_property
    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Of the saved weights, under the base model's names."""
        from peft.utils import load_peft_weights

        if not any(self.ref.file(f"adapter_model.{end}") for end in ("safetensors", "bin")):
            raise BrokenModel(f"{self.ref.name} has no adapter_model.safetensors.")
        with explaining_load_failures(self.ref):
            weights = load_peft_weights(str(self.folder), device="cpu")
        return {key.removeprefix(_PREFIX): tuple(weight.shape) for key, weight in weights.items()}

    def add_to(self, network: Any) -> list[str]:
        """Returns the weights that do not fit, which PEFT would pass over with a warning."""
        from peft import PeftModel

        embeddings: Any = input_embeddings(network)
        name = next((name for name, module in network.named_modules() if module is embeddings), "")
        own = re.compile(rf"{re.escape(name)}(\.token_adapter)?(\.base_layer)?\.weight")
        saved = next((shape for key, shape in self.shapes.items() if own.fullmatch(key)), None)
        with explaining_load_failures(self.ref), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            if saved and saved[0] != len(embeddings.weight):  # Tokens were added for training.
                network.resize_token_embeddings(saved[0], mean_resizing=False)
            wrapper = PeftModel(network, type(self.config).from_pretrained(str(self.folder)))
            report = wrapper.load_adapter(str(self.folder), "default", torch_device="cpu")
        # With added tokens, PEFT saves further copies of their weights.
        unused = [key for key in report.unexpected_keys if not _COPY.search(key)]
        return [key.removeprefix(_PREFIX) for key in unused + report.missing_keys]


def adapter_details(network: Any) -> dict[str, Any]:
    """What run.json records of a network's adapters. Their settings scale what they add."""
    configs = list(getattr(network, "peft_config", {}).values())
    if not configs:
        return {}
    settings = json.dumps([c.to_dict() for c in configs], sort_keys=True, default=_plain)
    about = {"base": configs[0].base_model_name_or_path, "settings": digest(settings)}
    return {"adapter": about | {"options": list(map(_options_of, configs))}}


def _options_of(config: Any) -> dict[str, Any]:
    """Those that bear on the output and are not at their default, so that upgrades change none."""
    given, defaults = config.to_dict(), {field.name: field.default for field in fields(config)}
    options = {
        name: value
        for name, value in given.items()
        if value not in (defaults.get(name), {}) and not _NO_EFFECT.search(name)
    }
    return json.loads(json.dumps(options, default=_plain))


def _is_label_weight(key: str) -> bool:
    return key.startswith(("classifi", "score")) and key.endswith(_LABEL_WEIGHTS)


def _plain(value: Any) -> Any:
    return sorted(value) if isinstance(value, set) else str(value)
