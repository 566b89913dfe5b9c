"""What a causal model reads before a text, so that the text's first token has a probability."""

import re
from contextlib import suppress
from itertools import takewhile

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.loading.forward_checks import TEST_SENTENCE
from syntactic_anomalies.models.loading.transformer import Transformer

# Pretraining puts one of these between texts. A chat template may use them as well.
_TEXT_BOUNDARY = re.compile(r"</?s>|<[be]os>|.*(begin|start|end).?of.?(text|sentence).*", re.I)
_CHAT_MARKER = re.compile(
    r"im_(start|end|sep)|eo[tm]|turn|header|user|assistant|system|inst|\|(start|end|return)\|", re.I
)
USUAL_BOUNDARY = "<|endoftext|>"


def start_tokens(model: Transformer, wanted: str = "auto") -> list[int]:
    """The ids for `--start-token`: auto, none, or the text of a token."""
    if wanted not in ("auto", "none") and str(wanted).lower() in ("auto", "none"):
        raise InputError(f"--start-token takes {str(wanted).lower()!r} as text in lower case.")
    if wanted == "none":
        return []
    if wanted != "auto":
        return [_named(model, wanted)]
    tokenizer, config = model.tokenizer, model.config.get_text_config(decoder=True)
    encoded = model.tokenize([TEST_SENTENCE], return_special_tokens_mask=True)
    tokens = zip(encoded["input_ids"][0], encoded["special_tokens_mask"][0], strict=True)
    prepended = [token for token, _ in takewhile(lambda each: each[1], tokens)]
    named = (getattr(o, f"{k}_token_id", None) for o in (tokenizer, config) for k in ("bos", "eos"))
    usual = tokenizer.get_added_vocab().get(USUAL_BOUNDARY)
    others = [[token] for token in (*named, usual) if isinstance(token, int)]
    chat = _rendered_chat(model)
    for ids in filter(None, [prepended, *others]):
        if all(_can_start(model, token, chat) for token in ids):
            return ids
    raise InputError(
        f"{model.name} names no start token that has an embedding and is no chat marker. Name the "
        "token that began its training texts with --start-token, or pass --start-token none to "
        "leave each sentence's first token unscored."
    )


def _named(model: Transformer, text: str) -> int:
    token = model.tokenizer.get_vocab().get(text)
    if token is None:
        ids = model.tokenize([text], add_special_tokens=False)["input_ids"][0]
        token = ids[0] if len(ids) == 1 and ids[0] != model.tokenizer.unk_token_id else None
    if token is None or token >= model.embedded_tokens:
        special = ", ".join(model.tokenizer.all_special_tokens[:8]) or "none"
        raise InputError(
            f"--start-token takes auto, none or one token of the model, and {text!r:.60} is no "
            f"token of {model.name}. Its special tokens: {special}."
        )
    return token


def _can_start(model: Transformer, token: int, chat: str) -> bool:
    """A tokenizer adds the special tokens that its vocabulary lacks, past the embeddings."""
    if not 0 <= token < min(model.embedded_tokens, len(model.tokenizer)):
        return False
    text = model.tokenizer.convert_ids_to_tokens(token) or ""
    if _TEXT_BOUNDARY.fullmatch(text):
        return True
    # A config's default id may be that of an ordinary word.
    is_special = token in model.tokenizer.added_tokens_decoder or re.fullmatch(
        r"[<\[].+[>\]]", text
    )
    return bool(is_special) and not _CHAT_MARKER.search(text) and text not in chat[1:]


def _rendered_chat(model: Transformer) -> str:
    """Two turns in the model's chat template, which show the tokens that mark a turn."""
    turns = [{"role": role, "content": TEST_SENTENCE} for role in ("user", "assistant")]
    if model.tokenizer.chat_template:
        with suppress(Exception):  # A template may raise any kind of error.
            return model.tokenizer.apply_chat_template(turns, tokenize=False)
    return ""
