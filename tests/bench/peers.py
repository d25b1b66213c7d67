"""What a user would write in place of xlatool: peers.py stats|diff|print|parse|lower|run FILE..."""

import json
import sys
from pathlib import Path


def stats(path: str) -> None:
    import numpy as np

    values = np.load(path)
    if values.dtype.kind == "V":
        import ml_dtypes

        values = values.view(ml_dtypes.bfloat16).astype(np.float32)
    found = {"min": values.min(), "max": values.max(), "mean": values.mean(), "std": values.std()}
    found["nan"] = np.isnan(values).sum()
    print(json.dumps({key: float(value) for key, value in found.items()}))


def diff(a: str, b: str) -> None:
    import numpy as np

    sys.exit(0 if np.allclose(np.load(a), np.load(b), rtol=1e-5, atol=0) else 1)


def hlo(action: str, path: str) -> None:
    from jaxlib import _hlo

    if action == "print":
        module = _hlo.HloModule.from_serialized_hlo_module_proto(Path(path).read_bytes())
        sys.stdout.write(module.to_string())
    else:
        module = _hlo.hlo_module_from_text(Path(path).read_text())
        sys.stdout.buffer.write(module.as_serialized_hlo_module_proto())


def lower(path: str) -> None:
    """From StableHLO to a proto."""
    from jaxlib import _jax

    computation = _jax.mlir.mlir_module_to_xla_computation(Path(path).read_text())
    sys.stdout.buffer.write(computation.as_serialized_hlo_module_proto())


def run(folder: str) -> None:
    """Loads, compiles and runs an unpacked snapshot. jaxlib takes only StableHLO."""
    import jax
    import numpy as np
    from jax.extend.backend import get_backend
    from jaxlib import _jax

    code = _jax.mlir.hlo_to_stablehlo(Path(folder, "module.pb").read_bytes())
    program = get_backend().compile_and_load(code, jax.devices()[:1], _jax.CompileOptions())
    count = len(list(Path(folder).glob("arg.*.npy")))
    arguments = [jax.device_put(np.load(f"{folder}/arg.{i}.npy")) for i in range(count)]
    results = {f"result.{i}": array for i, array in enumerate(program.execute(arguments))}
    np.savez(sys.stdout.buffer, **results)


if __name__ == "__main__":
    action, *files = sys.argv[1:]
    if action in ("print", "parse"):
        hlo(action, *files)
    else:
        globals()[action](*files)
