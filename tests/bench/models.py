"""The benchmark's rows for programs of real size: models.py XLATOOL [WORDS...].

It runs in a Python that has JAX. With WORDS, it times only the programs whose titles have one.
"""

import functools
import json
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gpt_versions
import jax
import jax.numpy as jnp
import numpy as np
from diverging import Usage, usage_of

TURNS, RUNS_PER_TURN = 3, 2
RANDOM = np.random.default_rng(0)


@dataclass
class Model:
    title: str
    function: Callable[..., Any]
    arguments: Callable[[], tuple[Any, ...]]
    tolerance: float = 1e-3
    has_precision_row: bool = False


def residual_network(filters: Any, images: Any) -> Any:
    def loss(at: Any) -> Any:
        x = images
        for weights in at:
            y = jax.lax.conv_general_dilated(
                x, weights, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC")
            )
            x += jax.nn.relu(jax.nn.standardize(y, (0, 1, 2)))
        return jnp.square(x).mean()

    return gpt_versions.with_norm_of_slopes(loss, filters)


def filters_and_images() -> tuple[Any, ...]:
    filters = list(RANDOM.standard_normal((16, 3, 3, 64, 64), np.float32) / 50)
    return filters, RANDOM.standard_normal((8, 56, 56, 64), np.float32)


def factorizations(matrix: Any) -> Any:
    """Returns the norm of each factor, which does not depend on signs."""
    definite = matrix @ matrix.T + jnp.identity(len(matrix))
    factors = [*jnp.linalg.svd(matrix), *jnp.linalg.eigh(definite), *jnp.linalg.qr(matrix)]
    factors += [jnp.linalg.cholesky(definite), jnp.linalg.solve(definite, matrix)]
    return [jnp.linalg.norm(factor) for factor in factors]


def transformer(dtype: Any) -> Callable[..., Any]:
    return functools.partial(gpt_versions.step, "original", dtype)


MODELS = [
    Model("Transformer, f32", transformer(jnp.float32), gpt_versions.random_arguments),
    Model(
        "Transformer, bf16", transformer(jnp.bfloat16), gpt_versions.random_arguments, 2e-2, True
    ),
    Model("ResNet", residual_network, filters_and_images),
    Model(
        "Factorizations",
        factorizations,
        lambda: (RANDOM.standard_normal((512, 512), np.float32) / 20,),
    ),
]


def prepare(model: Model, folder: Path) -> Callable[[], list[float]]:
    """Writes the program and its arguments. Returns a function that runs XLA's compiled code."""
    arguments = jax.device_put(model.arguments())
    lowered = jax.jit(model.function).lower(*arguments)
    (folder / "model.mlir").write_text(lowered.as_text(debug_info=True))
    np.savez(folder / "arguments.npz", *jax.tree.leaves(arguments))
    compiled = lowered.compile()
    return lambda: [float(result) for result in compiled(*arguments)]


def cpu_seconds(work: Callable[[], Any]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def best(runs: list[Usage]) -> Usage:
    return min(runs, key=lambda usage: usage.cpu)


def print_rows(xlatool: str, folder: Path, model: Model) -> None:
    run_in_xla = prepare(model, folder)
    expected = run_in_xla()
    command = xlatool, "-q", "run", "model.mlir", "arguments.npz", "--json"
    # The sides take turns, so that a slow minute of a shared machine does not hit only one. Each
    # runs twice in a row, since a virtual machine is slow to give out memory that has lain unused.
    their_times, plain_runs, traced_runs = [], [], []
    turn = range(RUNS_PER_TURN)
    for _ in range(TURNS):
        their_times += [cpu_seconds(run_in_xla) for _ in turn]
        if model.has_precision_row:
            traced_runs += [usage_of(folder, *command, "--trace", "precision") for _ in turn]
        plain_runs += [usage_of(folder, *command) for _ in turn]
    theirs, ours = min(their_times), best(plain_runs)
    found = [json.loads(line)["mean"] for line in ours.output.splitlines()]
    if not np.allclose(found, expected, rtol=model.tolerance):
        sys.exit(f"{model.title}: xlatool gives {found}, and jaxlib {expected}")
    print(
        f"| {model.title} | {ours.cpu:.2f} s | {ours.mebibytes:,.0f} MiB "
        f"| {ours.cpu / theirs:.2f} of XLA's {theirs:.2f} s |",
        flush=True,
    )
    if not model.has_precision_row:
        return
    traced = best(traced_runs)
    rows = [json.loads(line) for line in traced.output.splitlines()]
    errors = [row["error"] for row in rows if "result" in row]
    if not errors or not all(0 < error < model.tolerance for error in errors):
        sys.exit(f"{model.title}: the errors of its results cannot be {errors}")
    print(
        f"| The same, `--trace precision` | {traced.cpu:.2f} s | {traced.mebibytes:,.0f} MiB "
        f"| {traced.cpu / ours.cpu:.1f} runs, in {traced.mebibytes / ours.mebibytes:.1f} "
        "times the memory |",
        flush=True,
    )


def main(xlatool: str, words: list[str]) -> None:
    print("\n| Program | CPU | Memory | Compared |\n|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for model in MODELS:
            if not words or any(word in model.title for word in words):
                print_rows(xlatool, Path(scratch), model)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), sys.argv[2:])
