"""A tiny random model of any architecture, shrunk from its default config."""

import string

import torch
import transformers
from support import SENTENCES, save_tiny_tokenizer
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers

DEPTH = 3
_SIZES = {
    "hidden_size d_model n_embd n_embed emb_dim dim embedding_size embedding_dim": 32,
    "attention_hidden_size cross_attention_hidden_size pooler_hidden_size lru_width": 32,
    "intermediate_size d_ff d_inner ffn_dim encoder_ffn_dim decoder_ffn_dim hidden_dim": 64,
    "moe_intermediate_size shared_expert_intermediate_size projection_dim": 16,
    "num_hidden_layers n_layer n_layers num_layers encoder_layers num_encoder_layers": DEPTH,
    "decoder_layers num_decoder_layers depth": 1,
    "num_attention_heads n_head n_heads num_heads num_key_value_heads": 2,
    "encoder_attention_heads decoder_attention_heads": 2,
    "linear_num_key_heads linear_num_value_heads num_experts_per_tok": 2,
    "head_dim d_head d_kv linear_key_head_dim linear_value_head_dim": 16,
    "num_experts num_local_experts n_routed_experts rotary_dim": 4,
    "max_position_embeddings n_positions": 64,
    "bos_token_id": 0,
    "pad_token_id": 1,
    "eos_token_id": 2,
    # Large enough for every block to change its input by more than any tolerance.
    "initializer_range": 0.2,
}
SIZES = {name: size for names, size in _SIZES.items() for name in names.split()}
_OWN = {
    "rwkv": {"rescale_every": 1},
    "qwen3_5_text": {"layer_types": ["linear_attention", "full_attention", "linear_attention"]},
    "longformer": {"attention_window": 4},
    "xlnet": {"d_head": 16},
}


def _shrunk(config, vocabulary):
    """The arguments for a small config of the same kind."""
    settings = {}
    for name, value in vars(config).items():
        if isinstance(value, transformers.PreTrainedConfig):
            settings[name] = type(value)(**_shrunk(value, vocabulary))
        elif name == "vocab_size":
            settings[name] = vocabulary
        elif name in SIZES and isinstance(value, int | float):
            settings[name] = SIZES[name]
    return settings | _OWN.get(config.model_type, {})


def save_architecture(model_type, folder, kind="AutoModel", **settings):
    """Returns the model, with a tokenizer and its weights saved in `folder`."""
    vocabulary = save_tiny_tokenizer(folder)
    default = transformers.AutoConfig.for_model(model_type)
    config = type(default)(**_shrunk(default, vocabulary) | settings)
    torch.manual_seed(0)
    build = getattr(transformers, kind)
    model = (build.from_config if kind.startswith("Auto") else build)(config)
    for weight in model.parameters():
        if weight.ndim == 2 and not weight.any():  # RWKV's blocks start as the identity.
            torch.nn.init.normal_(weight, std=0.2)
    model.save_pretrained(folder)
    return model.eval()


def save_language_model(model_type, folder, kind="AutoModelForMaskedLM", **settings):
    """Returns the model and its tokenizer, which cuts most words into several pieces."""
    specials = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>"}
    specials |= {"unk_token": "<unk>", "mask_token": "<mask>"}
    endings = ["ing", "ed", "er"]
    letters = [*string.ascii_letters, *string.digits]
    pieces = [*specials.values(), *letters, *string.punctuation, "the", "The", "and", "yes", "no"]
    pieces += [f"##{piece}" for piece in (*letters, *endings)]
    backend = Tokenizer(models.WordPiece({p: n for n, p in enumerate(pieces)}, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    model = save_architecture(model_type, folder, kind, vocab_size=len(pieces), **settings)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **specials)
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def save_spaced_model(folder, model_type="gpt2", marker="Ġ", limit=32, **settings):
    """A causal model whose tokens carry their space, as byte-level BPE's or SentencePiece's do."""
    backend, splitting = Tokenizer(models.BPE()), pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.pre_tokenizer = splitting if marker == "Ġ" else pre_tokenizers.Metaspace()
    trainer = trainers.BpeTrainer(
        vocab_size=700,
        special_tokens=["<s>", "<pad>", "</s>"],
        initial_alphabet=splitting.alphabet(),
    )
    backend.train_from_iterator([*SENTENCES[:300], *["学生"] * 99], trainer)
    settings = {"max_position_embeddings": limit, "initializer_range": 0.3} | settings
    model = save_architecture(
        model_type, folder, "AutoModelForCausalLM", vocab_size=700, **settings
    )
    specials = {"bos_token": "<s>", "eos_token": "</s>"}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **specials)
    tokenizer.save_pretrained(folder)
    return model, tokenizer
