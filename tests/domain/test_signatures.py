import pytest

from lodemap.domain.signatures import arguments_at, signature_in


@pytest.mark.parametrize(
    ("language", "definition", "call", "refusal"),
    [
        ("python", "@x(1)\ndef f(self, a, b=(1, 2)):", "1)", ""),
        ("python", "def f(a,  # one, two\n b: dict[str, int]):", "'x, y')", "lacks b"),
        ("python", "def f(a, *, b):", "1, 2)", "passes too many arguments"),
        ("python", "def f(a, *, b):", "1, b=x == 2)", ""),
        ("python", "def f(a):", "a=1, c=2)", "passes c"),
        ("python", "def f(*rest, **named):", "1, 2, c=3)", ""),
        ("typescript", "const f = async <T>(a: Map<A, B>, b?: () => void) => {", "new Map<A, B>())", ""),
        ("typescript", "function f({ a, b = 1 }: Props, c: number) {", "{ a: 1, b: 2 })", "lacks c"),
        ("javascript", "function f({ a = 1 } = {}, ...rest) {", ")", ""),
        ("go", "func (s *S) f(a, b int, rest ...string) error {", "1)", "lacks b"),
        ("rust", "fn f<'a>(&'a mut self, a: &'a str, b: Vec<(u8, u8)>) {", "',')", "lacks b"),
        ("java", 'void f(@Named("a") final Map<A, B> a, int... b) {', "m, 1, 2)", ""),
        ("csharp", "public int f(int a, string b = null)", "a: 1)", ""),
        ("ruby", "def f(a, b:, c: 1, &block)", "1)", "lacks b"),
        ("php", "function f(int $a, $b = []) {", ")", "lacks a"),
        ("c", "int f(void) {", "1)", "passes too many arguments"),
    ],
)
def test_a_call_fits_a_signature_or_says_why_not(language, definition, call, refusal):
    assert signature_in(definition, "f", language).refusal(arguments_at(call, 0, language)) == refusal


@pytest.mark.parametrize(
    ("language", "call"),
    [("python", "*a)"), ("python", "lambda a, b: a)"), ("go", "a...)"), ("kotlin", "a) {")],
)
def test_some_arguments_cannot_be_counted(language, call):
    assert not arguments_at(call, 0, language).is_countable


@pytest.mark.parametrize(
    ("language", "old", "new", "differs"),
    [
        ("go", "func f(a int) (s string) {", "func f(a int) string {", False),
        ("go", "func f(a int) string {", "func f(a int) (string, error) {", True),
        ("go", "func f(a map[string]int) {", "func f(a map[int]int) {", True),
        ("python", "def f(a, b):", "def f(a: tuple[int, ...], b: int) -> int: ...", False),
        ("python", "def f(a: dict):", "def f(a: dict[str, int] | None):", False),
        ("python", "def f(a: t.Optional[t.Union['A', t.List[B]]]):", "def f(a: A | list[B] | None):", False),
        ("python", "def f(a) -> str:", "def f(a) -> str | None:", True),
    ],
)
def test_only_a_change_of_type_that_a_caller_could_feel_counts(language, old, new, differs):
    old, new = (signature_in(each, "f", language) for each in (old, new))
    call = arguments_at("1)", 0, language)

    assert bool(new.moved(old, call) or new.retyped(old, call) or new.has_other_result(old)) == differs
