"""The benchmark's rows for each family of kernels: families.py XLATOOL [WORDS...].

It runs in a Python that has JAX. With WORDS, it times only the families whose titles have one.
"""

import math
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)
RANDOM = np.random.default_rng(0)
LEAST_SECONDS, TRIES = 0.1, 3
NHWC = "NHWC", "HWIO", "NHWC"


@dataclass
class Family:
    title: str
    function: Callable[..., Any]
    arguments: Callable[[int], list[Any]]
    sizes: tuple[int, int]
    # The largest error of a result, relative to its norm.
    tolerance: float = 1e-3


def normal(*shape: int, dtype: Any = np.float32) -> Any:
    return RANDOM.standard_normal(shape).astype(dtype)


def below(limit: int, *shape: int, dtype: Any = np.int32) -> Any:
    return RANDOM.integers(limit, size=shape).astype(dtype)


def squares(count: int, dtype: Any = np.float32) -> Callable[[int], list[Any]]:
    return lambda n: [normal(n, n, dtype=dtype) for _ in range(count)]


def complex_squares(count: int) -> Callable[[int], list[Any]]:
    return lambda n: [normal(n, n) + 1j * normal(n, n) for _ in range(count)]


def definite(n: int) -> list[Any]:
    a = normal(n, n)
    return [a @ a.T / np.float32(n) + np.eye(n, dtype=np.float32), normal(n, n)]


def images(n: int, *filters: int) -> list[Any]:
    return [normal(8, n, n, 64), *([normal(*filters)] if filters else [])]


def convolve(x: Any, w: Any, stride: int = 1, groups: int = 1) -> Any:
    return lax.conv_general_dilated(
        x, w, (stride, stride), "SAME", dimension_numbers=NHWC, feature_group_count=groups
    )


def slopes(function: Callable[..., Any]) -> Callable[..., Any]:
    """The gradient of half the sum of the squares, in all arguments."""
    return lambda *args: jax.grad(lambda at: jnp.sum(function(*at) ** 2) / 2)(args)


def max_pool(x: Any) -> Any:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")


def fill_rows(x: Any) -> Any:
    return lax.fori_loop(1, len(x), lambda i, y: y.at[i].set(y[i - 1] / 2 + x[i]), x)


def magnitudes(function: Callable[..., Any]) -> Callable[..., Any]:
    """Returns the values, and only the norms of the vectors, whose signs are free."""
    return lambda x, *_: [r if r.ndim == 1 else jnp.sum(jnp.abs(r) ** 2) for r in function(x)]


def rolled(x: Any) -> Any:
    return jnp.pad(jnp.roll(x, 3, 1)[::-1], 1)


def to_fp8(x: Any) -> Any:
    return lax.bitcast_convert_type(x.astype(jnp.float8_e4m3fn), jnp.uint8)


def noise(x: Any) -> Any:
    return jax.random.normal(jax.random.key(x[0, 0].astype(np.int32)), x.shape, x.dtype)


def s32_product(a: Any, b: Any) -> Any:
    return jnp.matmul(a, b, preferred_element_type=jnp.int32)


