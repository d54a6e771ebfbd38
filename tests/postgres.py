"""A throwaway PostgreSQL cluster, on a socket in its own folder. `.ci/postgres` installs the programs."""

import glob
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

_PLACES = ("/usr/lib/postgresql/*/bin", str(Path(__file__).parent.parent / ".ci/postgresql/bin"))


def programs():
    """The folder that holds initdb and pg_ctl, or None."""
    found = [shutil.which("initdb"), *(file for each in _PLACES for file in glob.glob(f"{each}/initdb"))]
    return next((Path(file).resolve().parent for file in found if file), None)


class Cluster:
    """Use it in a `with`. Its writes are as durable as a real one's."""

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="lodemap-pg-"))
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C"
        )
        self.start()
        self.execute("CREATE ROLE lodemap LOGIN")
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-c listen_addresses= -k {self.folder} -p 5432"
        self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def stop(self):
        """As a crash would."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def url(self, database, user="lodemap"):
        return f"postgresql://{user}@/{database}?host={self.folder}&port=5432"

    def new_database(self):
        """The address of an empty one, whose owner is no superuser."""
        name = f"log_{uuid.uuid4().hex[:8]}"
        self.execute(f"CREATE DATABASE {name} OWNER lodemap")
        return self.url(name)

    def execute(self, statement):
        execute(self.url("postgres", "postgres"), statement)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        done = subprocess.run(command, user=self.user, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
