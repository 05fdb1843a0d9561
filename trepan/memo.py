"""A cache of a method's results that lives and dies with its object."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])
_UNKNOWN = object()


def memoised(method: Method) -> Method:
    """Run a method once for each object and positional arguments, and remember what it returns.

    `functools.cache` would keep every object, and the table that it holds, for ever.
    """
    attribute = f"_results_of_{method.__name__}"

    @wraps(method)
    def remembering(self: object, *arguments: object) -> object:
        results = vars(self).setdefault(attribute, {})
        if (result := results.get(arguments, _UNKNOWN)) is _UNKNOWN:
            result = results[arguments] = method(self, *arguments)
        return result

    return cast(Method, remembering)
