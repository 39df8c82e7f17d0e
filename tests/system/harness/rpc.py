"""A msgpack-rpc client that shares no code with objcd's own, so that it checks the wire and not an agreement."""

import collections
import os
import socket

import msgpack

PATIENCE = 120  # seconds; only a hang should reach it


class RpcError(Exception):
    def __init__(self, code, message):
        super().__init__(f"{code}: {message}")
        self.code, self.message = code, message


class RpcClient:
    """client.call("resolve", "default", "-[Cart total]", all=True): keywords are the options, paths go as text."""

    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.unpacker = msgpack.Unpacker(max_buffer_size=1 << 30)
        self.events = collections.deque()  # (method, params) that arrived while waiting for a reply
        self.last_id = 0
        try:
            self.socket.connect(str(path))
        except OSError:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def send(self, method, /, *params, **options):
        """Sends a request without waiting, and returns its id for reply()."""
        self.last_id += 1
        request = [0, self.last_id, method, [*params, *([options] if options else [])]]
        self.socket.sendall(msgpack.packb(request, default=os.fspath))
        return self.last_id

    def receive(self):
        """The next message of any kind."""
        while True:
            for message in self.unpacker:
                return message
            data = self.socket.recv(1 << 16)
            if not data:
                raise ConnectionResetError("objcd closed the connection")
            self.unpacker.feed(data)

    def reply(self, request_id):
        while (message := self.receive())[0] == 2:
            self.events.append(tuple(message[1:]))
        kind, reply_id, error, result = message
        assert (kind, reply_id) == (1, request_id), f"a reply out of order: {message}"
        if error is not None:
            raise RpcError(*error)
        return result

    def call(self, method, /, *params, **options):
        return self.reply(self.send(method, *params, **options))

    def event(self):
        """Waits for the next notification, as (method, params)."""
        if self.events:
            return self.events.popleft()
        kind, *event = self.receive()
        assert kind == 2, f"a reply that nothing asked for: {event}"
        return tuple(event)
