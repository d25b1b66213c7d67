"""Made gpt.mlir, and the dump in gpt.tar.gz: gpt.py FOLDER.

The model has a fault: `normalize` divides by 0 for a padding token.
"""

import os
import sys
from pathlib import Path
from typing import Any

os.environ["XLA_FLAGS"] = f"--xla_dump_to={sys.argv[1]} --xla_dump_hlo_as_proto"

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402


def normalize(x: jax.Array) -> jax.Array:
    return x / jnp.sqrt((x * x).mean(axis=-1, keepdims=True))


def layer(x: jax.Array, weights: Any) -> tuple[jax.Array, None]:
    q, k, v = jnp.einsum("btd,dnhe->nbhte", normalize(x), weights["qkv"])
    scores = jnp.einsum("bhte,bhse->bhts", q, k) / 8
    scores = jnp.where(jnp.tri(x.shape[1], dtype=bool), scores, -jnp.inf)
    attention = jax.nn.softmax(scores)
    x += jnp.einsum("bhts,bhse->bthe", attention, v).reshape(x.shape)
    hidden = jax.nn.gelu(normalize(x) @ weights["up"])
    return x + hidden @ weights["down"], None


def loss(params: Any, tokens: jax.Array) -> jax.Array:
    x = params["embedding"][tokens] * (tokens > 0)[..., None]
    x, _ = jax.lax.scan(layer, x, params["layers"])
    logits = jax.nn.log_softmax(x @ params["embedding"].T)
    return -jnp.take_along_axis(logits[:, :-1], tokens[:, 1:, None], axis=-1).mean()


def step(params: Any, tokens: jax.Array) -> Any:
    value, gradients = jax.value_and_grad(loss)(params, tokens)
    return jax.tree.map(lambda p, g: p - 0.01 * g, params, gradients), value


def lowered(layers: int, width: int, words: int, batch: int, length: int) -> Any:
    def array(*sizes: int) -> Any:
        return jax.ShapeDtypeStruct(sizes, jnp.float32)

    weights = {
        "qkv": array(layers, width, 3, width // 64, 64),
        "up": array(layers, width, 4 * width),
        "down": array(layers, 4 * width, width),
    }
    params = {"embedding": array(words, width), "layers": weights}
    return jax.jit(step).lower(params, jax.ShapeDtypeStruct((batch, length), jnp.int32))


jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
Path("gpt.mlir").write_text(lowered(2, 64, 100, 2, 48).as_text(debug_info=True))
for length in 1024, 2048:
    lowered(12, 768, 50257, 8, length).compile()
