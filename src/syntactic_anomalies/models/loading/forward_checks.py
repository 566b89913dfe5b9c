"""Checking each shortcut against a model's plain forward pass, and dropping those that fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core.errors import BrokenModel, InputError, first_line
from syntactic_anomalies.models.compute import kernels, placement
from syntactic_anomalies.models.compute.devices import USE_THE_CPU, is_out_of_memory
from syntactic_anomalies.models.compute.modes import held_tensors
from syntactic_anomalies.models.loading.calling import has_own_forward
from syntactic_anomalies.models.loading.transformer import Head, NoHead, Transformer

TEST_SENTENCE = "A man is in the house."
_TEST_TEXT = (
    "The man is in the house, and he wants to go to the park with his dog. She said that they "
    "would like to have a cup of tea. There was a little girl who did not know what to do."
)
_WRAP = "If it needs more inputs than the tokens, wrap it in a Python function"
# The most that rounding explains, as a share of an output's length.
_TOLERANCES = {"float32": 1e-3, "float16": 2e-2, "bfloat16": 1e-1}


class ForwardFailure(BrokenModel):
    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


def check_and_prepare(model: Transformer, head: Head, *, is_spread: bool = False) -> None:
    """Move a model of ours to its device, and give it the shortcuts that leave its output alone.

    `is_spread` says that its weights were read straight to several devices.
    """
    with placement.explaining_lack_of_memory(model.name, model.network):
        if model.caller_owned:
            _forward(model, head)
        elif is_spread:
            with placement.RefusingAbsentWeights():
                _forward(model, head)
        elif model.device.type == "cpu":
            _prepare_for_cpu(model, head)
        elif not placement.try_to_place(model.network, model.device, lambda: _forward(model, head)):
            _spread(model, head)
        if has_own_forward(model.network) or has_own_forward(model.backbone):
            _check_repeats(model, head)
        if head == "masked_lm" and has_own_forward(model.network):
            _check_predicts_in_place(model)


def logits_dtype(model: Transformer, head: Head) -> torch.dtype:
    with model.inference():
        return _language_logits(model, head).dtype


@contextmanager
def explaining_forward_failure(name: str, remedy: str = _WRAP) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise
        cause = f"{type(error).__name__}: {first_line(error)[:200]}"
        message = f"{name} fails on a test sentence ({cause}). {remedy}."
        raise ForwardFailure(message, cause) from error


def _prepare_for_cpu(model: Transformer, head: Head) -> None:
    versions = _versions(model)
    expected = _forward(model, head)
    held = held_tensors(model.network)
    # RWKV rescales its weights as it runs, and Switch widens some. The kernels keep copies.
    suits_kernels = _versions(model) == versions
    if model.fast_kernels and not kernels.have_room(model.network):
        model.fast_kernels = False
    if suits_kernels and model.fast_kernels and kernels.are_available(model.device):
        suits_kernels = _try_kernels(model, head, expected)
    else:
        _forward(model, head)
    if not suits_kernels:
        model.fast_kernels = model.details["fast_kernels"] = False
    # A model that stores tensors at each pass would mix up batches that run at the same time.
    model.thread_safe = list(map(id, held_tensors(model.network))) == list(map(id, held))
    # Code from outside transformers may store them where that does not show.
    model.thread_safe &= "own_code" not in model.details and not has_own_forward(model.backbone)


def _try_kernels(model: Transformer, head: Head, expected: torch.Tensor) -> bool:
    uninstall = kernels.install(model.network)
    if not (are_right := _gives(model, head, expected)):
        uninstall()
    return are_right


def _spread(model: Transformer, head: Head) -> None:
    if model.device.type != "cuda":
        raise placement.too_big(model.name, model.network)
    expected = _forward(replace(model, device=torch.device("cpu")), head)
    # sentence-transformers looks for hooks on its transformer, and moves the rest itself.
    network = model.network[0].auto_model if head == "sentence_embedding" else model.network
    placement.spread(model.name, network, placement.plan_spread(model.name, network, model.device))
    if head == "sentence_embedding":
        model.network.clear_placement_cache()
    # A block that reads another module's weights directly does not find them once they are moved.
    if not _gives(model, head, expected):
        raise InputError(
            f"{model.name} does not fit on one GPU, and does not give its own output when it is "
            f"spread out. Use a larger GPU, or {USE_THE_CPU}."
        )


def _gives(model: Transformer, head: Head, expected: torch.Tensor) -> bool:
    try:
        return is_within_rounding(model, _forward(model, head), expected)
    except ForwardFailure:
        return False


def arbitrary_tokens(model: Transformer, count: int) -> list[int]:
    """The same each time. The first few ids are left out, as they tend to be special."""
    most = min(len(model.tokenizer), 999)
    return np.random.default_rng(0).integers(6, most, count).tolist()


def is_within_rounding(model: Transformer, found: torch.Tensor, expected: torch.Tensor) -> bool:
    tolerance = _TOLERANCES.get(model.details["dtype"], _TOLERANCES["float32"])
    return bool((found - expected).norm() <= tolerance * expected.norm())


def _versions(model: Transformer) -> list[tuple[int, torch.dtype]]:
    """PyTorch counts the writes to each tensor, except under `inference_mode`."""
    return [(w._version, w.dtype) for w in model.network.parameters() if not w.is_inference()]


def _forward(model: Transformer, head: Head) -> torch.Tensor:
    remedy = _WRAP
    if model.device.type != "cpu" and not model.caller_owned:
        remedy += f". If it lacks an operation on {model.device.type}, {USE_THE_CPU}"
    with explaining_forward_failure(model.name, remedy), model.inference():
        output = _output(model, head).float().cpu()
    if not output.isfinite().all():
        message = f"{model.name} gives NaN or infinity in float32. Check its weights for NaN."
        raise ForwardFailure(message, "it gives NaN or infinity")
    return output


def _output(model: Transformer, head: Head) -> Any:
    if head == "sentence_embedding":
        encode = model.network.encode
        return encode([TEST_SENTENCE], convert_to_tensor=True, show_progress_bar=False)
    if head.endswith("_lm"):
        # Some logits are minus infinity.
        return _language_logits(model, head).softmax(dim=-1, dtype=torch.float32)
    if head == "classifier":
        inputs = model.inputs([(TEST_SENTENCE, TEST_SENTENCE)])
        return model.label_logits(**inputs)
    return model.network(**model.inputs([TEST_SENTENCE]), return_dict=True).last_hidden_state


def _language_logits(model: Transformer, head: Head) -> torch.Tensor:
    rows = model.tokenize([TEST_SENTENCE], add_special_tokens=head != "causal_lm")["input_ids"]
    ids = model.token_tensor(rows)
    decoded = {"decoder_input_ids": ids} if head == "seq2seq_lm" else {}
    logits = model.logits(input_ids=ids, **decoded)
    if has_own_forward(model.network) and logits.shape[:2] != ids.shape:
        raise NoHead(
            f"{model.name} gives logits of the shape {tuple(logits.shape)} for one sentence of "
            f"{ids.shape[1]} tokens. They must be [sentences, tokens, vocabulary]."
        )
    if logits.min() >= 0 and (logits.float().sum(dim=-1) - 1).abs().max() < 0.02:
        raise NoHead(f"{model.name} gives probabilities. Have it return the logits instead.")
    return logits


def _check_repeats(model: Transformer, head: Head) -> None:
    with explaining_forward_failure(model.name), model.inference():
        first, second = (_output(model, head).float().cpu() for _ in range(2))
    if not is_within_rounding(model, first, second):
        raise InputError(
            f"{model.name} gives other numbers each time that it reads one sentence. If it calls "
            "F.dropout, pass training=self.training there."
        )


def _check_predicts_in_place(model: Transformer) -> None:
    """GPT-BERT's masked head predicts a token from the position before it, as its causal one does.

    Read at the mask, its scores would be those of the wrong words. Only training shows this.
    """
    limit = min(model.token_limit, 64)
    (ids,) = model.tokenize([_TEST_TEXT], truncation=True, max_length=limit)["input_ids"]
    if (mask := model.tokenizer.mask_token_id) is None or len(ids) < 12:
        return
    # The first row is the text as it is, and each of the others masks every sixth token.
    rows = [
        ids,
        *(
            [mask if n % 6 == k and 0 < n < len(ids) - 1 else t for n, t in enumerate(ids)]
            for k in range(6)
        ),
    ]
    with explaining_forward_failure(model.name), model.inference():
        log_probs = (
            model.logits(input_ids=model.token_tensor(rows)).float().log_softmax(dim=2).cpu()
        )
    places = torch.arange(1, len(ids) - 1)
    tokens = torch.tensor(ids)[places]
    for row in (0, 1 + places % 6):
        gains = log_probs[row, places - 1, tokens] - log_probs[row, places, tokens]
        if gains.mean() > max(1.0, 4 * float(gains.std()) / len(gains) ** 0.5):
            raise NoHead(
                f"The masked head of {model.name} predicts each token from the position before "
                "it, so pseudo-log-likelihood would score the wrong words. If it has a causal "
                "head too, pass --method sum."
            )