SIDES, MATRICES, FACTORED, PICTURES = (512, 2048), (256, 1024), (128, 512), (14, 56)
BF16 = jnp.bfloat16
FAMILIES = [
    Family("Arithmetic", lambda a, b: jnp.where(a > b, a * b + a, b / 3), squares(2), SIDES),
    Family("Arithmetic, bf16", lambda a, b: a * b + a, squares(2, BF16), SIDES, 1e-2),
    Family("`exp`, `log`, `tanh`", lambda x: jnp.tanh(jnp.log(jnp.exp(x) + 1)), squares(1), SIDES),
    Family("The same, f64", lambda x: jnp.tanh(jnp.log(jnp.exp(x) + 1)), squares(1, float), SIDES),
    Family("`erf`", lax.erf, squares(1), SIDES),
    Family("`sin`, `pow`", lambda x: jnp.abs(jnp.sin(x)) ** x, squares(1), SIDES),
    Family("Cast to fp8", to_fp8, squares(1), SIDES),
    Family("Cast to s8", lambda x: (x * 20).astype(jnp.int8), squares(1), SIDES),
    Family("`random.normal`", noise, squares(1), SIDES),
    Family("Sums of rows", lambda x: x.sum(1), squares(1), SIDES),
    Family("Sums of columns", lambda x: x.sum(0), squares(1), SIDES),
    Family("`softmax`", jax.nn.softmax, squares(1), SIDES),
    Family("`argmax` of rows", lambda x: x.argmax(1), squares(1), SIDES),
    Family("`argmax` of all", jnp.argmax, squares(1), SIDES),
    Family("`cumsum`", lambda x: x.cumsum(1), squares(1), SIDES),
    Family("`cumlogsumexp`", lax.cumlogsumexp, lambda n: [normal(n)], (10_000, 100_000)),
    Family("Max pool", max_pool, images, PICTURES),
    Family("Its gradient", slopes(max_pool), images, PICTURES),
    Family("Transpose", lambda x: x.T + 1, squares(1), SIDES),
    Family("Roll, reverse and pad", rolled, squares(1), SIDES),
    Family("Gather of rows", lambda x, i: x[i], lambda n: [normal(n, n), below(n, n)], SIDES),
    Family("Gather", lambda x, i: x[i], lambda n: [normal(n), below(n, n, n)], MATRICES),
    Family(
        "Scatter of rows",
        lambda x, i: x.at[i].add(x),
        lambda n: [normal(n, n), below(n, n)],
        SIDES,
    ),
    Family(
        "Scatter",
        lambda x, i: jax.ops.segment_sum(x, i, 1000),
        lambda n: [normal(n * n), below(1000, n * n)],
        MATRICES,
    ),
    Family("Updates in a loop", fill_rows, squares(1), SIDES),
    Family("`sort`", jnp.sort, squares(1), MATRICES),
    Family("`argsort`", lambda x: jnp.argsort(x.ravel()), squares(1), FACTORED),
    Family("`top_k`", lambda x: lax.top_k(x, 10), squares(1), SIDES),
    Family("`approx_max_k`", lambda x: lax.approx_max_k(x, 10), squares(1), SIDES),
    Family("Product, f32", jnp.matmul, squares(2), MATRICES),
    Family("Product, bf16", jnp.matmul, squares(2, BF16), MATRICES, 1e-2),
    Family("Product, f64", jnp.matmul, squares(2, float), MATRICES),
    Family("Product, c64", jnp.matmul, complex_squares(2), MATRICES),
    Family("Product, s8", s32_product, lambda n: [below(99, n, n, dtype=np.int8)] * 2, MATRICES),
    Family("Product with a vector", lambda x: x @ x[0], squares(1), SIDES),
    Family("Products of 8 by 8", jnp.matmul, lambda n: [normal(n, 8, 8)] * 2, (1_000, 100_000)),
    Family("Convolution", convolve, lambda n: images(n, 3, 3, 64, 64), PICTURES),
    Family("Its gradient", slopes(convolve), lambda n: images(n, 3, 3, 64, 64), PICTURES),
    Family(
        "Depthwise convolution",
        lambda x, w: convolve(x, w, groups=64),
        lambda n: images(n, 3, 3, 1, 64),
        PICTURES,
    ),
    Family(
        "Gradient of patches",
        slopes(lambda x, w: convolve(x, w, stride=16)),
        lambda n: [normal(2, n, n, 3), normal(16, 16, 3, 192)],
        (64, 224),
    ),
    Family("FFT", jnp.fft.fft2, complex_squares(1), MATRICES),
    Family("Real FFT of rows", jnp.fft.rfft, squares(1), SIDES),
    Family("FFT of prime length", jnp.fft.fft, lambda n: [normal(n)], (10_007, 100_003)),
    Family("Cholesky", lambda a, _: jnp.linalg.cholesky(a), definite, MATRICES),
    Family("`solve`", jnp.linalg.solve, definite, MATRICES),
    Family(
        "`solve` of 4 by 4",
        jnp.linalg.inv,
        lambda n: [definite(4)[0] + normal(n, 4, 4) / 9],
        (1_000, 100_000),
    ),
    Family("QR", lambda a, _: jnp.linalg.qr(a), definite, MATRICES),
    Family("`eigh`", magnitudes(jnp.linalg.eigh), definite, FACTORED),
    Family("SVD", magnitudes(jnp.linalg.svd), squares(1), FACTORED),
    Family("SVD, c64", magnitudes(jnp.linalg.svd), complex_squares(1), FACTORED),
]


