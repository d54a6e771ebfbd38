"""What `impact` says of dispatch, overloads and its own gaps, and the benchmark that scores it."""

import json

import pytest

from tests.commands import lodemap

PAY = """
    --- a/Gateway.java
    package a;
    public interface Gateway { void pay(int cents); void pay(String order); }
    --- a/Card.java
    package a;
    public class Card implements Gateway {
      public void pay(int cents) {}
      public void pay(String order) {}
      public void refund() { pay(-1); }
    }
    --- a/Gold.java
    package a;
    public class Gold extends Card { public void pay(int cents) {} }
    --- a/Silver.java
    package a;
    public class Silver extends Card { public void pay(int cents) { super.pay(cents); } }
    --- a/Till.java
    package a;
    class Till {
      void ring(Gateway gateway) { gateway.pay(5); }
    }
    --- a/Web.java
    package a;
    class Web { void post(Gateway gateway) { gateway.pay("o1"); } }
    --- a/Desk.java
    package a;
    class Desk { void undo(Card card) { card.refund(); } }
"""
PROXY = """
    --- go.mod
    module example.com/lb
    --- policy/policy.go
    package policy
    type Random struct{}
    func (Random) Pick(hosts []string) string { return "" }
    type Dice struct{}
    func (Dice) Pick(sides int) string { return "" }
    --- proxy/proxy.go
    package proxy
    type Picker interface{ Pick(hosts []string) string }
    func Route(p Picker) string { return p.Pick(nil) }
"""
JOBS = """
    --- jobs.py
    import threading
    from web import app

    class Job(threading.Thread):
        def run(self): pass
        def save(self): pass
        def _purge(self): pass
        def _unused(self): pass
        def _helper(self): pass
        def close(self): self._helper()

    @app.on_start
    def _home(): pass
    --- worker.py
    def work(job):
        job.run()
        getattr(job, "_purge")()
"""


def impact(project, target):
    return lodemap(project.root, "impact", target, "--depth", 1, "--json").json


def listed(answer):
    return {each["path"]: (each["kinds"], each["line"], each["through"]) for each in answer["dependents"]}


def gaps(answer):
    return {gap["kind"]: gap["places"] for gap in answer["gaps"]}


def test_a_call_through_an_interface_reaches_the_overload_that_it_fits(repository):
    project = repository(PAY)

    assert listed(impact(project, "a/Card.java:3")) == {
        "a/Till.java": (["calls"], 3, "Gateway.pay"),
        "a/Silver.java": (["inherits", "calls"], 2, ""),
        "a/Gold.java": (["inherits"], 2, ""),
        "a/Desk.java": (["indirect"], 2, "Card.refund"),
    }
    assert listed(impact(project, "a/Card.java:4")) == {"a/Web.java": (["calls"], 2, "Gateway.pay")}
    assert "a/Silver.java" not in listed(impact(project, "Gold.pay"))
    assert "line 3; through Gateway.pay" in lodemap(project.root, "impact", "Gold.pay").stdout


def test_an_inherited_method_implements_the_interface_of_its_heir(repository):
    project = repository(PAY)
    project.write("""
        --- a/Cash.java
        package a;
        class Cash { public void pay(int cents) {} }
        --- a/Drawer.java
        package a;
        abstract class Drawer extends Cash implements Gateway {}
    """)

    assert listed(impact(project, "Cash.pay"))["a/Till.java"] == (["calls"], 3, "Gateway.pay")


def test_a_string_that_names_python_code_depends_on_it(repository):
    project = repository("""
        --- shop/__init__.py
        --- shop/mail.py
        class Mail:
            def send(self): pass
        --- shop/settings.py
        SENDER = "shop.mail.Mail.send"
        --- log.yaml
        sender: shop.mail.Mail.send
        --- test_a.py
        from shop import mail
        def test_a(): mock.patch.object(mail.Mail, "send")
    """)

    assert set(listed(impact(project, "Mail.send"))) == {"shop/settings.py", "log.yaml", "test_a.py"}


def test_kotlins_overloads_are_told_apart(repository):
    project = repository("""
        --- Put.kt
        fun put(a: Int) {}
        fun put(a: String, b: Int = 1) {}
        --- Number.kt
        fun number() { put(1) }
        --- Word.kt
        fun word() { put("x") }
    """)

    assert [set(listed(impact(project, f"Put.kt:{line}"))) for line in (1, 2)] == [{"Number.kt"}, {"Word.kt"}]


def test_explore_cites_the_line_that_calls_through_an_interface(repository):
    project = repository(PROXY + "    // Random.Pick is one of them.\n")

    answer = lodemap(project.root, "explore", "Who calls Random.Pick?").stdout

    assert answer.split() == ["proxy/proxy.go:3-3", "Route", "calls", "Picker.Pick", "(inferred)"]


