"""Turns a declared parameter into an argument or an option of click, and its value back."""

from typing import Any, Literal, TextIO, get_args, get_origin

import click
from msgspec.inspect import FloatType, IntType, Metadata, UnionType, type_info

from lodemap.cli.app.operation import REQUIRED, UNBOUNDED, Parameter, plain_type
from lodemap.domain.arguments import LONGEST_TASK

_NO_DEFAULT = (None, "", False, ())


def click_parameter(parameter: Parameter) -> click.Parameter:
    arg, kind = parameter.arg, parameter.plain_type
    default = parameter.default if arg.terminal_default is REQUIRED else arg.terminal_default
    is_many = get_origin(kind) is tuple
    settings: dict[str, Any] = {"required": default is REQUIRED, "metavar": arg.metavar or None}
    if default is not REQUIRED and not is_many and not arg.words:
        settings["default"] = default
    if kind is not bool:
        settings["type"] = _click_type(get_args(kind)[0] if is_many else parameter.type)
    if arg.positional or arg.words:
        return click.Argument([parameter.name], nargs=-1 if is_many or arg.words else 1, **settings)
    flags = arg.flag.split() if isinstance(arg.flag, str) else [f"--{parameter.name.replace('_', '-')}"]
    if kind is bool:
        settings |= {"is_flag": True} | ({"default": None} if default is REQUIRED else {})
    shown = default is not REQUIRED and default not in _NO_DEFAULT
    return click.Option(
        [*flags, parameter.name], help=arg.help, multiple=is_many, show_default=shown, **settings
    )


def value_of(parameter: Parameter, given: Any, stdin: TextIO) -> Any:
    if not parameter.arg.words:
        return given
    if given == ("-",) and "|-" in parameter.arg.metavar:
        return stdin.read(LONGEST_TASK + 1)
    return " ".join(word[1:] if word.startswith(" -") else word for word in given)


class TextCommand(click.Command):
    """Takes free text, which may start with a dash, as "--sort is ignored" does.

    A space before such a text keeps click from reading it as an option, and `value_of` drops the space.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {
            flag
            for each in self.params
            if isinstance(each, click.Option) and not each.is_flag
            for flag in each.opts
        }

        def is_text(before: str, word: str) -> bool:
            is_value = before in valued or word.partition("=")[0] in valued or word[:2] in valued
            return word.startswith("-") and not is_value and (len(word.split()) > 1 or not word.isascii())

        pairs = zip(["", *args], args, strict=False)
        return super().parse_args(ctx, [" " * is_text(before, word) + word for before, word in pairs])


def _click_type(hint: Any) -> Any:
    if get_origin(kind := plain_type(hint)) is Literal:
        return click.Choice(get_args(kind))
    if get_origin(kind) is tuple:
        return get_args(kind)
    info = type_info(hint)
    while isinstance(info, Metadata | UnionType):
        info = info.type if isinstance(info, Metadata) else info.types[0]
    if isinstance(info, IntType) and info.ge is not None:
        return click.IntRange(info.ge, None if info.le == UNBOUNDED else info.le)
    return click.FloatRange(info.ge, info.le) if isinstance(info, FloatType) and info.ge is not None else kind
