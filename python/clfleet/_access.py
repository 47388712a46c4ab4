"""Reads and writes a part of a stored array, from one of an evaluation's threads.

Zarr passes every call to one event loop, whose thread copies each chunk and compares it with the
fill value. That is a fifth of the work, and would leave most cores waiting. An array in a local
folder is bound to no loop, so its asynchronous calls run on the calling thread instead."""

import os
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ._types import Host

Key = tuple[slice, ...]


class _InCallingThread(ThreadPoolExecutor):
    def submit(self, function: Callable[..., Any], /, *given: Any, **named: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(*given, **named))
        return future


def _is_local_zarr(array: Any) -> bool:
    """A subclass or a wrapper may slice in its own way."""
    return (
        type(array).__module__.startswith("zarr.")
        and hasattr(array, "async_array")
        and isinstance(getattr(array.store, "root", None), os.PathLike)
    )


def _run(call: Coroutine[Any, Any, Any]) -> Any:
    import asyncio  # It is slow to import, and Zarr has done so.

    with asyncio.Runner() as runner:
        runner.get_loop().set_default_executor(_InCallingThread())
        return runner.run(call)


def read(array: Any, key: Key) -> Any:
    return _run(array.async_array.getitem(key)) if _is_local_zarr(array) else array[key]


def write(array: Any, key: Key, values: Host) -> None:
    # A shard is written in one call, whose many chunks Zarr's own threads encode together.
    if _is_local_zarr(array) and not array.shards:
        _run(array.async_array.setitem(key, values))
    else:
        array[key] = values
