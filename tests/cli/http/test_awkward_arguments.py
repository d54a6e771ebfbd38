"""Arguments that are nearly right reach deeper than random ones, which mostly name nothing."""

import json
import os
import random
from contextlib import closing

import msgspec
import pytest
from msgspec import inspect

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.cli.calls.dispatch import answer
from lodemap.cli.calls.messages import Reply
from lodemap.cli.calls.routes import all_routes
from tests.shop import SHOP

ROUNDS = int(os.environ.get("LODEMAP_FUZZ_EXAMPLES", "10"))
MONEY = "src/shop/money.py"
AWKWARD = [
    *(
        MONEY,
        f"{MONEY}:1-2",
        f"{MONEY}:999999999",
        f"{MONEY}#symbol:to_cents",
        f"{MONEY}#sheet:x",
        f"{MONEY}/x",
    ),
    *(
        "src",
        "src/",
        ".",
        "./",
        "..",
        "/",
        "~",
        "~nobody",
        "\\",
        "#symbol:x",
        ":1",
        "concept:",
        "concept:shop",
        "Order",
    ),
    *(
        "",
        " ",
        "\n",
        "\0",
        "-",
        "%",
        "'",
        "商店",
        "é" * 300,
        "a/" * 400,
        "²",
        "\ufeff",
        "HEAD",
        "@{",
        "*",
        "signal",
        "1",
        "3d",
    ),
]
NUMBERS = [0, 1, 2, 50, -1, 0.5, 1e-300, 1e300, 2**53]
USUAL = {"type": ["TODO", "danger"], "target": [MONEY], "concept": ["shop"], "name": ["notes/a.md"]}


@pytest.mark.parametrize("project", ["shop", "bare"])
def test_no_route_fails_unexpectedly(home, store, repository, project):
    draw, answered = random.Random(1), set()

    def ask(route, /, **arguments):
        message = json.dumps({"name": route, "arguments": arguments, "way": "route", "remote": True})
        reply = msgspec.json.decode(answer(message, Request(app, home)), type=Reply)
        assert reply.status < 500, (route, arguments, bytes(reply.body))
        answered.update([route] * (reply.status == 200))
        return msgspec.json.decode(reply.body)

    def value(name, kind):
        match kind:
            case inspect.Metadata():
                return value(name, kind.type)
            case inspect.UnionType():
                return value(name, kind.types[0])
            case inspect.VarTupleType():
                return [value(name, kind.item_type) for _ in range(draw.randint(1, 2))]
            case inspect.LiteralType():
                return draw.choice(kind.values)
            case inspect.BoolType():
                return draw.random() < 0.5
            case inspect.IntType() | inspect.FloatType():
                return draw.choice(NUMBERS)
            case inspect.DictType():
                return {draw.choice([project, *AWKWARD[-8:]]): "reader"}
            case inspect.StructType():
                return {"title": draw.choice(AWKWARD), "files": draw.sample(AWKWARD, draw.randint(0, 1))}
        return draw.choice(usual[name] if name in usual and draw.random() < 0.7 else AWKWARD)

    with closing(Application(home)) as app:
        app.projects.locate(repository(SHOP).root)
        ask("add_project", name="bare")
        for _ in range(ROUNDS):
            left = ask("secrete", project=project, target=MONEY, message=str(draw.random()), type="TODO")
            usual = USUAL | {
                "signal": [left["signals"][0]["id"]],
                "task": [ask("start_task", project=project, text="round down")["id"]],
                "document": [
                    ask("add_document", project=project, name="a.md", text="Why", replace=True)["id"]
                ],
                "as_of": [str(draw.randint(0, app.log.head().position))],
            }
            for route in (each for each in all_routes().values() if each.name != "install_embeddings"):
                fields = [
                    each for each in inspect.type_info(route.arguments).fields if each.name != "checkout"
                ]
                given = {f.name: value(f.name, f.type) for f in fields if f.required or draw.random() < 0.3}
                ask(route.name, **given | ({"project": project} if route.operation.over == "project" else {}))

        assert len(answered) > 0.7 * len(all_routes())
        assert app.log.verify().ok
