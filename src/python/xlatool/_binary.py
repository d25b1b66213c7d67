"""Finds the binary, turns keywords into its options, and starts it."""

from __future__ import annotations

import contextlib
import difflib
import functools
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path
from typing import Any, Protocol

from ._notebook import cell_names
from ._result import Error, Result

Row = dict[str, Any]
Done = subprocess.CompletedProcess[str]

# The package sets these options itself, so they are not offered as keywords.
RESERVED = {"json", "json-to", "html-to", "help", "engine"}
NO_RESULT = ": no result recorded\n"
ERROR_PREFIX = "xlatool: error: "


@functools.cache
def find_binary() -> str:
    """Returns $XLATOOL, or the binary that was installed with this package, or that on the PATH."""
    if named := os.environ.get("XLATOOL"):
        return os.path.abspath(named)
    folder = Path(__file__).parent.parent
    installed = [
        Path(str(file.locate()))
        for distribution in metadata.distributions(name="xlatool", path=[str(folder)])
        for file in distribution.files or []
        if file.name == "xlatool"
    ]
    # `pip install --target` moves the binary without noting it.
    for path in *installed, folder / "bin/xlatool":
        if path.is_file():
            return str(path.resolve())
    if found := shutil.which("xlatool"):
        return found
    raise Error("cannot find the binary xlatool; install the wheel, or set $XLATOOL to its path")


def binary_version() -> str:
    return subprocess.check_output([find_binary(), "--version"], text=True).split()[-1]


@contextlib.contextmanager
def writing(place: Path | str) -> Iterator[None]:
    """Turns a failure to write, as on a full disk, into an Error that names the place."""
    try:
        yield
    except OSError as error:
        raise Error(f"{place}: cannot write: {error.strerror}") from error


@contextlib.contextmanager
def scratch_folder(within: Path | None = None) -> Iterator[Path]:
    """Gives a folder for the binary's inputs, and removes it afterwards."""
    with writing(within or "the temporary folder"):
        scratch = tempfile.TemporaryDirectory(prefix=".xlatool-", dir=within)
    with scratch as folder:
        yield Path(folder).absolute()


class Engine(Protocol):
    """Runs probed programs for the binary. plugins/run/engine.h describes the messages."""

    gives_nan: Callable[[], bool | None]
    platform: str

    def compile(self, module: bytes) -> None: ...

    def run(self, table: bytes) -> bytes: ...


def serve(engine: Engine, channel: socket.socket) -> None:
    """Answers until the binary ends."""
    with channel.makefile("rb") as requests:
        while line := requests.readline():
            word, size = line.split()
            content, answer = requests.read(int(size)), b""
            if word == b"compile":
                engine.compile(content)
            elif word == b"run":
                answer = engine.run(content)
            elif word == b"platform":
                answer = engine.platform.encode()
            elif (gives_nan := engine.gives_nan()) is not None:
                answer = b"nan" if gives_nan else b"finite"
            channel.sendall(b"%d\n%s" % (len(answer), answer))


def run_with_engine(run: Callable[..., Done], words: Sequence[str], engine: Engine) -> Done:
    """The engine works in this thread, which has the user's settings, such as the mesh."""
    ours, theirs = socket.socketpair()

    def run_binary() -> Done:
        with theirs:
            command, *rest = words
            return run([command, f"--engine={theirs.fileno()}", *rest], pass_fds=[theirs.fileno()])

    with ThreadPoolExecutor(1) as pool, ours:
        done = pool.submit(run_binary)
        serve(engine, ours)
    return done.result()


def start(
    words: Sequence[str], scratch: Path | None = None, engine: Engine | None = None
) -> tuple[int, str]:
    """Returns the exit status and stdout. Notes go to sys.stderr, which a notebook shows."""
    columns = shutil.get_terminal_size(fallback=(0, 0)).columns if sys.stdout.isatty() else 0
    environment = {**os.environ, "COLUMNS": str(columns)} if columns else None

    def run(words: Sequence[str], pass_fds: Sequence[int] = ()) -> Done:
        try:
            return subprocess.run(
                [find_binary(), *words],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                env=environment,
                pass_fds=pass_fds,
                check=False,
            )
        except OSError as error:
            raise Error(f"{find_binary()}: cannot start: {error.strerror}") from error

    done = run_with_engine(run, words, engine) if engine else run(words)
    output = without_folder(done.stdout, scratch)
    messages = without_folder(without_own_notes(done.stderr, scratch), scratch)
    if done.returncode < 0:
        raise Error(
            f"xlatool {words[0]} was ended by signal {-done.returncode}\n{messages}".strip()
        )
    if done.returncode > 1:
        raise Error((output + messages.replace(ERROR_PREFIX, "")).strip())
    sys.stderr.write(messages)
    return done.returncode, output


