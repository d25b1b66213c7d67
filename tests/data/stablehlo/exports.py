"""Has JAX 0.10.2 export these functions, and run them on the arrays beside each export."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax

HERE = Path(__file__).resolve().parent


def symbolic(x: Any, taps: Any) -> Any:
    """Its sizes are b and 2 * n."""
    pairs = x.reshape(x.shape[0], -1, 2).sum(2)
    padded = jnp.pad(pairs, ((0, x.shape[0]), (1, 0)))
    smooth = lax.conv(x[:, None, :], taps[None, None, :], (2,), "SAME")
    noise = jax.random.uniform(jax.random.key(1), x.shape)
    window = lax.dynamic_slice(x, (taps.argmax(), 0), (1, x.shape[1] // 2))
    picked = x[jnp.arange(x.shape[0])[::-1]]
    return {
        "padded": padded[:, 1:],
        "smooth": smooth,
        "noise": noise + jnp.cumsum(x, 1),
        "window": window,
        "best": lax.top_k(picked, x.shape[1] // 2)[0],
        "scan": lax.scan(lambda c, row: (c + row.sum(), c), 0.0, jnp.log(jnp.abs(x)))[1],
    }


def varied(x: Any, n: Any) -> Any:
    """What JAX spells with custom calls, composites and narrow types."""
    table = jnp.asarray(np.arange(120).reshape(10, 12) % 3 == 0)
    return (
        lax.approx_max_k(x, 2)[0],
        lax.erf(x),
        lax.top_k(x, 2)[1],
        lax.exp(x, accuracy=lax.AccuracyMode.HIGHEST),
        x.astype(jnp.float8_e4m3fn).astype(jnp.float32),
        n.astype(jnp.int4).astype(jnp.int32),
        table ^ (n[0] > 0),
        jnp.linalg.cholesky(x @ x.T),
    )


def record(function: Callable[..., Any], shapes: list[Any], *arguments: Any) -> None:
    specs = export.symbolic_args_specs(arguments, shapes)
    exported = export.export(jax.jit(function))(*specs)
    name = function.__name__
    (HERE / f"{name}.jaxexport").write_bytes(exported.serialize())
    results = jax.tree.leaves(exported.call(*arguments))
    for kind, suffix, arrays in ("arg", "args", arguments), ("result", "results", results):
        named = {f"{kind}.{i}": array for i, array in enumerate(arrays)}
        np.savez_compressed(HERE / f"{name}.{suffix}.npz", **named)


if __name__ == "__main__":
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    x = np.random.default_rng(0).normal(size=(3, 8)).astype("f4")
    record(symbolic, ["b, 2*n", None], x, np.array([1, 2, -1], "f4"))
    record(varied, [None, None], x, np.array([3, -9, 20], "i4"))
