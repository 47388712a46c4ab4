"""Reads and writes a part of a stored array, from one of an evaluation's threads.

Zarr passes every call to one event loop, whose thread copies each chunk. That would leave most
cores waiting. An array in a local folder is bound to no loop, so its asynchronous calls run on the
calling thread instead."""

import os
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ._boxes import Box, grid, key_of, part_of
from ._types import Host


class _InCallingThread(ThreadPoolExecutor):
    def submit(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*given, **named))
        return future


def _is_local_zarr(array: Any) -> bool:
    """A subclass or a wrapper may slice in its own way."""
    return (
        type(array).__module__.startswith("zarr.")
        and hasattr(array, "with_config")  # It came in Zarr 3.1.6.
        and isinstance(getattr(array.store, "root", None), os.PathLike)
    )


def _run(call: Coroutine[Any, Any, Any]) -> Any:
    import asyncio  # It is slow to import, and Zarr has done so.

    with asyncio.Runner() as runner:
        runner.get_loop().set_default_executor(_InCallingThread())
        return runner.run(call)


def read(array: Any, key: tuple[slice, ...]) -> Any:
    return _run(array.async_array.getitem(key)) if _is_local_zarr(array) else array[key]


async def _write_chunks(array: Any, box: Box, values: Host) -> None:
    """Given one chunk at a time, Zarr encodes it without first making a copy. It also compares all
    of a chunk with the fill value, to leave out an empty one, which one element can rule out."""
    unchecked = array.with_config({"write_empty_chunks": True})
    for chunk in grid(box, array.chunks):
        part = part_of(values, chunk, box)
        is_needed = (first := part.flat[0]) == first and first != array.metadata.fill_value
        await (unchecked if is_needed else array).setitem(key_of(chunk), part)


def write(array: Any, box: Box, values: Host) -> None:
    # A shard is written in one call, whose many chunks Zarr's own threads encode together.
    if _is_local_zarr(array) and not array.shards and values.dtype.kind in "biufc":
        _run(_write_chunks(array.async_array, box, values))
    else:
        array[key_of(box)] = values
