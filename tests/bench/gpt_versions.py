"""Writes versions of a transformer's gradient for `diverge`: gpt_versions.py FOLDER.

It has 124 million parameters, and takes a batch of one sequence of 512 tokens.
"""

import functools
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

LAYERS, WIDTH, HEADS, WORDS, TOKENS = 12, 768, 12, 50304, 512
VERSIONS = "original", "refactor", "forward", "backward"


@jax.custom_jvp
def wrong_slope(x: Any) -> Any:
    return x


wrong_slope.defjvps(lambda tangent, _value, _x: 1.05 * tangent)


def normalize(version: str, x: Any) -> Any:
    own, x = x.dtype, x.astype(jnp.float32)
    power = jnp.mean(x * x, -1, keepdims=True) + (1e-5 if version == "forward" else 1e-6)
    return (x / jnp.sqrt(power) if version == "refactor" else x * lax.rsqrt(power)).astype(own)


def block(version: str, x: Any, w: Any) -> Any:
    q, k, v = jnp.split((normalize(version, x) @ w["qkv"]).reshape(1, TOKENS, 3 * HEADS, -1), 3, 2)
    x += jax.nn.dot_product_attention(q, k, v, is_causal=True).reshape(x.shape) @ w["out"]
    hidden = normalize(version, x) @ w["up"]
    if version == "backward":
        hidden = wrong_slope(hidden)
    return x + jax.nn.gelu(hidden) @ w["down"], None


def with_norm_of_slopes(loss: Callable[[Any], Any], weights: Any) -> Any:
    value, slopes = jax.value_and_grad(loss)(weights)
    return value, jnp.sqrt(sum(jnp.sum(slope * slope) for slope in jax.tree.leaves(slopes)))


def step(version: str, dtype: Any, weights: Any, tokens: Any) -> Any:
    def loss(at: Any) -> Any:
        at = jax.tree.map(lambda weight: weight.astype(dtype), at)
        x, _ = lax.scan(
            functools.partial(block, version), at["table"][tokens[:, :-1]], at["blocks"]
        )
        chances = jax.nn.log_softmax((normalize(version, x) @ at["table"].T).astype(jnp.float32))
        return -jnp.take_along_axis(chances, tokens[:, 1:, None], -1).mean()

    return with_norm_of_slopes(loss, weights)


def random_arguments() -> tuple[Any, Any]:
    random = np.random.default_rng(0)

    def small(*shape: int) -> Any:
        return random.standard_normal(shape, np.float32) / 50

    blocks = {
        "qkv": small(LAYERS, WIDTH, 3 * WIDTH),
        "out": small(LAYERS, WIDTH, WIDTH),
        "up": small(LAYERS, WIDTH, 4 * WIDTH),
        "down": small(LAYERS, 4 * WIDTH, WIDTH),
    }
    tokens = random.integers(WORDS, size=(1, TOKENS + 1), dtype=np.int32)
    return {"table": small(WORDS, WIDTH), "blocks": blocks}, tokens


def main(folder: Path) -> None:
    arguments = random_arguments()
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / "arguments.npz", *jax.tree.leaves(arguments))
    for version in VERSIONS:
        lowered = jax.jit(functools.partial(step, version, jnp.float32)).lower(*arguments)
        (folder / f"{version}.mlir").write_text(lowered.as_text(debug_info=True))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
