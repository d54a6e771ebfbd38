import pytest

from lodemap.domain.project_files import ProjectFiles
from lodemap.domain.runners import command_for
from tests.repositories import parse_files

JUNIT = "package a.b;\nclass X { @org.junit.Test void t() {} }\n"
PROJECT = parse_files(f"""--- api/pyproject.toml
--- api/uv.lock
--- api/tests/test_a b.py
--- api/tests/factories.py
--- site/manage.py
--- site/shop/tests.py
--- web/package.json
{{"devDependencies": {{"vitest": "3"}}}}
--- web/src/a.test.ts
it("a", f)
--- web/e2e/a.spec.ts
import {{ test }} from "@playwright/test"; test("a", f)
--- old/package.json
{{"scripts": {{"test": "jest --ci"}}}}
--- old/[id].test.js
test("a", f)
--- go.mod
--- cart/cart_test.go
--- crate/Cargo.toml
--- crate/src/lib.rs
--- crate/tests/api.rs
--- mvn/pom.xml
<modules><module>core</module></modules>
--- mvn/core/pom.xml
--- mvn/core/src/test/java/a/b/CartTest.java
{JUNIT}--- gr/settings.gradle.kts
--- gr/gradlew
--- gr/lib/core/src/test/java/a/b/CartTest.java
{JUNIT}--- spec/cart_spec.rb
""")
FILES = ProjectFiles(PROJECT, PROJECT.__getitem__)


@pytest.mark.parametrize(
    ("folder", "command"),
    [
        ("api", "uv run python -m pytest 'tests/test_a b.py'"),
        ("site", "python3 manage.py test shop.tests"),
        ("web", "npx playwright test e2e/a.spec.ts && npx vitest run src/a.test.ts"),
        ("old", "npx jest --runTestsByPath '[id].test.js'"),
        ("cart", "(cd .. && go test ./cart)"),
        ("crate", "cargo test --lib --test api"),
        ("mvn", "mvn test -Dtest=a.b.CartTest -pl core -am -Dsurefire.failIfNoSpecifiedTests=false"),
        ("gr", "./gradlew :lib:core:test --tests a.b.CartTest"),
    ],
)
def test_each_project_gets_its_own_runner(folder, command):
    tests = [path for path in PROJECT if path.startswith(f"{folder}/")]

    assert command_for(tests, FILES, folder).text == command


def test_a_test_without_a_known_runner_is_named():
    command = command_for(["spec/cart_spec.rb", "cart/cart_test.go"], FILES)

    assert (command.text, command.left_out) == ("go test ./cart", ["spec/cart_spec.rb"])
