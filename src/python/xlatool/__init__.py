"""Asks xlatool about a function, a lowered or compiled program, or a path.

    xlatool.memory(step, params, batch, chip="h100")
    xlatool.run(step, params, batch, trace="nan")
    step = xlatool.watch(step, "folder")

Keywords are the command's options. This package only starts the binary, and imports JAX or
TensorFlow only when it is given one of their functions.
"""

from ._binary import binary_version
from ._page import Report
from ._questions import Needs, Question, Run
from ._result import Error, NanError, Result
from ._snapshot import save
from ._watch import watch

check = Question("check", Needs.COMPILED)
info = Question("info", Needs.MODULE)
memory = Question("memory", Needs.COMPILED)
cost = Question("cost", Needs.COMPILED)
sharding = Question("sharding", Needs.COMPILED)
profile = Question("profile", Needs.PROFILE)
run = Run()
report = Report()
diverge = Question("diverge", Needs.VALUES, subjects=2)
diff = Question("diff", Needs.MODULE, subjects=2)

__all__ = [
    "Error",
    "NanError",
    "Result",
    "check",
    "cost",
    "diff",
    "diverge",
    "info",
    "memory",
    "profile",
    "report",
    "run",
    "save",
    "sharding",
    "watch",
]


def __getattr__(name: str) -> str:
    if name == "__version__":
        return binary_version()
    raise AttributeError(f"module 'xlatool' has no attribute {name!r}")
