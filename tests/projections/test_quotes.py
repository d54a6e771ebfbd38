import pytest

from lodemap.cli.app.application import Application
from lodemap.cli.app.request import Request
from lodemap.projections.ranking.index import load_ranking_index
from lodemap.projections.ranking.quotes import find_quotes
from lodemap.projections.ranking.task_text import read_wording

FILES = [
    "src/app/views.py",
    "src/lib/views.py",
    "src/app/db/__init__.py",
    "web/cart.ts",
    "server/route.go",
    "src/net/pool.rs",
    "main/java/com/shop/Cart.java",
    "main/java/com/other/Cart.java",
    "Shop/Till.cs",
    "lib/till.rb",
    "src/Till.php",
]


@pytest.fixture
def quoted(repository, home):
    project = repository("".join(f"--- {path}\n" for path in FILES))
    app = Application(home)
    corpus = (
        Request(app, project.root)
        .ask(lambda runner, checkout: load_ranking_index(runner, checkout.id))
        .corpus
    )

    def find(text, kind):
        scores = find_quotes(read_wording(text), corpus).evidence[f"quote.{kind}"]
        return {path: score for path, score in zip(corpus.paths.all, scores.tolist(), strict=True) if score}

    yield find
    app.close()


def test_a_frame_in_any_language_names_its_file(quoted):
    frames = {
        'File "/srv/venv/site-packages/app/views.py", line 12, in show': "src/app/views.py",
        r'File "C:\Users\me\app\views.py", line 12, in show': "src/app/views.py",
        "at total (webpack:///./web/cart.ts:3:14)": "web/cart.ts",
        "\t/home/me/go/src/shop/server/route.go:88 +0x1d": "server/route.go",
        "thread 'main' panicked at src/net/pool.rs:7:5:": "src/net/pool.rs",
        "at com.shop.Cart$Line.total(Cart.java:41)": "main/java/com/shop/Cart.java",
        r"at Shop.Till.Open() in D:\work\Shop\Till.cs:line 9": "Shop/Till.cs",
        "from /app/lib/till.rb:4:in `open'": "lib/till.rb",
        "#0 /var/www/src/Till.php(21): Till->open()": "src/Till.php",
    }

    assert {text: quoted(text, "frame") for text in frames} == {
        text: {path: 1} for text, path in frames.items()
    }


def test_the_innermost_frame_counts_most_in_either_order(quoted):
    python = 'File "app/views.py", line 1, in a\nFile "lib/views.py", line 2, in b'

    assert quoted(python, "innermost") == {"src/lib/views.py": 1, "src/app/views.py": 0.5}
    assert quoted("server/route.go:1\nweb/cart.ts:2", "innermost") == {
        "server/route.go": 1,
        "web/cart.ts": 0.5,
    }


def test_an_ambiguous_name_is_shared(quoted):
    assert quoted("请看views.py里面", "path") == {"src/app/views.py": 0.5, "src/lib/views.py": 0.5}


def test_a_dotted_name_finds_its_module(quoted):
    assert quoted("app.db.connect and crate::net::pool::Pool", "module") == {
        "src/app/db/__init__.py": 1,
        "src/net/pool.rs": 1,
    }
