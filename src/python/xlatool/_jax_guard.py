"""Runs a step so that its arguments outlive it, and looks for NaNs in what it gives."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
from jax.tree_util import keystr

from ._jax_arrays import as_array, can_hold_nan, copies_of, find_nans, leaves_of
from ._jax_call import (
    Key,
    argument_names,
    by_key,
    donated_keys,
    freeze,
    from_keys,
    is_jit,
    is_variable,
    labelled_arrays,
    name_of,
    trace_call,
)
from ._jax_program import JaxProgram
from ._npz import Array

# With its arguments, a larger result would take a snapshot past 2 GiB, where it has no place.
MOST_RECORDED_BYTES = 1 << 30


@dataclass
class GuardedCall:
    step: Any
    result: Any
    # The labels of the results that hold a NaN. The rest is set only if there are some.
    nans: list[str]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    # All arrays of the arguments as the call left them, by their labels.
    afterwards: dict[str, Any]

    @property
    def name(self) -> str:
        return "the step" if isinstance(self.step, jax.stages.Compiled) else name_of(self.step)

    @property
    def is_jitted(self) -> bool:
        return is_jitted(self.step)

    @functools.cached_property
    def program(self) -> JaxProgram:
        # A function with state of its own has moved on, so its trace would be of another call.
        with jax.check_tracer_leaks(not self.is_jitted):
            return JaxProgram(self.step, self.args, self.kwargs)

    def drop_results(self) -> None:
        """Frees their memory on the devices, which a trace there needs."""
        self.result, self.afterwards = None, {}

    def recorded(self) -> dict[str, Array]:
        """Returns what the device gave for each of the program's results, if all is known."""
        updated = sorted(self.program.call.updated) if self.program.call else []
        if not self.afterwards.keys() >= set(updated):
            return {}
        returned = leaves_of(freeze({0: self.result}, traces_numbers=True)[0])
        leaves = [*returned, *(self.afterwards[label] for label in updated)]
        if sum(getattr(leaf, "nbytes", 0) for leaf in leaves) > MOST_RECORDED_BYTES:
            return {}
        return {f"arr_{number}": as_array(leaf, "a result") for number, leaf in enumerate(leaves)}


def is_jitted(step: Any) -> bool:
    """Whether jit is all that it does, so that tracing it has no effect."""
    if inspect.ismethod(step):
        return is_jit(step.__func__)
    return isinstance(step, jax.stages.Compiled) or hasattr(type(step), "lower") or is_jit(step)


@dataclass
class Plan:
    """What a step does to arguments of one structure."""

    donated: set[Key]
    # The step must get these very objects, since it may change them.
    mutable: set[Key]
    # Of a plain function, only its first call tells what it donates.
    is_guess: bool = False


