"""An application, asked about from the page to the table."""

import openpyxl
import pytest
from openpyxl.worksheet.table import Table

from tests.commands import lodemap

BOARD = """
    --- sql/schema.sql
    create table notice (id int, title text);
    create table notice_tag (id int);
    --- src/board/NoticeMapper.xml
    <mapper namespace="board.NoticeMapper">
      <insert id="insert">insert into notice (title) values (#{title})</insert>
      <insert id="tag">insert into notice_tag (id) values (1)</insert>
      <select id="all">select id from notice</select>
    </mapper>
    --- src/board/NoticeMapper.java
    package board;
    interface NoticeMapper {
      void insert();
      void tag();
      void all();
    }
    --- src/board/Notices.java
    package board;
    interface Notices { void save(); }
    --- src/board/NoticeService.java
    package board;
    class NoticeService implements Notices {
      NoticeMapper mapper;
      public void save() { mapper.tag(); mapper.insert(); }
    }
    --- src/board/NoticeController.java
    package board;
    @RequestMapping("/system/notice")
    class NoticeController {
      Notices notices;
      /** 新增公告 */
      @PostMapping
      void add() { notices.save(); }

      @GetMapping("/{id}")
      void show() { System.getenv("BOARD_NAME"); }
    }
    --- ui/api/notice.js
    export function addNotice(data) {
      return request({ url: '/system/notice', method: 'post', data })
    }
    export function getNotice(id) {
      return request({ url: '/system/notice/' + id })
    }
    export const oldNotice = () => request({ url: '/system/old/' + process.env.BOARD_NAME })
    --- ui/views/notice.vue
    <script>
    import { addNotice } from '../api/notice'
    export default { methods: { submit() { addNotice() } } }
    </script>
"""
CONTROLLER = "src/board/NoticeController.java"


@pytest.fixture
def board(repository):
    return repository(BOARD)


def dependents(board, *arguments):
    return [
        each["path"].rpartition("/")[2]
        for each in lodemap(board.root, "impact", *arguments, "--json").json["dependents"]
    ]


def test_a_change_to_a_table_reaches_the_page(board):
    assert dependents(board, "notice_tag", "--depth", "9") == [
        "NoticeMapper.xml",
        "NoticeMapper.java",
        "NoticeService.java",
        "NoticeController.java",
        "notice.js",
        "notice.vue",
    ]


@pytest.mark.parametrize(
    "target",
    [
        "GET /system/notice/{id}",
        "get /system/notice/:other",
        "/system/notice/7",
        "GET http://localhost:8080/api/system/notice/7?full=1",
        "NoticeController.show",
    ],
)
def test_a_route_is_named_in_any_spelling_and_leads_to_its_requests_alone(board, target):
    answer = lodemap(board.root, "impact", target, "--json").json
    assert [(each["kinds"], each["symbols"], each["line"]) for each in answer["dependents"]] == [
        (["requests"], ["getNotice"], 5)
    ]
    assert [(each["kind"], each["places"]) for each in answer["gaps"]] == [("route", ["ui/api/notice.js:7"])]


def test_a_route_that_is_not_there_gets_a_suggestion(board):
    assert "Did you mean POST /system/notice" in lodemap(board.root, "impact", "POST /system/notices").stderr


def test_a_variable_that_nothing_sets_still_has_its_readers_but_does_not_join_them(board):
    assert {*dependents(board, "BOARD_NAME", "--depth", "1")} == {"NoticeController.java", "notice.js"}
    assert dependents(board, "ui/api/notice.js") == ["notice.vue"]


def test_routes_are_listed_with_handlers_and_the_requests_that_fit_none(board):
    assert lodemap(board.root, "routes").stdout.splitlines() == [
        f"POST    /system/notice  ({CONTROLLER}:6; NoticeController.add; 1 request)",
        f"GET     /system/notice/{{id}}  ({CONTROLLER}:9; NoticeController.show; 1 request)",
        "",
        "Requests that fit no route (1): ui/api/notice.js:7",
    ]


@pytest.mark.parametrize(
    "question",
    [
        "What happens when a notice is saved?",
        "新增公告时，会发生什么？",
        "walk me through POST /system/notice",
        "POST /system/notice",
        "which tables does POST /system/notice write?",
        "谁调用了POST /system/notice接口？",
    ],
)
def test_a_flow_is_told_in_order(board, question):
    cited = lodemap(board.root, "explore", question, "--json").json["citations"]
    assert [each["note"].split(" at line")[0] for each in cited] == [
        "view: submit calls addNotice",
        "request: addNotice sends POST /system/notice",
        "route: POST /system/notice",
        "handler: NoticeController.add calls Notices.save",
        "service: NoticeService.save calls NoticeMapper.insert",
        "mapper: NoticeMapper.insert calls insert",
        "query: insert writes notice",
        "table: notice",
    ]


