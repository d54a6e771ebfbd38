from datetime import UTC, datetime

import msgspec
import pytest

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.domain.concepts import ConceptDecided, ConceptsLinked
from lodemap.ingest.payloads import Payload
from lodemap.projections.concepts.folders import by_folders
from lodemap.projections.concepts.grouping import group
from tests.commands import lodemap

JAVA = "src/main/java/com/acme"
LAYERS = (
    f"admin/{JAVA}/web/controller/system/Sys{{0}}Controller.java",
    f"system/{JAVA}/system/domain/Sys{{0}}.java",
    f"system/{JAVA}/system/service/ISys{{0}}Service.java",
    f"system/{JAVA}/system/service/impl/Sys{{0}}ServiceImpl.java",
    "system/src/main/resources/mapper/system/Sys{0}Mapper.xml",
    "ui/src/api/system/{1}.js",
    "ui/src/views/system/{1}/index.vue",
)
RECEIPTS = f"system/{JAVA}/system/service/ISysNoticeReadService.java"


def files_of(name):
    return sorted(each.format(name, name.lower()) for each in LAYERS)


@pytest.fixture
def app(repository):
    paths = [*files_of("Notice"), *files_of("Dept"), *files_of("Post"), RECEIPTS, "ui/src/utils/dates.js"]
    schema = "--- sql/all.sql\ncreate table sys_notice (id int);\ncreate table sys_dept (id int);\n"
    return repository("".join(f"--- {path}\n" for path in paths) + schema)


def listed(project):
    return {
        c["name"]: c["files"] for c in lodemap(project.root, "concept", "list", "--json").json["concepts"]
    }


def shown(project, name):
    return lodemap(project.root, "concept", "show", name, "--json").json["concepts"][0]


def store_as_released(home, project, *decisions, other=None):
    """The release's marks do not say how files were grouped."""
    application = Application(home)
    own = Request(application, project.root).checkout().project
    for number, decision in enumerate(decisions):
        payload, at = Payload.of(msgspec.json.encode(decision)), datetime(2020, 1, 1, 0, number, tzinfo=UTC)
        fields = f"old{number}", at, payload.digest
        far = other and Request(application, other.root).checkout().project
        application.log.record(
            own, [ConceptsLinked(*fields, far) if far else ConceptDecided(*fields)], [payload]
        )
    application.close()


def test_a_feature_has_its_file_in_each_layer_and_its_table(app):
    notice = shown(app, "notice")

    assert notice["files"] == sorted([*files_of("Notice"), RECEIPTS])
    assert notice["tables"] == ["sql/all.sql#table:sys_notice"]


@pytest.mark.parametrize(
    ("name", "members", "others"),
    [
        (
            "story",
            "app/controllers/stories_controller.rb app/models/story.rb app/views/stories/_form.html.erb",
            "app/controllers/tags_controller.rb app/models/tag.rb config/boot.rb",
        ),
        (
            "items",
            "api/routes/items.py web/components/Items/columns.tsx web/components/Pending/PendingItems.tsx",
            "api/routes/users.py web/components/ui/button.tsx api/core/db.py",
        ),
        (
            "feed",
            "internal/api/feed_handlers.go internal/storage/feed.go internal/ui/feed_edit.go",
            "internal/storage/storage.go internal/ui/about.go main.go",
        ),
        ("app", "src/kit/app.py", "src/kit/__init__.py src/kit/views.py src/kit/json/tag.py .tools/run.sh"),
    ],
)
def test_other_layouts_have_their_concepts_and_no_file_is_left_out(name, members, others):
    paths = {*members.split(), *others.split()}

    groups = group(paths, by_folders(paths))

    assert sorted(groups[name].files) == sorted(members.split())
    assert {path for each in groups.values() for path in each.files} == paths


