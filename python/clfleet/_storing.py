"""Writes the values of nodes to arrays of any kind."""

import math
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from typing import Any

import numpy as np

from . import _access, _evaluate
from ._aliases import may_overlap
from ._boxes import Box, Shape, key_of, part_of, whole
from ._errors import ArgumentError
from ._evaluate import Evaluation
from ._in_place import commit, scratch_like
from ._layouts import pairs_in
from ._nodes import Known, Node, Reinterpreted, Source, View, walk
from ._operands import check_writable
from ._reading import slabs
from ._resident import DeviceArray
from ._results import new_result
from ._stored import arrays_behind, is_same_stored, is_stored, written_unit
from ._types import Host
from ._ufuncs import cast


def _start_writing(
    threads: Executor, target: Any, block: Box, values: Host
) -> Iterator[Future[None]]:
    unit = written_unit(target)
    for part in slabs(block, values.itemsize, unit) if unit else [block]:
        yield threads.submit(_access.write, target, part, part_of(values, part, block))


def _overlap(first: Any, second: Any) -> bool:
    if is_stored(first) or is_stored(second):
        return is_stored(first) and is_stored(second) and is_same_stored(first, second)
    plain = [np.asarray(each) if isinstance(each, np.ndarray) else each for each in (first, second)]
    return may_overlap(*plain)


def _is_read(target: Any, node: Node) -> bool:
    """A smaller array behind a target, such as its coordinates, is not what is written."""
    if isinstance(target, DeviceArray):
        return target._sharer() is not None
    found = (each.data for each in walk([node], enters_reductions=True) if isinstance(each, Source))
    sources = [inner for data in found for inner in arrays_behind(data)]
    size = math.prod(target.shape)
    written = [each for each in arrays_behind(target) if math.prod(each.shape) >= size]
    return any(_overlap(source, each) for source in sources for each in written)


def _store_alike(nodes: list[Node], targets: list[Any], known: Known) -> None:
    """Nodes of one shape and their targets' types."""
    # Each target needs a root of its own.
    roots = [n if n not in nodes[:i] else _copy_of(n) for i, n in enumerate(nodes)]
    evaluation = Evaluation(roots, whole(roots[0].shape), known, targets)
    stored = list(filter(evaluation.is_written_apart, targets))

    def write(block: Box, values: list[Any], threads: Executor) -> list[Future[None]]:
        pairs = zip(stored, values, strict=True)
        return [
            each for target, own in pairs for each in _start_writing(threads, target, block, own)
        ]

    evaluation.each_block(write)


def _copy_of(node: Node) -> Node:
    return View(node.shape, node.dtype, (node,), whole(node.shape))


def _check_target(node: Node, target: Any) -> None:
    is_assignable = is_stored(target) and hasattr(target, "__setitem__")
    if not is_assignable and not isinstance(target, DeviceArray):
        check_writable("output", target)
    if tuple(target.shape) != node.shape:
        raise ArgumentError(
            f"`output` has shape {tuple(target.shape)}, and the result {node.shape}"
        )


def _scratch_for(target: Any) -> Host | DeviceArray:
    if not is_stored(target):
        return scratch_like(target)
    if math.prod(target.shape) * target.dtype.itemsize > _evaluate.BLOCK_BYTES:
        raise ArgumentError(
            "the output is also a source, and too large to be made in memory first: "
            "store the result in another array"
        )
    return new_result(target.shape, target.dtype)


def _store_apart(nodes: Sequence[Node], targets: Sequence[Any]) -> None:
    """No target is a source."""
    by_shape: dict[Shape, tuple[list[Node], list[Any]]] = {}
    for node, target in zip(nodes, targets, strict=True):
        root = cast(node, target.dtype.newbyteorder("="))
        if isinstance(root, Reinterpreted) and isinstance(target, np.ndarray):
            root, target = root.arguments[0], pairs_in(target)  # The devices can write those.
        roots, arrays = by_shape.setdefault(root.shape, ([], []))
        roots.append(root)
        arrays.append(target)
    known: Known = {}
    for roots, arrays in by_shape.values():
        _store_alike(roots, arrays, known)


def store(node: Node, target: Any) -> None:
    """Converts as an assignment does. A target that is a source is written last, from a copy."""
    _check_target(node, target)
    target = np.asarray(target) if isinstance(target, np.ndarray) else target
    if not _is_read(target, node):
        _store_apart([node], [target])
        return
    _store_apart([node], [copy := _scratch_for(target)])
    if is_stored(target):
        target[key_of(whole(copy.shape))] = copy
    else:
        commit(target, copy)


def compute(nodes: Sequence[Node]) -> list[Host]:
    results = [new_result(node.shape, node.dtype) for node in nodes]
    _store_apart(nodes, results)
    return results
