"""Makes the MCP tools' schemas from the operations, and finds the operation that a tool call means."""

from collections.abc import Mapping
from typing import Any

from lodemap.cli.app.operation import OPERATIONS, REQUIRED, Operation, Parameter, Tool
from lodemap.cli.calls.registry import all_operations
from lodemap.domain.errors import InvalidInput

_JSON_TYPES = {bool: "boolean", int: "integer", float: "number"}
_ACCEPTED = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,)}


def listed_tools(*, remote: bool) -> list[dict[str, Any]]:
    """As MCP lists them, those that an agent needs most first."""
    names = dict.fromkeys(each.tool.name.split()[0] for each in all_operations().values() if each.tool)
    listed = []
    for name in sorted(names, key=lambda name: name not in ("context", "impact")):
        actions = _operations_of(name)
        read_only = all(each.repeatable for each, _ in actions.values())
        tool = next(iter(actions.values()))[1]
        listed.append(
            {
                "name": name,
                "description": tool.description,
                "inputSchema": _schema(actions, remote),
            }
            | ({"annotations": {"readOnlyHint": True}} if read_only else {})
            | ({"_meta": {"anthropic/alwaysLoad": True}} if tool.always_loaded else {})
        )
    return listed


def resolve_tool(
    name: str, given: Mapping[str, Any], *, remote: bool
) -> tuple[Operation, dict[str, Any], int]:
    """The operation, its arguments without `project`, and how long a list in its answer may be."""
    actions = _operations_of(name)
    schema = _schema(actions, remote)
    types = {key: each["type"] for key, each in schema["properties"].items()}
    takes = f"{name} takes {', '.join(f'{key} ({kind})' for key, kind in types.items())}."
    if unknown := given.keys() - types.keys():
        raise InvalidInput(f"There is no argument {min(unknown)}.", takes)
    given = {key: value for key, value in given.items() if value not in (None, "")}
    for key, kind in types.items():
        if key not in given and key in schema.get("required", ()):
            raise InvalidInput(f"The argument {key} is missing.", takes)
        if key in given and type(given[key]) not in _ACCEPTED[kind]:
            raise InvalidInput(f"The argument {key} has the wrong type.", takes)
    if (action := given.pop("action", "")) not in actions:
        raise InvalidInput(f"There is no action {action}.", f"Use {', '.join(actions)}.")
    operation, tool = actions[action]
    offered = _offered(operation, tool, remote)
    for key, parameter in offered.items():
        if parameter.default is REQUIRED and key not in given:
            raise InvalidInput(f"The argument {key} is missing.", takes)
    names = {key: parameter.name for key, parameter in offered.items()}
    if given.pop("all_projects", False) and operation.everywhere:
        operation = OPERATIONS[operation.everywhere.__name__]
    else:
        given = tool.defaults | given
    return (
        operation,
        {names.get(key, key): value for key, value in given.items() if key != "project"},
        tool.most,
    )


def trimmed(answer: dict[str, Any], most: int) -> dict[str, Any]:
    omitted = {
        key: len(value) - most for key, value in answer.items() if isinstance(value, list) and value[most:]
    }
    kept = {key: value[:most] if key in omitted else value for key, value in answer.items()}
    return kept | ({"omitted": omitted} if omitted else {})


def _operations_of(name: str) -> dict[str, tuple[Operation, Tool]]:
    """By action, which is "" for a tool with one operation."""
    tools = ((each, each.tool) for each in all_operations().values() if each.tool)
    return {tool.name.partition(" ")[2]: (each, tool) for each, tool in tools if tool.name.split()[0] == name}


def _offered(operation: Operation, tool: Tool, remote: bool) -> dict[str, Parameter]:
    by_name = {each.name: each for each in operation.parameters}
    words = [*tool.arguments.split(), *(tool.remote_arguments.split() if remote else ())]
    return {word.partition("=")[0]: by_name[word.rpartition("=")[2]] for word in words}


def _schema(actions: Mapping[str, tuple[Operation, Tool]], remote: bool) -> dict[str, Any]:
    properties, required = ({}, []) if "" in actions else ({"action": {"type": "string"}}, ["action"])
    for operation, tool in actions.values():
        for key, parameter in _offered(operation, tool, remote).items():
            properties[key] = {"type": _JSON_TYPES.get(parameter.plain_type, "string")}
            if key in tool.remote_arguments.split():
                properties[key]["description"] = parameter.arg.help
            required += [key] * (parameter.default is REQUIRED and "" in actions)
        if operation.everywhere:
            properties["all_projects"] = {"type": "boolean"}
    properties["project"] = {"type": "string"}
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})
