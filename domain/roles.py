"""What a file is for, told from its path and its text by the conventions of the common ecosystems."""

import re
from functools import lru_cache

from lodemap.domain.files import Role
from lodemap.domain.word_set import word_set

_BINARY = word_set("""
    png jpg jpeg gif bmp ico icns webp avif heic tif tiff psd mp3 mp4 m4a mov avi mkv webm wav ogg flac
    ttf otf woff woff2 eot zip gz tgz bz2 xz zst 7z rar tar jar war aar whl egg deb rpm dmg iso apk
    exe dll so dylib a o lib class pyc pyo pyd wasm rlib beam mo doc ppt odt
    pkl pickle onnx safetensors ckpt gguf db-wal db-shm sqlite-wal sqlite-shm sqlite3-wal sqlite3-shm
""")
_SOMETIMES_TEXT = word_set("a lib mo doc")
_DOCUMENTS = word_set(
    "md markdown mdx rst adoc asciidoc txt text tex org rdoc pod textile pdf docx docm pptx pptm"
)
_CONFIG = word_set("""
    json jsonc json5 yaml yml toml ini cfg conf config properties xml plist editorconfig gradle cmake mk
    csproj vbproj fsproj sln props targets vcxproj pbxproj xcconfig gemspec podspec bazel sbt rockspec
""")
_DATA = word_set("""
    csv tsv jsonl ndjson geojson dat log svg wkt kml gpx arff fasta snap golden xls xlsx xlsm ods sqlite
    sqlite3 db db3 parquet pq feather arrow npy npz h5 hdf5 he5 nc nc4 mat fits fts
""")
_ZARR_METADATA = word_set("zarr.json .zarray .zattrs")
_TRANSLATIONS = word_set("po pot xlf xliff arb strings stringsdict xcstrings")
_MESSAGE_FORMATS = word_set("json json5 yaml yml toml properties xml ini ftl resx")
_STRUCTURED = word_set("json yaml yml xml txt")

_LOCK_FILES = word_set("""
    package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json
    package.resolved gradle.lockfile .terraform.lock.hcl gradlew gradlew.bat mvnw mvnw.cmd
""")
_GENERATED_NAME = re.compile(
    r"(\.lock|_pb2(_grpc)?\.pyi?|\.pb(\.gw)?\.(go|cc|h|swift|dart)|_pb\.(js|d\.ts|rb)|\.(g|freezed)\.(dart|cs)"
    r"|\.designer\.(cs|vb)|[._]generated\.\w+|\.gen\.(go|ts))$|^zz_generated"
)
_CONFIG_NAME = re.compile(
    r"((docker|container)file(\.(?!py$|go$|rs$|[jt]s$|rb$)\w+)?|(gnu)?makefile|(gem|rake|proc|just|pip|pod)file"
    r"|(jenkins|vagrant|berks|brew|cap|danger|fast|guard)file|cmakelists\.txt|(requirements|constraints)[\w.-]*\.(txt|in)|manifest\.in|codeowners"
    r"|go\.(mod|work)|.*\.gradle\.kts|\.[\w.-]+rc(\.\w+)?|\.[\w-]+|py\.typed)$"
)
_TOOL_CONFIG = re.compile(r"[\w.-]+\.(config|conf)\.[cm]?[jt]s$|(gruntfile|gulpfile)\.js$")
_DOCUMENT_NAME = re.compile(
    r"(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CONTRIBUTORS|CONTRIBUTING|CHANGELOG|CHANGES|HISTORY|NEWS|INSTALL)"
    r"([.-][\w.-]*)?$|ChangeLog$|CITATION|\w+_LICENSE$"
)
_TEST_NAME = re.compile(
    r"^(test_.*\.(py|rb|c|cc|cpp|lua|sh|jl)|test[-_].*\.[rR]|conftest\.py|tests\.(py|rs)|runtests\.jl)$"
    r"|_(unit)?tests?\.(py|go|rb|rs|c|cc|cpp|cxx|cu|exs|dart|lua|sh|[jt]sx?)$|_spec\.(rb|lua|cr)$"
    r"|[.-](test|spec|cy|e2e)(-d)?\.[cm]?[jt]sx?$|\.(bats|phpt)$|\.[a-z]{3,}(?<!la)test$"
    r"|[a-z0-9]Tests?\.(java|kt|scala|groovy|cs|fs|php|swift|m)$"
)
_PACKAGE_TEST_NAME = re.compile(r"[a-z0-9]Tests?\.(java|kt|scala|groovy)$")
_TEST_FOLDERS = word_set("""
    tests __tests__ __test__ __mocks__ __snapshots__ __fixtures__ testdata test-data test_data testsuite
    unittests e2e cypress
""")
_TEST_FOLDER_ENDING = re.compile(r"[._-][Tt]ests$|\.\w*Tests?$|[a-z]Tests$|^(integration|unit|e2e)[_-]test$")
_SOURCE_SET = re.compile(r"test|testFixtures|it|[a-z]\w*Test")
_VENDOR_FOLDERS = word_set("""
    vendor vendors vendored _vendor third_party third-party thirdparty 3rdparty node_modules bower_components
    site-packages .yarn
""")
_EXAMPLE_FOLDERS = word_set("example examples _examples sample samples demo demos docs_src playground")
LOCALE_FOLDERS = word_set("locale locales _locales i18n l10n lang langs translations messages")
_LOCALE = re.compile(r"[a-z]{2}([_-][a-z0-9]{2,4}){0,2}")
# Narrower for code, since lang/go.js and lang/js.ts are about programming languages.
_SPOKEN = re.compile(r"(ar|de|en|es|fr|it|ja|ko|ms|nl|pt|ru|tr|tw|vi|zh)([_-][a-z]{2,4})?")
_MESSAGE_BUNDLE = re.compile(
    r"(messages|strings|labels)_[a-z]{2}(_\w{1,30})?\.properties$|\.[a-z]{2}(-\w+)?\.resx$"
)
_GENERATED_NOTICE = re.compile(
    r"^[ \t]*(#|//|/?\*|<!--|--|;|%).{0,80}?"
    r"(@generated\b|<auto-?generated|\bgenerated\b.{0,160}\bdo not (edit|modify)"
    r"|\bdo not (edit|modify)\b.{0,80}generated\b"
    r"|\bthis (file|code) (is|was|has been) (auto-?|automatically |machine[- ])generated)",
    re.IGNORECASE | re.MULTILINE,
)

