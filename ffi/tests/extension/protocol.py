"""A client that can run other statements between a portal's Bind and its Execute, which psql and libpq cannot."""

import socket
import struct


def strings(*texts):
    return b"".join(text.encode() + b"\0" for text in texts)


class Protocol:
    def __init__(self, cluster, database):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(cluster.folder / ".s.PGSQL.5432"))
        self.replies = self.socket.makefile("rb")
        self.send(b"", struct.pack("!HH", 3, 0) + strings("user", "postgres", "database", database, ""))
        self.receive()

    def send(self, kind, body=b""):
        self.socket.sendall(kind + struct.pack("!I", len(body) + 4) + body)

    def receive(self):
        """The rows of one column, up to the server's next wait for a statement."""
        rows = []
        while True:
            kind, length = struct.unpack("!cI", self.replies.read(5))
            body = self.replies.read(length - 4)
            assert kind != b"E", body
            if kind == b"Z":
                return rows
            if kind == b"D":
                # The count of columns and the value's length come first.
                rows.append(body[6:].decode())

    def query(self, statements):
        self.send(b"Q", strings(statements))
        return self.receive()

    def bind(self, portal, query):
        self.send(b"P", strings("", query) + struct.pack("!H", 0))
        self.send(b"B", strings(portal, "") + struct.pack("!HHH", 0, 0, 0))
        self.send(b"S")
        self.receive()

    def execute(self, portal):
        self.send(b"E", strings(portal) + struct.pack("!I", 0))
        self.send(b"S")
        return self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.replies.close()
        self.socket.close()
