"""Keeping a camera's password out of everything that a person reads."""

import re
from typing import Any, TextIO

# Passwords are often typed unescaped, so everything up to the last @ counts as credentials,
# unless another address begins first.
_CREDENTIALS = re.compile(r"(?<=:/)(/?)(?:(?!\s\w+://).)*@")
_SETTINGS = re.compile(
    r"""(?i)((?:pass(?:word|wd|phrase)?|pwd?|loginpas|token|key|auth)=)("[^"]*"|'[^']*'|[^&\s]*)"""
)


def redact(text: str) -> str:
    return _SETTINGS.sub(r"\1***", _CREDENTIALS.sub(r"\1***@", text))


class Redacting:
    """A text stream that hides credentials. It covers libraries' messages and tracebacks too."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        return self.stream.write(redact(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)