def peer_seconds(compiled: Callable[..., Any], args: list[Any]) -> float:
    """The mean CPU time of a run of compiled code."""
    runs, start = 0, time.process_time()
    while time.process_time() - start < LEAST_SECONDS:
        jax.block_until_ready(compiled(*args))
        runs += 1
    return (time.process_time() - start) / runs


def own_seconds(xlatool: str, folder: Path, runs: int) -> float:
    """The CPU time of a process that runs the function that many times, and writes its results."""
    np.save(folder / "runs.npy", np.int32(runs))
    command = xlatool, "-q", "run", "loop.mlir", "runs.npy", "arguments.npz", "-o", "results.npz"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def require_results(family: Family, folder: Path, expected: list[Any]) -> None:
    with np.load(folder / "results.npz") as results:
        for found, right in zip(results.values(), expected, strict=True):
            ours, theirs = found.view(right.dtype).astype(complex), np.asarray(right, complex)
            if not np.linalg.norm(ours - theirs) <= family.tolerance * np.linalg.norm(theirs):
                sys.exit(f"{family.title}: xlatool and jaxlib disagree")


def measure(xlatool: str, folder: Path, family: Family, size: int) -> str:
    args = jax.device_put(family.arguments(size))
    compiled = jax.jit(family.function).lower(*args).compile()
    expected = jax.tree.leaves(compiled(*args))

    # The interpreter moves nothing out of a loop, so each iteration does all the work.
    def loop(runs: Any, *args: Any) -> Any:
        start = [jnp.zeros_like(result) for result in expected]
        return lax.fori_loop(0, runs, lambda *_: jax.tree.leaves(family.function(*args)), start)

    lowered = jax.jit(loop, keep_unused=True).lower(np.int32(0), *args)
    (folder / "loop.mlir").write_text(lowered.as_text())
    np.savez(folder / "arguments.npz", *args)
    once = min(own_seconds(xlatool, folder, 1) for _ in range(TRIES))
    require_results(family, folder, expected)
    more = 1
    while own_seconds(xlatool, folder, 1 + more) - once < LEAST_SECONDS:
        more *= 4
    # The sides take turns, so that a slow moment of a shared machine does not hit only one.
    theirs = many = math.inf
    for _ in range(TRIES):
        theirs = min(theirs, peer_seconds(compiled, args))
        many = min(many, own_seconds(xlatool, folder, 1 + more))
    ours = (many - once) / more
    ratio = "< 0.1" if 20 * ours < theirs else f"{ours / theirs:.1f}"
    return f" {size:,} | {1000 * ours:.2f} ms | {ratio} |"


def main(xlatool: str, words: list[str]) -> None:
    print("\n| Family | Size | Time | Of jaxlib's | Size | Time | Of jaxlib's |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for family in FAMILIES:
            if not words or any(word in family.title for word in words):
                cells = [measure(xlatool, Path(scratch), family, size) for size in family.sizes]
                print(f"| {family.title} |", *cells, sep="", flush=True)


if __name__ == "__main__":
    main(str(Path(sys.argv[1]).resolve()), sys.argv[2:])
