"""Two ways to hook a library: wrap one of its functions, or surround its import."""

import functools
import importlib.abc
import importlib.util
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def wraps(owner: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Decorator that replaces `owner.name` with a wrapper, which gets the original first.

    It fails at once if an upgrade of the library has removed `owner.name`.
    """
    original = getattr(owner, name)

    def replace(wrapper: Callable[..., Any]) -> None:
        @functools.wraps(original)
        def replacement(*arguments: Any, **options: Any) -> Any:
            return wrapper(original, *arguments, **options)

        setattr(owner, name, replacement)

    return replace


ImportContext = Callable[[], AbstractContextManager[None]]


def around_import(
    name: str, context: ImportContext, before: Callable[[], None] = lambda: None
) -> None:
    """Run the body of module `name` inside `context()`. `before` runs before the search for it."""
    if name in sys.modules:
        raise RuntimeError(f"{name} was imported before it could be hooked")
    sys.meta_path.insert(0, _Finder(name, context, before))


class _Finder(importlib.abc.MetaPathFinder):
    def __init__(self, name: str, context: ImportContext, before: Callable[[], None]) -> None:
        self._name = name
        self._before = before
        self._context = context
        self._searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self._name or self._searching:
            return None
        self._searching = True
        try:
            self._before()
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec and spec.loader:
            self._wrap(spec.loader)
        return spec

    def _wrap(self, loader: Any) -> None:
        execute = loader.exec_module

        def exec_module(module: ModuleType) -> None:
            with self._context():
                execute(module)

        loader.exec_module = exec_module
