"""Checks that includes only go down the layers: include_rules.py PROJECT_ROOT."""

import re
import sys
from pathlib import Path

LAYERS = [
    "core",
    "io",
    "report",
    "message",
    "shape",
    "literal",
    "hlo",
    "memory",
    "graph",
    "document",
    "cli",
]
GENERATED = ["proto", "absl", "version.h"]
# Slow to compile, so each stays in one file.
HEAVY = ["cxxopts.hpp", "spdlog/", "nlohmann/"]


def faults(root: Path) -> list[str]:
    found = []
    files = [*root.glob("src/*/*.[ch]*"), *root.glob("plugins/*/*.[ch]*")]
    for path in files:
        in_src = path.parts[-3] == "src"
        allowed = LAYERS[: LAYERS.index(path.parent.name) + 1] if in_src else LAYERS
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            own = not in_src and "/" not in name and (path.parent / name).exists()
            if not own and (".." in name or name.split("/")[0] not in allowed + GENERATED):
                found.append(f"{path.relative_to(root)} may not include {name}")
    for heavy in HEAVY:
        users = [path.name for path in files if f"#include <{heavy}" in path.read_text()]
        if len(users) != 1 or not users[0].endswith(".cc"):
            found.append(f"{heavy} must be in one source file, not in {users}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
