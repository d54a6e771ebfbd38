"""The resident's listening socket, which only its user can find or open."""

import hmac
import os
import secrets
import socket
import time
from contextlib import suppress
from pathlib import Path

from lodemap.cli.resident.wire import ENDPOINT, PASSWORD_BYTES, SOCKET, STARTING, Channel, home_identity
from lodemap.ingest.atomic_write import when_closed

_HANDSHAKE_SECONDS = 5


class ResidentSocket:
    """Only the holder of the resident's lock may make one, so whatever it finds in its place is stale."""

    def __init__(self, home: Path) -> None:
        self._file, self._socket_file = home / ENDPOINT, home / SOCKET
        self._identity = home_identity(home)
        self._theirs, self._ours = (secrets.token_hex(PASSWORD_BYTES // 2).encode() for _ in range(2))
        self._listener, address = self._listen()
        self._published = b"\n".join(
            [address, self._theirs, self._ours, b"%d %b" % (os.getpid(), self._identity)]
        )
        draft = self._file.with_suffix(".new")
        with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(self._published)
        when_closed(lambda: draft.replace(self._file))
        when_closed(lambda: (home / STARTING).unlink(missing_ok=True))

    def accept(self) -> Channel | None:
        self._listener.settimeout(30)  # `wake` cannot reach a socket whose file was deleted.
        try:
            return Channel(self._listener.accept()[0])
        except OSError:
            time.sleep(0.01)  # It may be out of descriptors until a command ends.
            return None

    def admits(self, channel: Channel) -> bool:
        """Each side shows a password from the endpoint file, since a port can be opened by any user."""
        channel.connection.settimeout(_HANDSHAKE_SECONDS)
        if not hmac.compare_digest(channel.read(PASSWORD_BYTES), self._theirs):
            return False
        channel.connection.sendall(self._ours)
        channel.connection.settimeout(None)
        return True

    def wake(self) -> None:
        """Make a waiting `accept` return."""
        with suppress(OSError), socket.socket(self._listener.family) as caller:
            caller.connect(self._listener.getsockname())

    def has_home_moved(self) -> bool:
        """Whether the home's path leads nowhere, or to another folder."""
        try:
            return home_identity(self._file.parent) != self._identity
        except (FileNotFoundError, NotADirectoryError):
            return True

    def is_published(self) -> bool:
        """False once the home was deleted, or the way to this process was lost."""
        try:
            on_port = self._listener.family == socket.AF_INET
            return self._file.read_bytes() == self._published and (on_port or self._socket_file.exists())
        except (FileNotFoundError, NotADirectoryError):
            return False

    def close(self) -> None:
        if self.is_published():
            when_closed(lambda: self._file.unlink(missing_ok=True))
            self._socket_file.unlink(missing_ok=True)
        self._listener.close()

    def _listen(self) -> tuple[socket.socket, bytes]:
        if hasattr(socket, "AF_UNIX"):
            listener = socket.socket(socket.AF_UNIX)
            try:
                self._socket_file.unlink(missing_ok=True)
                listener.bind(str(self._socket_file))
                self._socket_file.chmod(0o600)
                listener.listen(socket.SOMAXCONN)
                return listener, bytes(self._socket_file)
            except OSError:
                listener.close()  # The path is too long for a socket, or its file system has none.
        listener = socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)
        # Messages are small, and each waits for the one before.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener, b"%d" % listener.getsockname()[1]
