"""Checking that a tokenizer reads text as its own tokenizer.json says, and what it drops.

transformers builds a tokenizer from the class that a config names, and takes little but the
vocabulary from that file. A model that was trained with other rules then reads other tokens.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer
from tokenizers.models import BPE

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hub_client import HUB_ID
from syntactic_anomalies.core.remarks import remark

# Each line has what some normaliser or pre-tokeniser treats in its own way.
_TEST_TEXTS = (
    "She saw Tom.",
    "the dogs that the man's son doesn't like bark , and I'M well-known (really)!?",
    "In 1984, 12345.67 of them cost $5 or 3/4.",
    "Zoë’s naïve “café” — ÜBER ß İ ﬁ ½ Ａ e\u0301 …",
    "Two  spaces, a\u00a0fixed one and a\nnew line.",
    "Собака лает. الكلب ينبح. कुत्ता भौंकता है। 개가 짖는다.",
    "老师买了一本词典。犬がほえる。หมาเห่า 🙂",
)
_SPELLINGS = {
    "bos_token": ("<s>", "[CLS]", "<|endoftext|>"),
    "eos_token": ("</s>", "[SEP]", "<|endoftext|>"),
    "cls_token": ("[CLS]", "<s>"),
    "sep_token": ("[SEP]", "</s>"),
    "unk_token": ("<unk>", "[UNK]"),
    "pad_token": ("<pad>", "[PAD]"),
    "mask_token": ("<mask>", "[MASK]"),
}
_FOLLOWS_FILE = "_follows_its_file"


def follow_own_file(tokenizer: Any, file: Path | None, name: str, *, is_callers: bool) -> None:
    """Give the tokenizer the rules of its file, if it reads the test texts otherwise.

    A caller may have changed the rules on purpose, so theirs stay unless they lose more text.
    """
    if not (own := file and _rules_to_follow(tokenizer, file, name, is_callers=is_callers)):
        return
    backend = tokenizer.backend_tokenizer
    for part in ("model", "normalizer", "pre_tokenizer", "decoder"):
        setattr(backend, part, getattr(own, part))
    if _follows_specials(tokenizer, is_callers):
        backend.post_processor = own.post_processor
    setattr(tokenizer, _FOLLOWS_FILE, True)
    remark(
        f"transformers reads text otherwise than the tokenizer.json of {name} does, so that "
        "file's rules were used. Other tools may give other figures for this model."
    )


def check_unchangeable(tokenizer: Any, name: str) -> None:
    """For the tokenizer inside a caller's own encoder, which runs as it is."""
    if (file := file_beside(tokenizer)) and _rules_to_follow(
        tokenizer, file, name, is_callers=True
    ):
        raise InputError(
            f"The tokenizer of {name} drops text that its tokenizer.json reads. Name the model's "
            "folder or Hub id instead of passing it loaded, and that file's rules are used."
        )


def _rules_to_follow(
    tokenizer: Any, file: Path, name: str, *, is_callers: bool
) -> Tokenizer | None:
    """Those of the file, if the tokenizer should take them over."""
    backend = getattr(tokenizer, "backend_tokenizer", None)
    if backend is None:
        return None
    own = Tokenizer.from_file(str(file))
    # One that was trained anew from another still has that one's name.
    if is_callers and not own.get_vocab().items() <= tokenizer.get_vocab().items():
        return None
    own.no_padding()
    own.no_truncation()
    texts = [*_TEST_TEXTS, _sample_of_vocabulary(own)]
    specials = _follows_specials(tokenizer, is_callers)
    expected = _ids(lambda text: own.encode(text, add_special_tokens=specials).ids, texts)
    found = _ids(
        lambda t: tokenizer(t, add_special_tokens=specials, verbose=False).input_ids, texts
    )
    if found == expected:
        return None
    letters = set(filter(str.isalnum, "".join(_TEST_TEXTS)))  # Accents may be stripped on purpose.
    if is_callers and _lost_by(backend, letters) <= _lost_by(own, letters):
        remark(f"The tokenizer of {name} differs from its tokenizer.json, and was used as it is.")
        return None
    return own


def _follows_specials(tokenizer: Any, is_callers: bool) -> bool:
    """A config's switches for the start and end token are newer than the file."""
    return not (is_callers or {"add_bos_token", "add_eos_token"} & tokenizer.init_kwargs.keys())


def _ids(encode: Callable[[str], list[int]], texts: Iterable[str]) -> dict[str, list[int]]:
    """Less the texts on which it fails, as a tokenizer does that lacks its unknown token."""
    found = {}
    for text in texts:
        with suppress(Exception):  # The tokenizers library raises no narrower kind.
            found[text] = encode(text)
    return found


def name_own_special_tokens(tokenizer: Any, file: Path) -> None:
    """Without a config, a class assumes its own spellings, and adds them as untrained tokens."""
    own = Tokenizer.from_file(str(file))
    for role, spellings in _SPELLINGS.items():
        if (token := getattr(tokenizer, role, None)) and own.token_to_id(token) is None:
            known = (each for each in spellings if own.token_to_id(each) is not None)
            setattr(tokenizer, role, next(known, None))


def follows_own_file(tokenizer: Any) -> bool:
    """Whether `follow_own_file` had to change it."""
    return _FOLLOWS_FILE in vars(tokenizer)


def file_beside(tokenizer: Any) -> Path | None:
    """The tokenizer.json of the folder or Hub id that it was loaded from. Nothing is fetched."""
    from huggingface_hub import try_to_load_from_cache

    source = str(getattr(tokenizer, "name_or_path", ""))
    if re.fullmatch(HUB_ID, source) and not Path(source).exists():
        cached = try_to_load_from_cache(source, "tokenizer.json")
        return Path(cached) if isinstance(cached, str) else None
    file = Path(source, "tokenizer.json")
    return file if source and file.is_file() else None


def dropped_characters(tokenizer: Any, characters: Iterable[str]) -> set[str]:
    """Those that give no token, not even the unknown one."""
    if backend := getattr(tokenizer, "backend_tokenizer", None):
        return _lost_by(backend, characters)
    if not hasattr(tokenizer, "init_kwargs"):
        return set()
    return {each for each in filter(_is_visible, characters) if not tokenizer.tokenize(each)}


def _lost_by(backend: Tokenizer, characters: Iterable[str]) -> set[str]:
    # Other models give their unknown token for what they lack.
    may_skip = isinstance(backend.model, BPE) and not backend.model.unk_token

    def is_lost(text: str) -> bool:
        text = backend.normalizer.normalize_str(text) if backend.normalizer else text
        split = backend.pre_tokenizer.pre_tokenize_str(text) if backend.pre_tokenizer else [(text,)]
        # A byte-level character is several symbols, of which the vocabulary may lack some.
        symbols = "".join(piece[0] for piece in split).strip(" ▁Ġ") or text.strip(" ▁")
        return not (split and symbols) or (
            may_skip and not all(map(backend.model.tokenize, symbols))
        )

    return set(filter(is_lost, filter(_is_visible, set(characters))))


def _is_visible(character: str) -> bool:
    return unicodedata.category(character)[0] not in "ZC"


def _sample_of_vocabulary(own: Tokenizer) -> str:
    """Text in the model's own language, whatever that is."""
    size = own.get_vocab_size(with_added_tokens=False)
    added = own.get_added_tokens_decoder()
    tokens = (own.decode([n]) for n in range(0, size, 1 + size // 300) if n not in added)
    words = (token.strip("#▁Ġ ") for token in tokens)
    return " ".join(word for word in words if word.isalpha()) or "a"
