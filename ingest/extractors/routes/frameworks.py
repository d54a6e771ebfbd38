"""How each web framework declares routes. Rails has `rails.py`, and routes by file are found in linking."""

from lodemap.ingest.extractors.routes.rules import (
    CHAINED,
    DECORATED,
    Action,
    Framework,
    Groups,
    Handles,
    Makes,
    Mounts,
    Prefixes,
    Resources,
)

_VERBS = "get post put patch delete head options"
_TITLED, _UPPER = _VERBS.title(), _VERBS.upper()
_ECMASCRIPT = "javascript typescript tsx"


def _each(pattern: str) -> str:
    return " ".join(pattern.format(verb) for verb in _TITLED.split())


_READS, _EDITS = "ModelViewSet ReadOnlyModelViewSet", "ModelViewSet"
_VIEWSET = (
    Action("list", "GET", "/", "list", f"{_READS} ListModelMixin ListAPIView ListCreateAPIView"),
    Action("create", "POST", "/", "list", f"{_EDITS} CreateModelMixin CreateAPIView ListCreateAPIView"),
    Action("retrieve", "GET", "{id}/", "detail", f"{_READS} RetrieveModelMixin RetrieveAPIView"),
    Action("update", "PUT", "{id}/", "detail", f"{_EDITS} UpdateModelMixin UpdateAPIView"),
    Action("partial_update", "PATCH", "{id}/", "detail", f"{_EDITS} UpdateModelMixin UpdateAPIView"),
    Action("destroy", "DELETE", "{id}/", "detail", f"{_EDITS} DestroyModelMixin DestroyAPIView"),
)
_API_RESOURCE = (
    Action("index", "GET", ""),
    Action("store", "POST", ""),
    Action("show", "GET", "{id}"),
    Action("update", "PUT PATCH", "{id}"),
    Action("destroy", "DELETE", "{id}"),
)

