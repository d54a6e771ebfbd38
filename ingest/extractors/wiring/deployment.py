"""Who sets and who reads a variable of the environment, a Helm chart's values, and what Compose builds."""

import posixpath
import re
from itertools import takewhile

from lodemap.domain.facts import CALLS, INCLUDES, READS
from lodemap.domain.shared_names import ENVIRONMENT, HELM
from lodemap.ingest.extractors.wiring.conventions import DEFINES, FILE, VALUES, Convention, Hit, quoted

_VARIABLE = r"[A-Z][A-Z0-9_]{1,99}+"
_QUOTED = quoted(r"[A-Za-z_]\w{1,99}+")
_ECMASCRIPT = "javascript typescript tsx vue svelte astro"


def _dockerfile(hit: Hit) -> str:
    """`build` is a folder, or a block that has `context` and `dockerfile`."""
    rest = hit.match.string[hit.match.end() : hit.match.end() + 2000]
    own, *following = (line.partition("#")[0] for line in rest.split("\n"))
    inner = takewhile(lambda line: not line[: len(hit.match[1]) + 1].strip(), following)
    given = dict(re.findall(r"""\b(context|dockerfile): *+["']?([\w./-]++)""", "\n".join([own, *inner])))
    folder = given.get("context") or "".join(re.findall(r"""\A *+["']?([\w./-]++)""", own)) or "."
    return posixpath.normpath(f"{folder}/{given.get('dockerfile', 'Dockerfile')}")


def _setting(hit: Hit) -> str:
    """pydantic reads each field of a settings class from the variable of its name."""
    text = hit.match.string
    header = text[(start := text.rfind("\nclass ", 0, hit.match.start()) + 1) : start + 200].partition("\n")[
        0
    ]
    prefix = "BaseSettings" in header and re.search(rf"env_prefix ?= ?{_QUOTED}", text[:20_000])
    is_field = (
        "BaseSettings" in header and hit.owner and hit.owner.kind == "class" and hit.name != "model_config"
    )
    return ((prefix[1] if prefix else "") + hit.name).upper() if is_field else ""


CONVENTIONS = (
    Convention(
        "dockerfile", "ENV", rf"(?:^ENV[ \t]++|\\\n[ \t]*+(?=\w++=))({_VARIABLE})\b", ENVIRONMENT, DEFINES
    ),
    Convention(
        "yaml",
        "environment: env: ConfigMap variables:",
        rf"""^[ \t]++(?:- ++)?(?:name: ++["']?({_VARIABLE})["']?\n\s++value"""
        rf"""|["']?({_VARIABLE})["']?(?:[:=]|$))""",
        ENVIRONMENT,
        DEFINES,
    ),
    Convention("yaml ini", "${", rf"\$\{{({_VARIABLE})[:?}}-]", ENVIRONMENT, READS),
    Convention(
        "python",
        "environ getenv decouple",
        rf"\b(?:environ(?:\[|\.(?:get|pop|setdefault)\()|getenv\(|env(?:\.\w++)?\(|config\((?=.[A-Z]))\s*+{_QUOTED}",
        ENVIRONMENT,
        READS,
    ),
    Convention("python", "BaseSettings", r"^    (\w++): ", ENVIRONMENT, READS, _setting),
    Convention(
        _ECMASCRIPT,
        "env. env[ onfigService",
        rf"\benv(?:\??\.({_VARIABLE})\b|(?:\[|\.get\(){_QUOTED})"
        rf"|onfigService\.get\w*+(?:<\w++>)?\({quoted(_VARIABLE)}",
        ENVIRONMENT,
        READS,
    ),
    Convention(
        _ECMASCRIPT,
        "process.env",
        r"\{([\w\s,]{1,1000}+)\} = process\.env\b(?!\.)",
        ENVIRONMENT,
        READS,
        lambda hit: re.findall(_VARIABLE, hit.name),
    ),
    Convention(
        "go java kotlin scala csharp rust ruby php c cpp elixir lua r prisma",
        "etenv LookupEnv EnvironmentVariable env:: env! ENV env( env:",
        r"\b(?:[gG]etenv\(|LookupEnv\(|GetEnvironmentVariable\(|env::var(?:_os)?\(|env!\("
        r"|_?ENV(?:\[|\.fetch[( ])"
        rf"|(?:get_|fetch_)?env\(|env:)\s*+{_QUOTED}",
        ENVIRONMENT,
        READS,
    ),
    Convention("java kotlin", "@Value", rf"@Value\(\"\\?\$\{{({_VARIABLE})[:}}]", ENVIRONMENT, READS),
    Convention("yaml template text", ".Values.", r"\.Values\.([\w.]{1,200}+)", VALUES, READS),
    Convention(
        "yaml template", "define", rf"\{{\{{-? *+define {quoted()}", HELM, DEFINES, value=lambda _: ""
    ),
    Convention("yaml template", "{{", rf"(?<![\w.])(?:include|template) {quoted()} ", HELM, CALLS),
    Convention("yaml", "services:", r"^([ \t]++)build:", FILE, INCLUDES, _dockerfile),
)