def test_a_flow_says_where_it_breaks_off_and_is_not_made_up(board):
    assert (
        "no way from it to a table"
        in lodemap(board.root, "explore", "what happens when a notice is viewed").stdout
    )
    assert "route:" not in lodemap(board.root, "explore", "what happens when an invoice is saved").stdout


def test_an_interface_does_not_use_up_a_flows_steps(board):
    file = board.root / CONTROLLER
    chain = "check(); }\n  void check() { store(); }\n  void store() { notices.save();"
    file.write_text(file.read_text().replace("notices.save();", chain))
    assert "table: notice" in lodemap(board.root, "explore", "POST /system/notice").stdout


def test_a_flow_follows_neither_a_redirect_nor_a_check_to_another_table(repository):
    site = repository("""
        --- config/routes.rb
        Rails.application.routes.draw do
          root "posts#index"
          resources :posts, only: %i[index create destroy]
        end
        --- app/controllers/posts_controller.rb
        class PostsController
          def index; Post.all; end
          def create; Setting.locked?; @post.save; redirect_to root_path; end
          def destroy; redirect_to action: :index; end
        end
        --- app/models/post.rb
        class Post < ApplicationRecord
        end
        --- app/models/setting.rb
        class Setting < ApplicationRecord
          def self.locked?; Setting.first; end
        end
    """)
    assert "table: posts" in lodemap(site.root, "explore", "GET /posts").stdout
    for route in ("POST /posts", "DELETE /posts/7"):
        told = lodemap(site.root, "explore", route).stdout
        assert "no way from it to a table" in told and "index" not in told


def test_a_review_names_the_requests_that_a_new_prefix_leaves_behind(board):
    file = board.root / CONTROLLER
    file.write_text(file.read_text().replace("/system/notice", "/board/notice"))
    answer = lodemap(board.root, "changes", "HEAD", "--json").json
    assert {(each["change"], each["name"]) for each in answer["routes"]} == {
        ("removed", "POST /system/notice"),
        ("removed", "GET /system/notice/{id}"),
        ("added", "POST /board/notice"),
        ("added", "GET /board/notice/{id}"),
    }
    assert [(each["symbol"], each["places"]) for each in answer["findings"] if each["kind"] == "removed"] == [
        ("POST /system/notice", ["ui/api/notice.js:2"]),
        ("GET /system/notice/{id}", ["ui/api/notice.js:5 (inferred)"]),
    ]
    assert "notice.js" in dependents(board, "--diff")


def test_a_renamed_parameter_leaves_no_request_behind_and_an_edited_handler_marks_its_route(board):
    file = board.root / CONTROLLER
    file.write_text(file.read_text().replace("{id}", "{key}").replace("save();", "save(); log();"))
    answer = lodemap(board.root, "changes", "HEAD", "--json").json
    assert ("modified", "POST /system/notice") in {
        (each["change"], each["name"]) for each in answer["routes"]
    }
    assert "removed" not in {each["kind"] for each in answer["findings"]}


def test_a_column_of_an_excel_table_is_a_symbol_that_formulas_depend_on(repository):
    project, book = repository("--- README.md\nSales\n"), openpyxl.Workbook()
    book.active.title = "Raw"
    for row in (["Report"], [], [None, "Item", "Amount"], [None, "tea", 3]):
        book.active.append(row)
    book.active.add_table(Table(displayName="Sales", ref="B3:C4"))
    summary = book.create_sheet("Summary")
    for row in (["Total", "Kinds"], ["=SUM(Sales[Amount])", "=COUNTA(Sales[Item])"]):
        summary.append(row)
    book.save(project.root / "sales.xlsx")
    answer = lodemap(project.root, "impact", "sales.xlsx#column:Sales.Amount", "--json").json
    reached = answer["dependents"][0]["symbols"]
    assert "Summary.Total" in reached and "Summary.Kinds" not in reached


def test_a_request_that_falls_to_a_route_with_a_parameter_is_still_left_behind(board):
    file = board.root / CONTROLLER
    file.write_text(file.read_text().replace("/** 新增公告 */", '@GetMapping("/new") void form() {}'))
    board.commit("Add a form", "--- ui/form.js\nfetch('/system/notice/new')\n")
    file.write_text(file.read_text().replace('"/new"', '"/form"'))
    findings = lodemap(board.root, "changes", "HEAD", "--json").json["findings"]
    assert [(each["risk"], each["places"]) for each in findings if each["kind"] == "removed"] == [
        ("high", ["ui/form.js:1"])
    ]