_SECRET_NAME = re.compile(
    r"\.env([._-].*)?|.*\.env|\.envrc|\.dev\.vars|id_(rsa|dsa|ecdsa|ed25519)[\w-]*(\.(bak|old))?|ssh_host_\w+_key"
    r"|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate|tfstate\.backup)"
    r"|[._]netrc|\.(npmrc|pypirc|pgpass|htpasswd|git-credentials)|\.?credentials(\.json)?|secring\.gpg"
    r"|\.?secrets?\.(json|ya?ml|toml)|client_secret.*\.json|service[-_]?account.*\.json|kubeconfig"
    r"|.*\.(kubeconfig|tfvars\.json|tfstate\.\d+\.backup|keytab|ovpn|publishsettings)|kubeconfig[._-](?!.*\.(go|py|[jt]s|rs|sh|md)$).*"
    r"|\.(dockercfg|dockerconfigjson|s3cfg|boto|my\.cnf|mylogin\.cnf|vault[-_](token|pass\w*)|terraformrc"
    r"|databrickscfg|pg_service\.conf|authinfo|msmtprc|sentryclirc|flaskenv)|pgpass\.conf|rclone\.conf|terraform\.rc"
    r"|credentials\.(toml|ya?ml|ini|csv|db|tfrc\.json)|.*_(credentials\.json|accesskeys\.csv)|.*-adminsdk-.*\.json",
    re.DOTALL,
)
_SECRET_PATH = re.compile(
    r"(?:^|/)(\.(ssh|gnupg|kube|aws|azure|oci|password-store)/|\.config/(gcloud|doctl|op)/|(\.docker/config\.json"
    r"|containers/auth\.json|gh/hosts\.yml|\.m2/settings(-security)?\.xml|\.(composer|codex)/auth\.json|\.bundle/config"
    r"|\.gradle/gradle\.properties|\.gemini/oauth_creds\.json|\.terraform\.d/[^/]*)$)"
)
_PRIVATE_KEY = re.compile(
    r"\A\s*(-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File)|\A\s*\{[^{]*\"private_key\"\s*:\s*\"-----BEGIN"
)


def is_secret(path: str) -> bool:
    """Whether the name is that of a key, or a file of credentials, which must never be opened."""
    path = path.lower()
    return bool(_SECRET_NAME.fullmatch(path.rpartition("/")[2]) or _SECRET_PATH.search(path))


def is_private_key(text: str) -> bool:
    """Whether a file with an innocent name turned out to be a key."""
    return bool(_PRIVATE_KEY.match(text[:1000]))


def is_chunk(path: str) -> bool:
    """Whether it is a piece of a Zarr store's data, which is never opened."""
    return ".zarr/" in path and path.rpartition("/")[2] not in _ZARR_METADATA


