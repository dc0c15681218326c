"""Tiny, randomly initialised `transformers` models with their tokenizers, made offline. Each returns its folder."""

import string

import torch

_CHARACTERS = string.ascii_letters + string.digits + string.punctuation + "£’“”"
_WORDS = "the a an of to in on at and for by with is was will it said The It council library open year week"


def tiny_encoder(folder, layers=2, positions=64):
    from transformers import BertConfig, BertModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_CHARACTERS, *_WORDS.split()]
    pieces = dict.fromkeys([*pieces, *(f"##{character}" for character in _CHARACTERS)])
    vocabulary = {piece: id for id, piece in enumerate(pieces)}
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=16,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=positions,
    )
    return _save(folder, BertModel, config, BertTokenizer(vocabulary, do_lower_case=False, model_max_length=positions))


def tiny_seq2seq(folder):
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    pieces = ["▁", *_CHARACTERS, *(f"▁{word}" for word in _WORDS.split())]
    vocabulary = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *((piece, -5.0) for piece in pieces)]
    config = T5Config(
        vocab_size=len(vocabulary) + 8,  # As in T5, the model has ids that the tokenizer lacks.
        d_model=32,
        d_kv=8,
        d_ff=32,
        num_layers=1,
        num_heads=2,
        decoder_start_token_id=0,
    )
    return _save(folder, T5ForConditionalGeneration, config, T5Tokenizer(vocabulary, extra_ids=0))


def tiny_causal(folder, chats=True):
    """One that chats has relative positions, and ends its turn with another token than a text. The other is a GPT-2."""
    import transformers as library
    from tokenizers.pre_tokenizers import ByteLevel

    pieces = ["<|endoftext|>", *sorted(ByteLevel.alphabet())]
    tokenizer = library.GPT2Tokenizer({piece: id for id, piece in enumerate(pieces)}, [])
    if not chats:
        config = library.GPT2Config(vocab_size=len(pieces), n_embd=32, n_layer=1, n_head=2, initializer_range=0.2)
        return _save(folder, library.GPT2LMHeadModel, config, tokenizer)
    tokenizer.add_tokens(["<turn>", "</turn>"], special_tokens=True)
    tokenizer.chat_template = (
        "{% for each in messages %}<turn>{{ each.role }}:{{ each.content }}</turn>{% endfor %}"
        "{% if add_generation_prompt %}<turn>assistant:{% endif %}"
    )
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = library.LlamaConfig(vocab_size=len(tokenizer), **sizes, initializer_range=0.2)
    return _save(folder, library.LlamaForCausalLM, config, tokenizer)


def tiny_of_kind(folder, kind):
    """Another family's model, with the tokenizer of one of those above."""
    import transformers as library

    tokenizer = library.AutoTokenizer.from_pretrained((tiny_seq2seq if kind == "t5gemma" else tiny_encoder)(folder))
    words = {"vocab_size": len(tokenizer), "pad_token_id": 0}
    if kind == "xlnet":
        config = library.XLNetConfig(**words, d_model=16, n_layer=2, n_head=2, d_inner=32)
        return _save(folder, library.XLNetModel, config, tokenizer)
    if kind == "funnel":
        config = library.FunnelConfig(**words, block_sizes=[1, 1], d_model=16, n_head=2, d_head=8, d_inner=32)
        return _save(folder, library.FunnelModel, config, tokenizer)
    if kind == "prophetnet":
        sizes = {"{}_ffn_dim": 32, "num_{}_layers": 1, "num_{}_attention_heads": 2}
        sizes = {name.format(side): size for name, size in sizes.items() for side in ("encoder", "decoder")}
        config = library.ProphetNetConfig(**words, **sizes, hidden_size=16, decoder_start_token_id=3, init_std=0.3)
        return _save(folder, library.ProphetNetForConditionalGeneration, config, tokenizer)
    half = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "head_dim": 8, **words}
    half |= {"num_attention_heads": 2, "num_key_value_heads": 2, "initializer_range": 0.3}
    config = library.T5GemmaConfig(encoder=dict(half), decoder=dict(half), vocab_size=len(tokenizer))
    return _save(folder, library.T5GemmaForConditionalGeneration, config, tokenizer)


def _save(folder, model_class, config, tokenizer):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model_class(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
