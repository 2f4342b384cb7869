"""Functions, commands, JSON and schemas as plain data, in the terms that `breaks.py` compares.

A private class is described by its attributes and never by its name, so it is free to move.
"""

import collections.abc
import dataclasses
import enum
import inspect
import json
import os
import types
import typing

from tests.released.breaks import LIMITS

_ACCEPTS, _GIVES = "accepts", "gives"


def signature(function, *, typed=True):
    """Of a function, a bound method, or a class's constructor."""
    hints = typing.get_type_hints(function) if typed else {}
    parameters = {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        star = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind)
        if star:
            parameters[star] = {}
        elif not parameter.name.startswith("_"):
            kind = annotation(hints[parameter.name], _ACCEPTS) if parameter.name in hints else {}
            parameters[parameter.name] = kind | _how_passed(parameter, position)
    returns = {"returns": annotation(hints["return"], _GIVES)} if "return" in hints else {}
    return {"parameters": parameters, **returns}


def _how_passed(parameter, position):
    facts = {}
    if parameter.kind != parameter.KEYWORD_ONLY:
        facts["position"] = position
    if parameter.kind != parameter.POSITIONAL_ONLY:
        facts["by_name"] = True
    if parameter.default is parameter.empty:
        return facts | {"required": True}
    return facts | {"default": _spelt(parameter.default)}


def _spelt(value):
    return json.dumps(value.value if isinstance(value, enum.Enum) else value, default=str)


def attributes(kind):
    """A dataclass's public fields, properties and methods."""
    hints = typing.get_type_hints(kind)
    methods = {}
    for name, member in inspect.getmembers(kind):
        if isinstance(member, property):
            hints[name] = typing.get_type_hints(member.fget).get("return", typing.Any)
        elif inspect.isfunction(member) and not name.startswith("_"):
            methods[name] = signature(types.MethodType(member, kind))
    public = {name: hint for name, hint in hints.items() if not name.startswith("_")}
    return {name: annotation(hint, _GIVES) for name, hint in public.items()} | methods


def annotation(hint, direction):
    names, facts = set(), {}
    for option in _options(hint):
        origin, arguments = typing.get_origin(option) or option, typing.get_args(option)
        if origin is typing.Literal:
            facts["values"] = sorted([*facts.get("values", ()), *arguments])
            names |= {"one of values"} if direction == _ACCEPTS else {"str"}
        elif dataclasses.is_dataclass(origin):
            names.add("object")
            if direction == _GIVES and not _is_exported(origin):
                facts["attributes"] = attributes(origin)
            elif _is_exported(origin):
                facts["class"] = origin.__name__
        else:
            names.add("None" if origin is types.NoneType else origin.__name__)
            if origin is collections.abc.Callable:
                facts["called_with"] = ", ".join(each.__name__ for each in arguments[0])
            elif arguments and origin is not os.PathLike:
                facts["items"] = annotation(arguments[origin is dict], direction)
    return {direction: sorted(names), **facts}


def _options(hint):
    hint = getattr(hint, "__value__", hint)  # An alias made by the `type` statement.
    if typing.get_origin(hint) in (typing.Union, types.UnionType):
        return [option for each in typing.get_args(hint) for option in _options(each)]
    return [hint]


def _is_exported(kind):
    import warpgrade

    return kind.__name__ in warpgrade.__all__


def command(described):
    """Of a command that Typer has built. Arguments go by position: their names are never typed."""
    hints = typing.get_type_hints(inspect.unwrap(described.callback)) if described.callback else {}
    found = {"arguments": {}, "options": {}}
    for each in described.params:
        # Typer's own options, those for completion, have no hint.
        facts = _parameter(each, hints[each.name]) if each.name in hints else {}
        if each.param_type_name == "argument":
            found["arguments"][str(len(found["arguments"]) + 1)] = facts
        else:
            found["options"] |= dict.fromkeys((*each.opts, *each.secondary_opts), facts)
    if described.context_settings.get("allow_interspersed_args") is False:
        found["passes_on_the_rest"] = True
    if inner := getattr(described, "commands", None):
        found["commands"] = {name: command(each) for name, each in inner.items()}
    return found