def role_of(path: str, text: str = "") -> Role:
    """A file's role. Without its text, some generated and minified files pass for others."""
    folder, _, name = path.rpartition("/")
    lower = name.lower()
    stem, dot, extension = lower.rpartition(".")
    extension = extension if dot else ""
    if extension in _BINARY and not (text and extension in _SOMETIMES_TEXT):
        return Role.BINARY
    if lower in _ZARR_METADATA:
        return Role.DATA
    if is_chunk(path):
        return Role.BINARY
    if _is_minified(lower, extension, text):
        return Role.MINIFIED
    place = _role_of_folder(folder)
    if place is Role.VENDORED:
        return place
    if extension in _TRANSLATIONS or _is_message_file(folder.lower(), stem, extension):
        return Role.TRANSLATION
    if lower in _LOCK_FILES or _GENERATED_NAME.search(lower):
        return Role.GENERATED
    if extension not in _DOCUMENTS and _GENERATED_NOTICE.search(text[:1500]):
        return Role.GENERATED
    if _TEST_NAME.search(name) and not (_PACKAGE_TEST_NAME.search(name) and "src/main/" in path):
        return Role.TEST
    if place in (Role.TEST, Role.EXAMPLE, Role.GENERATED):
        return place
    if _CONFIG_NAME.match(lower) or path == "setup.py" or (_TOOL_CONFIG.match(lower) and "src/" not in path):
        return Role.CONFIG
    if text.startswith("#!") and not extension:
        return Role.SOURCE
    if extension in _DATA or (place is Role.DATA and extension in _STRUCTURED):
        return Role.DATA
    if extension in _DOCUMENTS or _DOCUMENT_NAME.match(name):
        return Role.DOCUMENT
    if extension in _CONFIG:
        return Role.DATA if len(text) > 200_000 else Role.CONFIG
    return Role.DOCUMENT if place is Role.DOCUMENT else Role.SOURCE


@lru_cache(maxsize=4096)
def _role_of_folder(folder: str) -> Role | None:
    names = folder.split("/")
    found: Role | None = None
    for depth, name in enumerate(names):
        lower = name.lower()
        above = names[depth - 1] if depth else ""
        if (above, name) in (("main", "java"), ("main", "kotlin"), ("main", "scala")) or name in (
            "com",
            "org",
        ):
            break  # What follows is a package's name, such as com/example/demo.
        if lower in _VENDOR_FOLDERS or name == "Pods":
            return Role.VENDORED
        if found in (Role.TEST, Role.GENERATED):
            continue
        if lower in ("generated", "__generated__") or (depth == 0 and lower == "dist"):
            found = Role.GENERATED
        elif _is_test_folder(names, depth):
            found = Role.TEST
        elif lower in _EXAMPLE_FOLDERS:
            found = Role.EXAMPLE
        elif found is None and lower in ("fixtures", "data", "datasets"):
            found = Role.DATA
        elif found is None and depth == 0 and lower in ("doc", "docs", "documentation"):
            found = Role.DOCUMENT
    return found


def _is_test_folder(names: list[str], depth: int) -> bool:
    name = names[depth]
    if name.lower() in _TEST_FOLDERS or _TEST_FOLDER_ENDING.search(name):
        return True
    if depth and names[depth - 1] == "src" and _SOURCE_SET.fullmatch(name):
        return True
    if name.lower() in ("test", "spec", "testing"):
        # Directly in a top-level package, or below src/, these are a library's tools for its users' tests.
        in_workspace = depth >= 2 and not {"src", "lib", "pkg", "internal"}.intersection(names[:depth])
        return depth == 0 or (in_workspace and name.lower() != "testing")
    return False


def _is_message_file(folder: str, stem: str, extension: str) -> bool:
    names = folder.split("/")
    if extension in ("js", "ts", "php"):
        return not LOCALE_FOLDERS.isdisjoint(names) and bool(_SPOKEN.fullmatch(stem))
    if extension not in _MESSAGE_FORMATS:
        return False
    if _MESSAGE_BUNDLE.search(f"{stem}.{extension}") or (
        stem == "strings" and names[-1].startswith("values-")
    ):
        return True
    return not LOCALE_FOLDERS.isdisjoint(names) and any(
        _LOCALE.fullmatch(part) for part in (*stem.split("."), names[-1])
    )


def _is_minified(name: str, extension: str, text: str) -> bool:
    if name.endswith((".min.js", "-min.js", ".min.mjs", ".min.css", ".js.map", ".css.map", ".ts.map")):
        return True
    if extension not in ("js", "mjs", "cjs", "css") or len(text) < 2000:
        return False
    # Long lines alone could be ordinary code with one embedded image.
    lines = text.count("\n") + 1
    return len(text) > 300 * lines and text.count(";") + text.count("}") > 10 * lines
