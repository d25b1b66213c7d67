"""Made the dumps in this folder: train.py FOLDER [SCALE].

The step has a fault: it takes the logarithm of a variance that can be negative.
"""

import os
import sys
from typing import Any

os.environ["XLA_FLAGS"] = (
    f"--xla_dump_to={sys.argv[1]} --xla_dump_hlo_as_proto --xla_dump_hlo_snapshots"
)

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402
import numpy as np  # noqa: E402


def step(params: Any, x: Any) -> Any:
    hidden = jnp.tanh(x @ params["w"])
    if len(sys.argv) > 2:
        hidden = hidden * float(sys.argv[2])
    log_var = jnp.log(params["var"] + hidden**2)
    return log_var, log_var.mean(axis=0)


jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
random = np.random.default_rng(0)
params = {"w": random.normal(size=(8, 4)).astype("f4"), "var": np.array([1, 1, -0.92, 1], "f4")}
for batch in (6, 5):
    jax.block_until_ready(jax.jit(step)(params, random.normal(size=(batch, 8)).astype("f4")))