def test_a_large_folder_is_split():
    paths = {f"a/b/{part}/file{number}.c" for part in ("disk", "net") for number in range(30)} | {
        "a/x.c",
        "y.c",
    }

    assert {key: len(each.files) for key, each in group(paths, by_folders(paths)).items()}["disk"] == 30


def test_a_file_that_came_with_a_feature_joins_it_and_no_edit_moves_any(app):
    app.commit("Add jobs", "".join(f"--- {path}\n" for path in [*files_of("Job"), "ui/src/utils/cron.js"]))
    before = listed(app)
    assert "ui/src/utils/cron.js" in before["job"]

    for number in range(4):
        edits = f"--- ui/src/api/system/post.js\nimport '../../utils/dates.js'\n// {number}\n"
        app.commit("Edit", f"{edits}--- ui/src/utils/dates.js\nexport const day = {number}\n")

    assert listed(app) == before
    (edge,) = (each for each in shown(app, "post")["edges"] if each["target"].endswith("dates.js"))
    assert edge["source"] == "suggested" and "used only by its files" in edge["evidence"]


def test_a_correction_of_the_release_keeps_the_files_that_it_meant(app, home):
    paths = {path for files in listed(app).values() for path in files if not path.endswith(".xml")}
    folders = by_folders(paths)
    assert "ui-api" not in group(paths, folders)
    store_as_released(
        home,
        app,
        {"action": "rename", "concept": {"id": "ui-api"}, "words": "post"},
        {"action": "alias", "concept": {"id": "ui-api"}, "words": "接口"},
        {"action": "create", "concept": {"id": "notice", "name": "notice"}, "files": [{"path": RECEIPTS}]},
    )

    assert shown(app, "post")["files"] == shown(app, "接口")["files"] == sorted(folders["ui-api"].files)
    assert shown(app, "notice")["files"] == [RECEIPTS]
    lodemap(app.root, "correction", "add", "alias", "notice feature", "公告")
    lodemap(app.root, "correction", "remove", "old2")
    assert shown(app, "公告")["files"] == sorted([*files_of("Notice"), RECEIPTS])


def test_a_link_of_the_release_shows_where_its_folders_files_are_now(app, home, repository):
    other = repository("--- mail/send.py\n--- run.py\n", "mailer")
    listed(other), listed(app)
    link = {"action": "relate", "concept": {"id": "ui-api"}, "words": "uses", "other": {"id": "mail"}}
    store_as_released(home, app, link, other=other)

    assert [(each["concept"], each["other"]) for each in shown(app, "dept")["links"]] == [("ui api", "mail")]
    assert len(shown(other, "mail")["links"][0]["files"]) == 3


def test_a_feature_has_its_routes_and_the_files_that_request_only_those(repository):
    routes = "--- api/routes/{0}.py\nfrom flask import Flask\napp = Flask(__name__)\n"
    routes += "@app.get('/{0}')\ndef show(): ...\n"
    project = repository(
        "".join(routes.format(name) + f"--- api/models/{name}.py\n" for name in ("order", "user"))
        + "--- web/basket.js\nexport const load = () => fetch('/order')\n"
    )

    order = shown(project, "order")

    assert order["routes"] == ["GET /order"]
    (edge,) = (each for each in order["edges"] if each["target"] == "web/basket.js")
    assert "requests only its routes" in edge["evidence"]


def test_a_deeper_folder_does_not_take_the_name_of_a_higher_one():
    core = ["web/__init__.py", "web/db/backends/cursor.py", *(f"web/db/models/m{n}.py" for n in range(41))]
    maps = [f"web/contrib/maps/db/backends/b{n}.py" for n in range(30)]
    paths = [*core, *maps, *(f"web/contrib/maps/db/models/g{n}.py" for n in range(11))]
    paths += ["web/contrib/maps/apps.py", "web/contrib/mail/send.py"]

    groups = group(paths, by_folders(paths))

    assert list(groups["db-backends"].files) == ["web/db/backends/cursor.py"]
    assert sorted(groups["maps-db-backends"].files) == sorted(maps)
