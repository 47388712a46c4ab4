from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Self

entered: ContextVar[tuple[Any, Any] | None]

def store(owner: Any, field: str, make: Callable[..., Any], arguments: tuple[Any, ...]) -> Any: ...

class Scope:
    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...
