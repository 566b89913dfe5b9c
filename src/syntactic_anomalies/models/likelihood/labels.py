"""A score for each label of a premise and a hypothesis, from a classifier or a generative model."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import torch
from jinja2 import TemplateError
from scipy.special import logsumexp

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.cache.outputs import Extractor
from syntactic_anomalies.models.likelihood.causal import CausalScorer
from syntactic_anomalies.models.likelihood.start_tokens import start_tokens
from syntactic_anomalies.models.loading.forward_checks import TEST_SENTENCE
from syntactic_anomalies.models.loading.transformer import Transformer

NliInput = tuple[str, str]
"""A premise and a hypothesis."""


class LabelLogits(Extractor[NliInput, str]):
    def __init__(self, model: Transformer) -> None:
        self._model = model
        self.name, self.details, self.outputs = model.name, model.details, ["label_logits"]
        self.fingerprint = model.fingerprint("pairs")
        self.thread_safe = model.thread_safe
        self.truncated: set[NliInput] = set()

    def lengths(self, texts: Sequence[NliInput]) -> list[int]:
        limit = self._model.token_limit
        counts = self._model.token_counts(texts, split_special_tokens=True)
        self.truncated.update(text for text, n in zip(texts, counts, strict=True) if n > limit)
        return [min(count, limit) for count in counts]

    def extract(self, batch: Sequence[NliInput]) -> list[np.ndarray]:
        model = self._model
        config = getattr(model.config, "text_config", None) or model.config
        if getattr(config, "pad_token_id", None) is None and len(batch) > 1:
            # A decoder refuses batches without a pad token, and a caller's config is not ours.
            return [np.concatenate([self.extract([text])[0] for text in batch])]
        # A literal "</s>" in the text is text, and would break BART's batches as a token.
        # Tautologies are added at the end, so an overlong input loses its beginning.
        inputs = model.inputs(batch, split_special_tokens=True, truncation_side="left")
        with model.inference():
            return [model.label_logits(**inputs).float().cpu().numpy()]


PLACEHOLDER = re.compile(r"\{(premise|hypothesis)\}")

_Ids = tuple[int, ...]
# Some templates tell the model today's date, which would change its answers daily.
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_DATE = date(2024, 7, 26)
_REPLY = "Replyplaceholder"


class AnswerLogProbs(Extractor[NliInput, str]):
    """An answer's probability is that of its spelling in lower case, plus that with a capital."""

    def __init__(
        self,
        model: Transformer,
        prompt: str,
        answers: Sequence[str],
        *,
        chat_template: bool = True,
        start_token: str = "auto",
    ) -> None:
        self._model, self._prompt, tokenizer = model, prompt, model.tokenizer
        self._causal = None if model.config.is_encoder_decoder else CausalScorer(model)
        self._chats = bool(chat_template and self._causal and tokenizer.chat_template)
        self._start: list[int] | None = None
        """None leaves it to the tokenizer or the template."""
        if start_token != "auto" and self._causal and not self._chats:
            self._start = start_tokens(model, start_token)
        elif start_token != "auto":
            remark(f"--start-token does not apply to {model.name}, whose prompt has its own start.")
        self._special = [t.content for t in tokenizer.added_tokens_decoder.values() if t.special]
        self._spellings = [self._spellings_of(answer) for answer in answers]
        self._distinct = [ids for own in self._spellings for ids in own]
        if len(set(self._distinct)) < len(self._distinct) or any(
            not ids or tokenizer.unk_token_id in ids for ids in self._distinct
        ):
            raise InputError(
                f"The tokenizer of {model.name} does not know all of the answers "
                f"{', '.join(answers)}. Name words that it knows, as in "
                "--labels true=entailment,neither=neutral,false=contradiction."
            )
        self._room = model.token_limit - (max(map(len, self._distinct)) if self._causal else 0)
        self.name, self.outputs, self.thread_safe = model.name, ["answers"], model.thread_safe
        asked = {"prompt": prompt, "answers": list(answers), "chat_template": self._chats}
        self.details = model.details | asked | {"context": self._in_template(prompt)}
        if self._start is not None:
            self.details["start_token"] = start_token
        self.fingerprint = model.fingerprint(self.details["context"], self._spellings, self._start)
        self.truncated: set[NliInput] = set()

    def lengths(self, texts: Sequence[NliInput]) -> list[int]:
        return [len(self._fitted(text)) for text in texts]

    def extract(self, batch: Sequence[NliInput]) -> list[np.ndarray]:
        prompts = list(map(self._fitted, batch))
        if self._causal:
            sequences = [(*ids, *answer) for ids in prompts for answer in self._distinct]
            given = [len(ids) for ids in prompts for _ in self._distinct]
            totals = [nats.sum() for nats in self._causal.log_probs(sequences, given)]
            scores = np.reshape(totals, (len(batch), -1))
        else:
            scores = self._decoded(prompts)
        by_answer = np.split(scores, np.cumsum([len(own) for own in self._spellings])[:-1], axis=1)
        return [np.column_stack([logsumexp(own, axis=1) for own in by_answer]).astype(np.float32)]

    def _decoded(self, prompts: Sequence[_Ids]) -> np.ndarray:
        """The encoder runs once, and answers of one token share a step of the decoder."""
        model, network = self._model, self._model.network
        ids, start = model.token_tensor(prompts), _decoder_start(model)
        mask, steps = torch.ones_like(ids), {}
        with model.inference():
            encoded = network.get_encoder()(input_ids=ids, attention_mask=mask, return_dict=True)
            for context in {answer[:-1] for answer in self._distinct}:
                steps[context] = network(
                    encoder_outputs=encoded,
                    attention_mask=mask,
                    decoder_input_ids=model.token_tensor([(start, *context)] * len(prompts)),
                    return_dict=True,
                ).logits.log_softmax(dim=2, dtype=torch.float32)
        totals = [
            sum(steps[answer[:-1]][:, step, token] for step, token in enumerate(answer))
            for answer in self._distinct
        ]
        return np.column_stack([torch.as_tensor(total).cpu().numpy() for total in totals])

    def _spellings_of(self, answer: str) -> list[_Ids]:
        texts = (answer, answer[:1].upper() + answer[1:])
        found = list(dict.fromkeys(map(self._answer_ids, texts)))
        return [ids for ids in found if self._model.tokenizer.unk_token_id not in ids] or found

    def _answer_ids(self, answer: str) -> _Ids:
        if not self._causal:
            ids = self._ids(answer, add_special_tokens=True)
            return ids[:-1] if ids[-1] == self._model.tokenizer.eos_token_id else ids
        # After other text, since a word's tokens can differ at the start of a text.
        before = self._in_template(TEST_SENTENCE)
        space = self._before_reply(TEST_SENTENCE)[len(before) :] if self._chats else " "
        answer = space + answer
        start, whole = self._ids(before), self._ids(before + answer)
        return whole[len(start) :] if whole[: len(start)] == start else self._ids(answer)

    def _fitted(self, pair: NliInput) -> _Ids:
        """The prompt's ids. If they are too many, the longer sentence loses its beginning."""
        parts = dict(zip(("premise", "hypothesis"), pair, strict=True))
        while True:
            ids = self._prompt_ids(PLACEHOLDER.sub(lambda found: parts[found[1]], self._prompt))
            if (surplus := len(ids) - self._room) <= 0:
                return ids
            longer = max(parts, key=lambda name: len(parts[name]))
            if not parts[longer]:
                raise InputError(
                    f"The prompt alone is longer than the {self._model.token_limit} tokens that "
                    f"{self.name} reads. Give a shorter one with --prompt."
                )
            parts[longer] = parts[longer][min(surplus, 1 + len(parts[longer]) // 2) :]
            self.truncated.add(pair)

    def _prompt_ids(self, text: str) -> _Ids:
        if self._start is not None:
            return (*self._start, *self._ids(text, split_special_tokens=True))
        if not self._chats:
            ids = self._ids(text, add_special_tokens=True, split_special_tokens=True)
            is_ended = self._causal and ids[-1] == self._model.tokenizer.eos_token_id
            return ids[:-1] if is_ended else ids
        if not any(token in text for token in self._special):
            return self._ids(self._in_template(text))
        # A literal "<|im_end|>" in a sentence is text, and must not end the turn.
        before, _, after = self._in_template(TEST_SENTENCE).partition(TEST_SENTENCE)
        return (*self._ids(before), *self._ids(text, split_special_tokens=True), *self._ids(after))

    def _in_template(self, text: str) -> str:
        """A space before the reply is left to the answer, whose first token holds it."""
        return self._before_reply(text).rstrip(" ") if self._chats else text

    def _before_reply(self, text: str) -> str:
        """All that stands before a finished reply.

        A template's prompt for generation may open a block of thought instead, or stop short of
        the channel, line break or space that comes before the answer.
        """
        tokenizer = self._model.tokenizer
        dated = _TODAY.sub(
            lambda call: repr(_DATE.strftime(call[2])), tokenizer.get_chat_template()
        )
        render = partial(
            tokenizer.apply_chat_template,
            chat_template=dated,
            tokenize=False,
            enable_thinking=False,
        )
        question = {"role": "user", "content": text}
        with suppress(TemplateError):
            whole = render([question, {"role": "assistant", "content": _REPLY}])
            if whole.count(_REPLY) > text.count(_REPLY):
                return whole.rpartition(_REPLY)[0]
        opening = render([question], add_generation_prompt=True)
        return opening if opening[-1:] in ("\n", " ", ">", "]") else f"{opening} "

    def _ids(self, text: str, **options: Any) -> _Ids:
        options = {"add_special_tokens": False} | options
        return tuple(self._model.tokenize([text], **options)["input_ids"][0])


def _decoder_start(model: Transformer) -> int:
    owners = (getattr(model.network, "generation_config", None), model.config)
    for name in ("decoder_start_token_id", "bos_token_id"):
        for owner in owners:
            if isinstance(token := getattr(owner, name, None), int):
                return token
    raise InputError(f"The config of {model.name} has no decoder_start_token_id. Add one.")