def test_a_go_type_implements_an_interface_by_its_signatures(repository):
    project = repository(PROXY)

    assert listed(impact(project, "Random.Pick")) == {"proxy/proxy.go": (["calls"], 3, "Picker.Pick")}
    assert listed(impact(project, "Dice.Pick")) == {}
    assert listed(impact(project, "Picker.Pick")) == {"policy/policy.go": (["inherits"], 3, "")}


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (
            "Job.run",
            {"unknown_receiver": ["worker.py:2"], "library_base": ["jobs.py:5"], "exported": ["jobs.py:5"]},
        ),
        ("Job._purge", {"unlinked_name": ["worker.py:3"], "library_base": ["jobs.py:7"]}),
        ("_home", {"decorator": ["jobs.py:12"]}),
    ],
)
def test_an_empty_answer_says_what_was_not_followed(repository, target, expected):
    project = repository(JOBS)

    assert gaps(impact(project, target)) == expected
    text = lodemap(project.root, "impact", target).stdout
    assert "Nothing" not in text
    assert all(place in text for places in expected.values() for place in places)


def test_a_call_on_a_librarys_type_is_a_gap_and_no_link(repository):
    project = repository("""
        --- go.mod
        module a
        --- web.go
        package a
        type Web struct{}
        func (Web) ServeHTTP() {}
        func (Web) MarshalJSON() {}
        --- run.go
        package a
        // MarshalJSON is named in a comment.
        func run(h http.Handler) { h.ServeHTTP() }
        --- stream.ts
        export class Stream extends Base { abort() {} #end() {} }
        --- use.ts
        import { Stream } from './stream'
        new AbortController().abort()
    """)

    assert gaps(impact(project, "Web.ServeHTTP"))["library_receiver"] == ["run.go:3"]
    assert set(gaps(impact(project, "Web.MarshalJSON"))) == {"implicit", "exported"}
    answer = impact(project, "Stream.abort")
    assert (listed(answer), gaps(answer)["library_receiver"]) == ({}, ["use.ts:2"])
    assert impact(project, "Stream.#end")["targets"] == ["stream.ts#symbol:Stream.#end"]


def test_a_property_is_used_in_the_middle_of_a_chain(repository):
    project = repository("""
        --- url.py
        class Url:
            @property
            def host(self) -> bytes: pass
        --- send.py
        from url import Url
        def send(url: Url): return url.host.decode()
    """)

    assert listed(impact(project, "Url.host")) == {"send.py": (["uses"], 2, "")}


def test_nothing_depends_on_a_thing_only_if_its_name_is_nowhere_else(repository):
    project = repository(
        "--- a.py\ndef _idle(): pass\ndef _near(): pass\ndef f(): _near()\n--- b.py\n--- cron.py\n"
    )
    project.write("--- run.cfg\njobs = cron\n")

    assert "Nothing in the map depends on it." in lodemap(project.root, "impact", "_idle").stdout
    assert "Nothing in the map depends on it." in lodemap(project.root, "impact", "b.py").stdout
    assert (
        "Used in its own file:\n  a.py  (calls; f; line 3)" in lodemap(project.root, "impact", "_near").stdout
    )
    assert gaps(impact(project, "cron.py")) == {"unlinked_name": ["run.cfg:1"]}


def test_a_test_that_is_only_named_for_the_file_is_not_said_to_call_the_target(repository):
    project = repository("""
        --- tax.py
        def rate(): pass
        def refund(): pass
        --- test_tax.py
        from tax import rate
        def test_rate(): rate()
    """)

    assert [test["kinds"] for test in impact(project, "refund")["tests"]] == [["tests"]]


def test_a_link_from_a_document_has_its_line(repository):
    project = repository("--- tax.py\n--- README.md\n# Shop\n\nSee [rates](tax.py).\n")

    assert listed(impact(project, "tax.py"))["README.md"][1] == 3


def test_the_benchmark_scores_recall_precision_and_silence(repository, tmp_path):
    project = repository(PAY)
    cases = [
        {"target": "a/Card.java:3", "callers": ["a/Silver.java", "a/Web.java"], "allowed": []},
        {"target": "a/Card.java:5", "callers": ["a/Web.java"], "allowed": ["a/Desk.java"]},
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))

    answer = lodemap(project.root, "benchmark", "callers", tmp_path / "cases.jsonl", "--json").json

    (summary,) = answer["repositories"]
    assert [summary[key] for key in ("recall", "all_missed", "precision", "silent")] == [25, 50, 75, 50]
    assert (answer["cases"][0]["missed"], answer["cases"][0]["wrong"]) == (["a/Web.java"], ["a/Till.java"])
    (tmp_path / "cases.jsonl").write_text('{"callers": []}')
    assert "line 1" in lodemap(project.root, "benchmark", "callers", tmp_path / "cases.jsonl").stderr
