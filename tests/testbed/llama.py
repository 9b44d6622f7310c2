"""Models for llama.cpp that are small enough to write on the spot."""

import struct
from array import array

WIDTH = 32
UINT32, INT32, FLOAT32, BOOL, STRING, ARRAY = 4, 5, 6, 7, 8, 9
UNKNOWN, CONTROL, NORMAL, BYTE = 2, 3, 1, 6

# The server learns from a template how its model spells a tool call.
TEMPLATE = """\
{%- if tools %}<|im_start|>system
{% for tool in tools %}{{ tool.function.name }} {% endfor %}<|im_end|>
{% endif %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{{ (message.content or '')[:200] }}
{%- for call in message.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def _encode(kind: int, value: object) -> bytes:
    if isinstance(value, list):
        return struct.pack("<IQ", kind, len(value)) + b"".join(_encode(kind, v) for v in value)
    if isinstance(value, str):
        return struct.pack("<Q", len(value.encode())) + value.encode()
    return struct.pack({UINT32: "<I", INT32: "<i", FLOAT32: "<f", BOOL: "<?"}[kind], value)


def tiny_model(answer: str = "tiny answer") -> bytes:
    """A GGUF model that says `answer` to everything.

    Its one layer is all zeros, so each token decides the next alone: any token leads to the one
    that spells the whole answer, and that one to the end.
    """
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)),
              answer.replace(" ", "\u2581")]
    end, whole = tokens.index("</s>"), len(tokens) - 1
    settings: dict[str, tuple[int, object]] = {
        "general.architecture": (STRING, "llama"),
        "llama.context_length": (UINT32, 65536),
        "llama.embedding_length": (UINT32, WIDTH),
        "llama.feed_forward_length": (UINT32, WIDTH),
        "llama.block_count": (UINT32, 1),
        "llama.attention.head_count": (UINT32, 1),
        "llama.attention.layer_norm_rms_epsilon": (FLOAT32, 1e-5),
        "tokenizer.ggml.model": (STRING, "llama"),
        "tokenizer.ggml.tokens": (STRING, tokens),
        "tokenizer.ggml.token_type": (INT32, [UNKNOWN, CONTROL, CONTROL, *[BYTE] * 256, NORMAL]),
        "tokenizer.chat_template": (STRING, TEMPLATE),
    }

    embedding, output = ([0.0] * WIDTH * len(tokens) for _ in range(2))
    for token in range(len(tokens)):
        embedding[token * WIDTH + (token == whole)] = 1
    output[whole * WIDTH] = output[end * WIDTH + 1] = 100
    tensors = {"token_embd": embedding, "output": output}
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        tensors[name] = [1.0] * WIDTH
    for name in ("attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"):
        tensors[f"blk.0.{name}"] = [0.0] * WIDTH * WIDTH

    head, data = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(settings)), b""
    for name, (kind, value) in settings.items():
        head += _encode(STRING, name) + _encode(UINT32, ARRAY if isinstance(value, list) else kind)
        head += _encode(kind, value)
    for name, values in tensors.items():
        shape = [WIDTH] if len(values) == WIDTH else [WIDTH, len(values) // WIDTH]
        head += _encode(STRING, f"{name}.weight")
        head += struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, len(data))
        data += array("f", values).tobytes()
    return head + bytes(-len(head) % 32) + data
