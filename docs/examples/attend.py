"""Made the profiles in this folder: taskset -c 0 attend.py FOLDER [top]."""

import sys
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np


def layer(x: Any, w: Any) -> Any:
    scores = (x @ w["query"]) @ (x @ w["key"]).T
    if len(sys.argv) > 2:
        scores = jnp.where(scores >= jnp.sort(scores)[:, -32, None], scores, -jnp.inf)
    x += jax.nn.softmax(scores / 16) @ x
    hidden = jax.nn.gelu(x @ w["up"])
    return x + hidden @ w["down"], None


@jax.jit
def predict(weights: Any, x: Any) -> Any:
    return jax.lax.scan(layer, x, weights)[0]


jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
random = np.random.default_rng(0)
sizes = {"query": (256, 256), "key": (256, 256), "up": (256, 1024), "down": (1024, 256)}
weights = {name: random.normal(size=(6, *size)).astype("f4") / 32 for name, size in sizes.items()}
x = random.normal(size=(512, 256)).astype("f4")
predict(weights, x).block_until_ready()
options = jax.profiler.ProfileOptions()
options.python_tracer_level = 0
with jax.profiler.trace(sys.argv[1], profiler_options=options):
    for _ in range(5):
        predict(weights, x).block_until_ready()
