"""Decorators that turn a plan into a method: a plain one on `Brain`, an awaitable one on `AsyncBrain`."""

from collections.abc import Callable, Coroutine
from functools import wraps
from types import MethodType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, overload

from brain_client.pagination import AsyncPaginator, Item, Listing, Paginator
from brain_client.plans import Plan, Result

if TYPE_CHECKING:
    from brain_client.resource import Resource
    from brain_client.runners import AsyncRunner, SyncRunner

Arguments = ParamSpec("Arguments")


class _Method:
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self.__doc__ = function.__doc__

    def _bind(self, resource: "Resource[Any] | None", how: str) -> Any:
        if resource is None:
            return self._function
        return MethodType(wraps(self._function)(getattr(resource._runner, how)(self._function)), resource)


class operation(_Method, Generic[Arguments, Result]):
    def __init__(self, plan: Callable[Concatenate[Any, Arguments], Plan[Result]]) -> None:
        super().__init__(plan)

    @overload
    def __get__(self, resource: None, owner: type) -> Callable[Concatenate[Any, Arguments], Plan[Result]]: ...
    @overload
    def __get__(self, resource: "Resource[SyncRunner]", owner: type) -> Callable[Arguments, Result]: ...
    @overload
    def __get__(
        self, resource: "Resource[AsyncRunner]", owner: type
    ) -> Callable[Arguments, Coroutine[Any, Any, Result]]: ...
    def __get__(self, resource: Any, owner: type) -> Any:
        return self._bind(resource, "method")


class listing(_Method, Generic[Arguments, Item]):
    def __init__(self, describe: Callable[Concatenate[Any, Arguments], Listing[Item]]) -> None:
        super().__init__(describe)

    @overload
    def __get__(self, resource: None, owner: type) -> Callable[Concatenate[Any, Arguments], Listing[Item]]: ...
    @overload
    def __get__(self, resource: "Resource[SyncRunner]", owner: type) -> Callable[Arguments, Paginator[Item]]: ...
    @overload
    def __get__(self, resource: "Resource[AsyncRunner]", owner: type) -> Callable[Arguments, AsyncPaginator[Item]]: ...
    def __get__(self, resource: Any, owner: type) -> Any:
        return self._bind(resource, "paginated")
