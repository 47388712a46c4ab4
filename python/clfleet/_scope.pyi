from contextvars import ContextVar
from typing import Any, Self

entered: ContextVar[tuple[Any, Any] | None]

class Scope:
    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...
