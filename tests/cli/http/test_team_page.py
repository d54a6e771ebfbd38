"""docs/team.md, followed as it is written, by two people at real terminals."""

import os
import re
import signal
import socket
import subprocess
import sysconfig

import pytest

from tests.manual import ROOT, blocks_of, reads_like
from tests.postgres import Cluster, programs
from tests.residents import end_resident
from tests.shop import SHOP

pty = pytest.importorskip("pty")


def at_a_terminal(script, folder, environment, token):
    """All that the terminal shows, the token being typed if it is asked for."""
    near, far = pty.openpty()
    command = ["setsid", "--ctty", "--wait", "bash", "-ec", script]
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=far, stdout=far, stderr=far) as process:
        os.close(far)
        shown = b""
        with pytest.raises(OSError):  # Linux's end of a terminal's output.
            while True:
                shown += os.read(near, 4096)
                if re.search(rb"Token for \S+ $", shown):
                    os.write(near, f"{token}\n".encode())
    os.close(near)
    text = shown.decode().replace(" \r\n", "\n").replace("\r\n", "\n")
    assert process.returncode == 0, text
    return re.sub(r"(?m)^.*\r(\x1b\[K)?", "", text)


@pytest.mark.skipif(not os.path.exists("/usr/bin/setsid"), reason="it needs util-linux")
def test_a_newcomer_gets_from_an_empty_postgresql_to_a_second_developers_sync(cluster, repository, tmp_path):
    shop = repository(SHOP)
    shop.git("clone", "-q", str(shop.root), str(tmp_path / "work"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    blocks = [each for each in blocks_of(ROOT / "docs/team.md") if each.is_shell]
    for block in blocks:
        block.text = block.text.replace("7467", port).replace("@localhost/", "@/")
    database, serving, ada, inviting, bo = blocks
    path = os.pathsep.join([sysconfig.get_path("scripts"), str(programs()), os.environ["PATH"]])

    def person(name, **more):
        (tmp_path / name).mkdir(exist_ok=True)
        own = {"HOME": str(tmp_path / name), "PATH": path, "LODEMAP_RESIDENT": "1", "NO_COLOR": "1", **more}
        return os.environ | own | {"LODEMAP_HOME": ""}

    def follow(block, name, folder, token):
        for script, shown in block.steps:
            printed = at_a_terminal(script, folder, person(name), token)
            assert reads_like(shown, printed) and token not in printed, printed

    with Cluster() as empty:
        empty.execute("DROP ROLE lodemap")
        host = {
            "env": person("host", PGHOST=str(empty.folder), PGPORT="5432"),
            "cwd": tmp_path / "host",
            "text": True,
        }
        subprocess.run(["bash", "-ec", database.text], check=True, **host)
        server = subprocess.Popen(
            ["bash", "-ec", serving.text], stdout=subprocess.PIPE, start_new_session=True, **host
        )
        try:
            token = server.stdout.readline().strip()
            assert port in server.stdout.readline()
            follow(ada, "ada", shop.root, token)
            variables = "\n".join(re.findall("export .*", serving.text))
            token = subprocess.check_output(["bash", "-ec", f"{variables}\n{inviting.text}"], **host).strip()
            follow(bo, "bo", tmp_path / "work", token)
        finally:
            os.killpg(server.pid, signal.SIGKILL)
            server.communicate()
            for home in ("host/lodemap-server", "ada/.lodemap", "bo/.lodemap"):
                end_resident(tmp_path / home)
