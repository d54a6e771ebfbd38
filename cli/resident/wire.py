"""How a client and the resident find each other and talk.

Every command and hook pays for this module's imports, so it uses `_socket` and `marshal`, which are built in,
instead of `socket` and `json`, which take longer to import than an answer takes.
"""

import _socket
import marshal
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ENDPOINT = "resident.endpoint"
"""A file in the home, readable by its owner alone: address, two passwords, process id and `home_identity`."""
SOCKET = "resident.sock"
STARTING = "resident.starting"
LOG = "resident.log"
PASSWORD_BYTES = 32
CALL, HOOK_CALL = "@call", "@hook"
"""In place of a command's name: the next word is a call of an operation, in JSON."""
INSTALLATION = os.path.dirname(os.path.abspath(__file__))


class Channel:
    """Messages are tuples of plain values. Nothing is unpacked before the peer has proved itself."""

    def __init__(self, connection: _socket.socket) -> None:
        self.connection = connection

    def send(self, *message: "Any") -> None:
        data = marshal.dumps(message, 4)
        self.connection.sendall(len(data).to_bytes(4) + data)

    def receive(self) -> "tuple[Any, ...]":
        message: tuple[Any, ...] = marshal.loads(self.read(int.from_bytes(self.read(4))))
        return message

    def read(self, size: int) -> bytes:
        parts = []
        while size:
            parts.append(self.connection.recv(min(size, 1 << 20)))
            if not parts[-1]:
                raise ConnectionResetError("the other side hung up")
            size -= len(parts[-1])
        return b"".join(parts)

    def close(self) -> None:
        self.connection.close()


def home_identity(home: str | os.PathLike[str]) -> bytes:
    """A copy of a home has another, though its endpoint file names the original's resident."""
    status = os.stat(home)
    return b"%d:%d" % (status.st_dev, status.st_ino)


def connect(home: str, timeout: float | None) -> Channel | None:
    """A channel to the home's resident, or None if none is listening."""
    try:
        with open(os.path.join(home, ENDPOINT), "rb") as file:
            address, ours, theirs, owner = file.read().rsplit(b"\n", 3)
        if owner.partition(b" ")[2] not in (b"", home_identity(home)):
            return None
    except (OSError, ValueError):
        return None
    channel = Channel(_socket.socket(_socket.AF_INET if address.isdigit() else _socket.AF_UNIX))
    try:
        channel.connection.settimeout(timeout)
        if address.isdigit():
            channel.connection.connect(("127.0.0.1", int(address)))
        else:
            # The path in the file serves only if it is this home's socket by a name that may be shorter.
            own = os.path.join(home, SOCKET)
            is_same = os.path.exists(address) and os.path.samefile(address, own)
            channel.connection.connect(address if is_same else own)
        channel.connection.sendall(ours)
        if channel.read(PASSWORD_BYTES) == theirs:
            return channel
    except (OSError, OverflowError):
        pass
    channel.close()
    return None
