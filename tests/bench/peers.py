"""What a user would write in place of xlatool: peers.py ACTION FILE..."""

import collections
import json
import sys
import warnings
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


def profile(path: str) -> None:
    """The calls and the time of each instruction."""
    from jax.profiler import ProfileData

    warnings.simplefilter("ignore", DeprecationWarning)
    calls, time = collections.Counter[str](), collections.Counter[str]()
    for line in (line for plane in ProfileData.from_file(path).planes for line in plane.lines):
        for event in line.events:
            if name := dict(event.stats).get("hlo_op"):
                calls[name] += 1
                time[name] += event.duration_ns
    print(json.dumps({name: [calls[name], time[name]] for name in calls}))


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