FRAMEWORKS = (
    Framework(
        "Django",
        "python",
        (
            Handles("path", "0 route", "1 view"),
            Handles("re_path url", "0 route", "1 view", is_regex=True),
            Mounts("include", "0"),
        ),
        sign=rb"django\.(?:conf\.)?urls|urlpatterns",
        relative_paths=True,
        keeps_slash=True,
    ),
    Framework(
        "Django REST framework",
        "python",
        (
            Makes("DefaultRouter SimpleRouter"),
            Resources("register", _VIEWSET, key="pk", name="{resource}-{action}"),
            Handles("action", "url_path", DECORATED, "methods", "GET", "url_name", item="detail"),
        ),
        sign=rb"rest_framework|ViewSet|Router\(",
        relative_paths=True,
        receivers=r"(?i)router",
        keeps_slash=True,
    ),
    Framework(
        "FastAPI, Flask",
        "python",
        (
            Makes("FastAPI Flask Quart Sanic Starlette NinjaAPI"),
            Makes("APIRouter Router Blueprint Api", "prefix url_prefix"),
            Handles(f"{_VERBS} websocket", "0 path rule", DECORATED, name="name endpoint"),
            Handles("route api_route", "0 path rule", DECORATED, "methods", "GET", "name endpoint"),
            Handles("add_api_route add_route", "0 path", "1 endpoint", "methods", "GET"),
            Handles("add_url_rule", "0 rule", "view_func 2", "methods", name="endpoint 1"),
            Handles("add_resource", "1", "0", name="endpoint"),
            Mounts("include_router", "0 router", "prefix"),
            Mounts("register_blueprint", "0 blueprint", "url_prefix", replaces=True),
            Mounts("mount add_router", "1 app", "0 path"),
            Makes("httpx.Client AsyncClient TestClient", "base_url", is_client=True),
        ),
        receivers=r"\A(?!.*mock).",
        keeps_slash=True,
    ),
    Framework(
        "Nest",
        _ECMASCRIPT,
        (
            Makes("Controller", "path 0"),
            Handles(f"{_TITLED} All Sse", handler=DECORATED),
            Prefixes("setGlobalPrefix", everywhere=True),
        ),
        sign=rb"@nestjs/|Controller\(",
        relative_paths=True,
    ),
    Framework(
        "Express, Hono",
        _ECMASCRIPT,
        (
            Makes("express Hono OpenAPIHono Koa fastify Fastify Elysia Router", "prefix"),
            Handles(f"{_VERBS} all", "0", "-1"),
            Handles("on", "1", "-1", "0"),
            Mounts("use route", "*", "0"),
            Mounts("register", "0", "prefix"),
            Handles("route", "url path", "handler", "method"),
            Groups("route group"),
            Prefixes("basePath prefix"),
            Makes("create extend createClient", "baseURL baseUrl prefixUrl", is_client=True),
        ),
        unless=rb"@inertiajs",
        receivers=r"(?i)(?:\A|\.)(?:app|server|fastify)\Z|route[rs]?\Z",
    ),
    Framework(
        "Spring",
        "java kotlin",
        (
            Makes("RequestMapping", "0 value path"),
            Handles(_each("{}Mapping"), "0 value path", DECORATED),
            Handles("RequestMapping", "0 value path", DECORATED, "method"),
        ),
        relative_paths=True,
        client_annotations="FeignClient",
    ),
    Framework(
        "JAX-RS",
        "java kotlin",
        (Makes("Path", "0 value"), Handles(_UPPER, "", DECORATED)),
        sign=rb"\.ws\.rs",
        relative_paths=True,
        path_annotation="Path",
        client_annotations="RegisterRestClient",
    ),
    Framework(
        "Echo",
        "go",
        (Handles(f"{_UPPER} Any", handler="1"), Handles("Add Match", "1", "2", "0")),
        sign=rb"labstack/echo",
        relative_paths=True,
    ),
    Framework(
        "Gin, and groups in Go",
        "go",
        (
            Makes("gin.Default gin.New echo.New fiber.New httprouter.New chi.NewRouter mux.NewRouter"),
            Makes("NewMux NewServeMux"),
            Handles(_UPPER),
            Handles("Handle Method MethodFunc Match HandlerFunc Handler", "1", "-1", "0"),
            Groups("Group Route PathPrefix"),
            Mounts("Mount StripPrefix", "1", "0"),
        ),
        sign=rb"net/http|gin-gonic|labstack/echo|go-chi|gorilla/mux|gofiber|httprouter|\.(?:GET|POST)\(",
        relative_paths=True,
        router_types=r"Router|gin\.Engine|echo\.Group|Mux\b|echo\.Echo|IRoutes|fiber\.App",
    ),
    Framework("net/http", "go", (Handles("Handle HandleFunc", methods="Methods"),)),
    Framework(
        "chi",
        "go",
        (Handles(f"{_TITLED} Any All"),),
        sign=rb"net/http|gin-gonic|go-chi|gofiber",
        receivers=r"(?i)(?:\A|\.)(?:r|app)\Z|router|mux|group",
    ),
    Framework(
        "Axum, Actix",
        "rust",
        (
            Handles(_VERBS, handler=DECORATED),
            Handles("route", handler=DECORATED, methods="method"),
            Handles("route to", methods=CHAINED),
            Makes("Router.new App.new"),
            Makes("scope resource", "0"),
            Mounts("nest nest_service mount", "1", "0"),
            Mounts("merge service configure", "0"),
        ),
        sign=rb"axum|actix|rocket|Router",
        relative_paths=True,
        router_types="Router|ServiceConfig",
    ),
    Framework(
        "Laravel",
        "php",
        (
            Handles(f"{_VERBS} any", handler="1"),
            Handles("view redirect", handler="", default="GET"),
            Handles("match", "1", "2", "0"),
            Groups("prefix"),
            Groups("group", "prefix"),
            Resources("apiResource", _API_RESOURCE),
            Resources(
                "resource",
                (*_API_RESOURCE, Action("create", "GET", "create"), Action("edit", "GET", "{id}/edit")),
            ),
        ),
        sign=rb"Route::|\$router->",
        relative_paths=True,
        receivers=r"\ARoute\Z|\A\$router\Z",
    ),
    Framework(
        "Symfony",
        "php",
        (Makes("Route", "0 path"), Handles("Route", "0 path", DECORATED, "methods")),
        sign=rb"Symfony",
        relative_paths=True,
    ),
    Framework(
        "ASP.NET",
        "csharp",
        (
            Makes("Route RoutePrefix", "0 template"),
            Handles(_each("Http{}"), "0 template", DECORATED, name="Name"),
            Handles("Route", "0 template", DECORATED, name="Name"),
            Handles(_each("Map{}")),
            Handles("MapMethods", methods="1"),
            Groups("MapGroup"),
        ),
        router_types="RouteBuilder|RouteGroupBuilder|WebApplication",
        relative_paths=True,
        path_annotation="Route",
        implicit_actions=rb"public (?:async )?(?:Task<)?(?:I?Action|View|Json)Result\b",
        without_prefix="[controller]/[action]",
    ),
)
