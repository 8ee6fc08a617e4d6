"""Filling in a command's options from a config file."""

import difflib
from pathlib import Path
from typing import Any

from typer import BadParameter, Context

from edge_color.errors import InputError
from edge_color.targets.config import read_config

SOURCES = ("source", "camera", "demo")


def _converted(context: Context, parameter: Any, value: Any) -> Any:
    """The value as the option would give it, had it been typed."""
    if getattr(parameter, "is_flag", False):
        if not isinstance(value, bool):
            raise BadParameter("give true or false")
        return value
    values = value if parameter.multiple and isinstance(value, list) else [value]
    if not all(type(each) in (str, int, float) for each in values):
        raise BadParameter("give text or a number")
    prefix = ["--"] if parameter.name == "source" else [parameter.opts[0]]
    words = [word for each in values for word in (*prefix, str(each))]
    return context.command.make_context(None, words).params[parameter.name]


def config_options(context: Context, path: Path) -> dict[str, Any]:
    """The file's options, checked, less those that the command line overrides."""
    parameters = {str(each.name): each for each in context.command.params if each.name != "config"}
    values = {}
    for name, value in read_config(path).items():
        key = name.replace("_", "-")
        if name not in parameters:
            near = difflib.get_close_matches(name, parameters, n=1)
            remedy = f"did you mean {near[0].replace('_', '-')}?" if near else "see `--help`."
            raise InputError(f"{path} has the unknown key {key!r}; {remedy}")
        try:
            values[name] = _converted(context, parameters[name], value)
        except BadParameter as error:
            raise InputError(f"{path} has a bad {key}: {error.message.rstrip('.')}.") from None
    origins = {name: context.get_parameter_source(name) for name in parameters}
    typed = {name for name, origin in origins.items() if origin and origin.name == "COMMANDLINE"}
    if typed.intersection(SOURCES):
        typed.update(SOURCES)
    return {name: value for name, value in values.items() if name not in typed}