def _parameter(parameter, hint):
    """The type is read from the hint, since each release of Typer keeps it in another way."""
    (kind,) = (option for option in _options(hint) if option is not types.NoneType)
    many = typing.get_origin(kind) is list
    kind = typing.get_args(kind)[0] if many else kind
    if typing.get_origin(kind) is typing.Literal:
        facts = {"values": sorted(typing.get_args(kind))}
    elif issubclass(kind, enum.Enum):
        facts = {"values": sorted(each.value for each in kind)}
    else:
        facts = {_ACCEPTS: [{bool: "no value", int: "integer", float: "number"}.get(kind, "text")]}
    bounded = getattr(parameter, "type", parameter)
    more = {
        "minimum": getattr(bounded, "min", None),
        "maximum": getattr(bounded, "max", None),
        "many": many or None,
        "variable": parameter.envvar,
        "required": parameter.required or None,
        "default": None if parameter.required else _spelt(parameter.default),
    }
    return facts | {key: value for key, value in more.items() if value is not None}


def parser(described):
    """Of an `argparse` parser."""
    found = {"arguments": {}, "options": {}}
    for action in described._actions:
        facts = {"required": True} if action.required else {"default": _spelt(action.default)}
        if action.choices:
            facts["values"] = sorted(action.choices)
        else:
            facts[_ACCEPTS] = ["integer" if action.type is int else "text"]
        if not action.option_strings:
            found["arguments"][str(len(found["arguments"]) + 1)] = facts
        found["options"] |= dict.fromkeys(action.option_strings, facts)
    return found


def shape(*samples):
    """The types of JSON values. A field is `always` there if every sample has it."""
    names = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
    kinds = {names.get(type(sample), "number") for sample in samples}
    # A field that is null in every sample says nothing of its other type.
    facts = {_GIVES: sorted(kinds)} if kinds != {"null"} else {}
    if items := [item for sample in samples if isinstance(sample, list) for item in sample]:
        facts["items"] = shape(*items)
    objects = [sample for sample in samples if isinstance(sample, dict)]
    for name in dict.fromkeys(name for each in objects for name in each):
        values = [each[name] for each in objects if name in each]
        always = {"always": True} if len(values) == len(objects) else {}
        facts.setdefault("fields", {})[name] = shape(*values) | always
    return facts


def schema(node, document, direction=_ACCEPTS):
    """Of a JSON Schema. References into `document` are followed, so their names do not matter."""
    names, facts = set(), {}
    for option in _alternatives(node, document):
        kinds = option.get("type", "any")
        kinds = {kinds} if isinstance(kinds, str) else set(kinds)
        if values := option.get("enum") or ([option["const"]] if "const" in option else []):
            facts["values"] = sorted([*facts.get("values", ()), *map(_spelt, values)])
            kinds = {"one of values"} if direction == _ACCEPTS else kinds
        names |= kinds
        kept = {"format", *(LIMITS if direction == _ACCEPTS else ())}
        facts |= {key: value for key, value in option.items() if key in kept}
        if "default" in option and direction == _ACCEPTS:
            facts["default"] = _spelt(option["default"])
        if isinstance(inner := option.get("items", option.get("additionalProperties")), dict):
            facts["items"] = schema(inner, document, direction)
        needed = {"required": True} if direction == _ACCEPTS else {"always": True}
        for name, field in option.get("properties", {}).items():
            marks = needed if name in option.get("required", ()) else {}
            facts.setdefault("fields", {})[name] = schema(field, document, direction) | marks
    return {direction: sorted(names), **facts}


def _alternatives(node, document):
    if "$ref" in node:
        target = document
        for key in node["$ref"].split("/")[1:]:
            target = target[key]
        return _alternatives(target | _without(node, "$ref"), document)
    for key in ("anyOf", "oneOf"):
        if key in node:
            merged = (_without(node, key) | each for each in node[key])
            return [option for each in merged for option in _alternatives(each, document)]
    return [node]


def _without(node, key):
    return {name: value for name, value in node.items() if name != key}


def openapi(document):
    return {
        f"{method.upper()} {path}": _operation(operation, document)
        for path, methods in document["paths"].items()
        for method, operation in methods.items()
    }


def _operation(operation, document):
    def content(holder, direction):
        media = holder.get("content", {})
        return {
            name: schema(it.get("schema", {}), document, direction) for name, it in media.items()
        }

    def required(holder):
        return {"required": True} if holder.get("required") else {}

    schemes = document["components"].get("securitySchemes", {})
    used = [schemes[name] for each in operation.get("security", ()) for name in each]
    body = operation.get("requestBody")
    return {
        "id": operation["operationId"],
        "authentication": ", ".join(sorted({each["scheme"] for each in used})),
        "parameters": {
            f"{each['in']} {each['name']}": schema(each["schema"], document) | required(each)
            for each in operation.get("parameters", ())
        },
        **({"body": content(body, _ACCEPTS) | required(body)} if body else {}),
        "responses": {
            str(code): content(it, _GIVES) for code, it in operation["responses"].items()
        },
    }
