"""Edits: the methods that a page may call by name."""

from collections.abc import Callable
from typing import Any

from pydantic import ConfigDict, validate_call

from edge_color.errors import InputError


def edit(method: Callable[..., None]) -> Callable[..., None]:
    """Marks the method as an edit, and checks its arguments against their annotations."""
    checked: Any = validate_call(config=ConfigDict(allow_inf_nan=False))(method)
    checked.is_edit = True
    return checked


def find_edit(name: str, *owners: object) -> Callable[..., None]:
    for owner in owners:
        if hasattr(method := getattr(owner, name, None), "is_edit"):
            return method  # type: ignore[return-value]
    raise InputError(f"The studio has no edit {name!r}; reload the page.")
