"""A schemathesis hook. To JSON Schema `1.0` is an integer, but tokend wants `1`, and says so in its description."""

from typing import Any

import schemathesis


def whole(value: Any) -> Any:
    match value:
        case float() if value.is_integer():
            return int(value)
        case list():
            return [whole(item) for item in value]
        case dict():
            return {key: whole(item) for key, item in value.items()}
    return value


@schemathesis.hook
def before_call(context: Any, case: Any, kwargs: Any) -> None:
    if isinstance(case.body, dict):
        case.body = whole(case.body)
