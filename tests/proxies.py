"""PgBouncer and nginx, each with settings in a folder of its own. `.ci/proxies` installs them."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
import trustme

from tests.manual import ROOT, blocks_of
from tests.residents import until

_PLACES = os.pathsep.join(
    [os.environ["PATH"], "/usr/sbin", *(f"{ROOT}/.ci/nginx/{to}" for to in ("bin", "sbin"))]
)


def program(name):
    return shutil.which(name, path=_PLACES) or pytest.skip(
        f"{name} is not installed; .ci/proxies installs it"
    )


@contextmanager
def _running(command, is_ready, **options):
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
        try:
            until(lambda: process.poll() is not None or is_ready())
            assert process.poll() is None, (output.seek(0), output.read())
            yield
        finally:
            process.terminate()
            process.wait()


@contextmanager
def pgbouncer(cluster, url):
    """The address of that database in transaction mode. Its three sessions are reset after each use."""
    executable, name = program("pgbouncer"), url.partition("@/")[2].partition("?")[0]
    (cluster.folder / "users.txt").write_text('"lodemap" ""\n')
    (cluster.folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={cluster.folder} port=5432\n"
        f"[pgbouncer]\nunix_socket_dir = {cluster.folder}\nlisten_port = 6432\n"
        "auth_type = trust\nauth_file = users.txt\npool_mode = transaction\ndefault_pool_size = 3\n"
        "server_round_robin = 1\nserver_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
    )
    listens = (cluster.folder / ".s.PGSQL.6432").exists
    with _running([executable, "pgbouncer.ini"], listens, cwd=cluster.folder, user=cluster.user):
        yield f"postgresql://lodemap@/{name}?host={cluster.folder}&port=6432"


@contextmanager
def nginx(folder, upstream):
    """With the manual's settings. Gives the address, and the file of the authority that signed for it."""
    executable, authority, folder = program("nginx"), trustme.CA(), Path(folder)
    folder.mkdir()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(folder / "maps.pem")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (site,) = [each.text for each in blocks_of(ROOT / "docs/http.md") if each.language == "nginx"]
    site = site.replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:7467", upstream)
    site = site.replace("/etc/ssl/maps.key", "/etc/ssl/maps.pem").replace("/etc/ssl", str(folder))
    scratch = " ".join(
        f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    alone = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ access_log off; {scratch} {site} }}")
    command = [executable, "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"]
    with _running(command, (folder / "nginx.pid").exists):
        yield f"https://localhost:{port}", folder / "authority.pem"