class Guard:
    def __init__(self, step: Callable[..., Any], reuses_memory: bool) -> None:
        self.step = step
        self.plans: dict[Any, Plan] = {}
        # On a CPU, fresh memory costs more than the copy. So the arrays that the user has donated
        # to one call take the copies of the next.
        self.reuses_memory = reuses_memory
        self.spares: list[jax.Array] = []

    def plan(self, arguments: Mapping[Key, Any]) -> Plan:
        keys = list(arguments)
        if not is_jitted(self.step):
            return Plan(set(keys), set(keys), is_guess=True)
        if isinstance(self.step, jax.stages.Compiled):
            return Plan(donated_keys(self.step, keys), set())
        donated = trace_call(self.step, *from_keys(arguments)).donated
        mutable = {key for key in keys if has_variables(arguments[key]) and not is_jit(self.step)}
        return Plan(donated & set(keys), mutable)

    def run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> GuardedCall | None:
        """Returns None, without a call, if the arguments are being traced."""
        arguments = by_key(args, kwargs)
        flat = {key: jax.tree.flatten(tree) for key, tree in arguments.items()}
        if any(isinstance(leaf, jax.core.Tracer) for leaves, _ in flat.values() for leaf in leaves):
            return None
        signature = tuple((key, len(leaves)) for key, (leaves, _) in flat.items())
        if signature not in self.plans:
            self.plans[signature] = self.plan(arguments)
        plan = self.plans[signature]

        originals = [x for key in flat if key in plan.donated for x in flat[key][0] if is_live(x)]
        copies = copies_of(originals, self.take_spares(originals))
        copy_of = {id(original): copy for original, copy in zip(originals, copies, strict=True)}

        def rebuilt(key: Key) -> Any:
            leaves, tree = flat[key]
            replaced = copy_of if key in plan.donated else {}
            return jax.tree.unflatten(tree, [replaced.get(id(leaf), leaf) for leaf in leaves])

        # The step gets the copies where it can, so that the user's own arrays stay valid.
        given = {**arguments, **{key: rebuilt(key) for key in plan.donated - plan.mutable}}
        given_args, given_kwargs = from_keys(given)
        result = self.step(*given_args, **given_kwargs)

        old = {id(leaf) for key in plan.mutable for leaf in flat[key][0]}
        changed = jax.tree.leaves([arguments[key] for key in plan.mutable])
        outputs = jax.tree.leaves(result) + [leaf for leaf in changed if id(leaf) not in old]
        outputs = list(filter(can_hold_nan, outputs))
        if any(isinstance(leaf, jax.core.Tracer) for leaf in outputs):
            return GuardedCall(self.step, result, [], args, kwargs, {})
        bad = {id(leaf) for leaf, has in zip(outputs, find_nans(outputs), strict=True) if has}
        if bad:
            before = {**arguments, **{key: rebuilt(key) for key in plan.mutable}}
            return self.undo(result, bad, arguments, before)
        if plan.is_guess:
            plan.donated = {key for key in flat if any(map(is_deleted, flat[key][0]))}
            plan.is_guess = False
        elif self.reuses_memory and copies and is_on_cpu(copies[0]):
            pairs = zip(originals, copies, strict=True)
            self.spares = [
                a if b.is_deleted() else b for a, b in pairs if is_deleted(a) or is_deleted(b)
            ]
        return GuardedCall(self.step, result, [], args, kwargs, {})

    def take_spares(self, originals: list[jax.Array]) -> list[jax.Array]:
        """Returns the spares if each can hold an original's copy, and none is an original."""
        spares, self.spares = self.spares, []
        if len(spares) != len(originals) or {*map(id, spares)} & {*map(id, originals)}:
            return []
        fit = all(
            is_live(spare) and spare.aval == array.aval and spare.sharding == array.sharding
            for spare, array in zip(spares, originals, strict=True)
        )
        return spares if fit and len({*map(id, spares)}) == len(spares) else []

    def undo(
        self, result: Any, bad: set[int], arguments: dict[Key, Any], before: dict[Key, Any]
    ) -> GuardedCall:
        """Names the leaves whose ids are `bad`, and gives NNX's variables their old values."""
        afterwards = labelled_arrays(arguments, argument_names(self.step, list(arguments)))
        returned = {f"result{keystr(path)}": x for path, x in jax.tree.leaves_with_path(result)}
        nans = [label for label, x in {**returned, **afterwards}.items() if id(x) in bad]
        # The result may hold the variables that are about to be reset.
        result = freeze({0: result}, traces_numbers=True)[0]
        for key, tree in arguments.items():
            if before[key] is not tree and has_variables(tree):
                nnx = sys.modules["flax.nnx"]
                nnx.update(tree, nnx.state(before[key]))
                before[key] = tree
        return GuardedCall(
            self.step, result, nans or ["an argument"], *from_keys(before), afterwards
        )


def has_variables(tree: Any) -> bool:
    return any(map(is_variable, jax.tree.leaves(tree, is_leaf=is_variable)))


def is_live(leaf: object) -> bool:
    return isinstance(leaf, jax.Array) and not leaf.is_deleted()


def is_deleted(leaf: object) -> bool:
    return isinstance(leaf, jax.Array) and leaf.is_deleted()


def is_on_cpu(array: jax.Array) -> bool:
    return bool(next(iter(array.sharding.device_set)).platform == "cpu")
