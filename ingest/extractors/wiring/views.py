"""How components are named by tags, templates by views, and routes by templates."""

import re

from lodemap.domain.facts import CALLS, INCLUDES, REQUESTS
from lodemap.domain.routes import BY_NAME, NAVIGATED, ROUTE, UNKNOWN
from lodemap.domain.shared_names import TAG, TEMPLATE
from lodemap.ingest.extractors.wiring.conventions import DEFINES, Convention, Hit, quoted

_PATH = quoted(r"[\w./:-]{1,200}+")
_ECMASCRIPT = "javascript typescript tsx vue"
_MARKUP = "html template php razor"
_TAG_WITH_DASH = r"<([a-z][a-z0-9]*+(?:-[a-z0-9]++)++)"
_BUILT_IN_TAGS = ("template", "slot", "main", "dialog", "search", "picture", "path", "line", "text", "image")
_COMPUTED = re.compile(r"\{\{[^{}]*+\}\}|<%[^%]*+%>|\$\{[^{}]*+\}")


def _unless_html(hit: Hit) -> str:
    from lxml.html.defs import tags

    return "" if hit.name in tags or hit.name in _BUILT_IN_TAGS else hit.name


def _rails_view(hit: Hit, name: str) -> str:
    folder = re.search(r"app/(?:controllers/([\w/]{1,200})_controller\.rb|views/([\w/]{1,200})/)", hit.path)
    return name if "/" in name else f"{folder[1] or folder[2]}/{name}" if folder else ""


def _razor_view(hit: Hit) -> list[str]:
    controller, _, action = hit.owner_name.rpartition(".")
    folders = controller.rpartition(".")[2].removesuffix("Controller"), "Shared"
    return [f"{each}/{hit.name or action}" for each in folders]


def _form_method(hit: Hit) -> list[str]:
    text, at = hit.match.string, hit.match.start()
    tag = text[max(0, at - 300) : at].rpartition("<")[2] + text[at : at + 500].partition(">")[0]
    found = re.search(r"""(?i)\b(?:method=["']?|hx-)(get|post|put|patch|delete)\b""", tag)
    return [found[1].upper()] if found else []


CONVENTIONS = (
    Convention("vue", "<", r"(?<!\w)<([A-Za-z][\w-]++)", TAG, CALLS, _unless_html),
    Convention("html", "-", _TAG_WITH_DASH, TAG, CALLS),
    Convention("typescript", "@Component", _TAG_WITH_DASH, TAG, CALLS),
    Convention("typescript", "@Component", rf"\bselector: ?{quoted()}", TAG, DEFINES),
    Convention(
        _ECMASCRIPT,
        ".component( customElements",
        rf"(?:\.component|customElements\.define)\(\s*+{quoted()},\s*+(\w++)\s*+\)",
        TAG,
        DEFINES,
        value=lambda hit: hit.match[2],
    ),
    Convention(
        "python",
        "render(request render_t TemplateResponse get_template template_name",
        rf"(?:\brender(?:_template|_to_string)?|TemplateResponse|get_template)\(\s*+(?:(?:\w++=)?[\w.]++,\s*+)?(?:name=)?{_PATH}"
        rf"|\btemplate_name ?= ?{_PATH}",
        TEMPLATE,
        INCLUDES,
    ),
    Convention(
        _ECMASCRIPT,
        ".render( .view(",
        rf"\b(?:res|reply|ctx)\.(?:render|view)\(\s*+{_PATH}",
        TEMPLATE,
        INCLUDES,
    ),
    Convention(
        "go",
        "HTML( Render( ExecuteTemplate",
        rf"\.(?:HTML|Render|ExecuteTemplate)\([\w.]++, {_PATH}",
        TEMPLATE,
        INCLUDES,
    ),
    Convention(
        "java kotlin",
        "@Controller",
        rf"(?:\breturn |ModelAndView\(|setViewName\(|\bVIEW\w*+ = ){_PATH}",
        TEMPLATE,
        INCLUDES,
    ),
    Convention("csharp", "View(", rf"\b(?:Partial)?View\((?:{_PATH})?", TEMPLATE, INCLUDES, _razor_view),
    Convention(
        "php",
        "view( @include @extends @each",
        rf"(?:\bview|@include|@extends|@each)\(\s*+(?:'/[^']{{0,200}}+',\s*+)?{_PATH}",
        TEMPLATE,
        INCLUDES,
        lambda hit: hit.name.replace(".", "/"),
    ),
    Convention("php", "->render(", rf"->render\(\s*+{_PATH}", TEMPLATE, INCLUDES),
    Convention(
        "ruby", "Controller", r"^[ \t]*+def (\w++)", TEMPLATE, INCLUDES, lambda h: _rails_view(h, h.name)
    ),
    Convention(
        "ruby template",
        "render",
        r"""\brender[ (]++(?:(?:partial|template|action): )?[:"']([\w/]++)""",
        TEMPLATE,
        INCLUDES,
        lambda hit: _rails_view(hit, hit.name),
    ),
    Convention(
        "html template",
        "{% include {{ th:",
        rf"""(?:\{{%-? *+(?:extends|include|import|from) ++|\binclude\( *+|\{{\{{-? *+template ){_PATH}"""
        r"""|th:(?:replace|insert)="~?\{?([\w/-]++)""",
        TEMPLATE,
        INCLUDES,
    ),
    Convention(
        _MARKUP,
        "url route(",
        rf"(?:\{{% ?url ++|\burl_for\( *+|\{{\{{ *+(?:route|path)\( *+){quoted('[A-Za-z_.][^ /]{0,120}?')}",
        ROUTE,
        REQUESTS,
        lambda hit: BY_NAME + hit.name,
        members=_form_method,
    ),
    Convention(
        "template", "_path _url", r"\b(\w{1,80})_(?:path|url)\b", ROUTE, REQUESTS, lambda h: BY_NAME + h.name
    ),
    Convention(
        _MARKUP,
        "action= hx- href=",
        r"""\b(?:action|href|hx-(?:get|post|put|patch|delete))=["'](?:@\{'?)?(/\w[^"'?#(\s]{0,200}+)""",
        ROUTE,
        REQUESTS,
        lambda hit: _COMPUTED.sub(UNKNOWN, hit.name.removesuffix("}" * ("@{" in hit.match[0]))),
        members=_form_method,
    ),
    Convention(
        _ECMASCRIPT,
        "href= to= push( redirect( navigateTo(",
        r"""\b(?:(?:href|to)=[{"]?|"""
        r"""(?:router\.(?:push|replace)|redirect|navigateTo)\()["'`](/[^"'`?#\s]{0,200}+)""",
        ROUTE,
        REQUESTS,
        lambda hit: _COMPUTED.sub(UNKNOWN, hit.name),
        manner=NAVIGATED,
    ),
)