def without_own_notes(messages: str, scratch: Path | None) -> str:
    """The package's own snapshots never have a result, and the user need not hear of that."""
    lines = messages.splitlines(keepends=True)
    own = f"xlatool: note: {scratch}{os.sep}"
    return "".join(
        line for line in lines if not (line.startswith(own) and line.endswith(NO_RESULT))
    )


def without_folder(text: str, scratch: Path | None) -> str:
    """The scratch folder is gone when the user reads about it, so only a file's name is kept."""
    return text.replace(f"{scratch}{os.sep}", "") if scratch else text


def parse_rows(lines: str) -> list[Row]:
    # Unlike splitlines, this does not split at the separators of Unicode that a name may hold.
    return [json.loads(line) for line in lines.split("\n") if line]


@functools.cache
def description(command: str) -> Row:
    """Returns the command's summary, details and parameters, as the binary states them."""
    return parse_rows(start(["help", *command.split(), "--json"])[1])[0]


def options_of(command: str) -> dict[str, Row]:
    """Returns the command's options by their keywords. `--from` is `from_`."""
    return {
        "from_" if parameter["name"] == "from" else parameter["name"].replace("-", "_"): parameter
        for parameter in description(command)["parameters"]
        if parameter["kind"] in ("option", "flag") and parameter["name"] not in RESERVED
    }


def option_words(command: str, options: Mapping[str, object]) -> list[str]:
    """A list repeats its option, and a dictionary gives one KEY=VALUE for each item."""
    known = options_of(command)
    words = []
    for keyword, value in options.items():
        if keyword not in known:
            guess = "".join(
                f"did you mean {name}? " for name in difflib.get_close_matches(keyword, known, 1)
            )
            raise Error(
                f"{command}: unknown option {keyword!r}; {guess}"
                "The function's own keyword arguments go in kwargs={...}"
            )
        option = known[keyword]
        if value is None:
            values: Sequence[object] = []
        elif option["kind"] == "flag":
            values = ["true" if value else "false"]
        elif isinstance(value, Mapping):
            values = [f"{key}={item}" for key, item in value.items()]
        elif isinstance(value, list | tuple):
            takes_commas = "," in option["value"]
            values = [",".join(map(str, value))] if takes_commas else value
        else:
            values = [value]
        words += [f"--{option['name']}={item}" for item in values]
    return words


def ask(
    command: str,
    inputs: Sequence[Path | str],
    options: Sequence[str],
    scratch: Path,
    engine: Engine | None = None,
) -> Result:
    """Runs a command once, and takes its answer as text, rows and HTML."""
    rows, html = scratch / "answer.json", scratch / "answer.html"
    names = [f"--source-name={file}={name}" for file, name in cell_names().items()]
    copies = [f"--json-to={rows}", f"--html-to={html}"]
    words = [*command.split(), *names, *options, *copies, "--", *map(str, inputs)]
    status, text = start(words, scratch, engine)
    return Result(
        rows=parse_rows(without_folder(rows.read_text("utf-8"), scratch)),
        ok=status == 0,
        text=text,
        html=without_folder(html.read_text("utf-8"), scratch),
    )


def find_chip(name: str, chip_file: object = None) -> Row | None:
    """Returns the chip with this name or this `device_kind`, if the binary knows it."""
    options = option_words("chips", {"chip_file": chip_file})
    try:
        return parse_rows(start(["chips", "--json", *options, "--", name])[1])[0]
    except Error:
        return None


def is_chip(device_kind: str, chip: Row) -> bool:
    own = find_chip(device_kind)
    return own is not None and own["name"] == chip["name"]
