"""msgpack-rpc on one socket, which is replaced if objcd has restarted since the last call."""

from __future__ import annotations

import socket
import threading
from collections import deque
from typing import Any, Callable

import msgpack

from .errors import ConnectionFailedError, InvalidError, error_for

REQUEST, RESPONSE, NOTIFICATION = range(3)


# Reaches objcd again, and gives the socket and its path. It starts objcd only if its argument is true.
Redial = Callable[[bool], tuple[socket.socket, str]]


class Connection:
    def __init__(self, stream: socket.socket, path: str, timeout: float | None, redial: Redial) -> None:
        self.timeout = timeout
        self._redial = redial
        self._closed = False
        self._lock = threading.Lock()
        self._last_id = 0
        self._notifications: deque[tuple[str, Any]] = deque()
        self._use(stream, path)

    def _use(self, stream: socket.socket, path: str) -> None:
        self._stream = stream
        self.path = path
        self._unanswered: set[int] = set()
        self._unpacker = msgpack.Unpacker(max_buffer_size=0)

    def close(self) -> None:
        """Also wakes a thread that waits for a message."""
        if not self._closed:
            self._closed = True
            self._stream.shutdown(socket.SHUT_RDWR)
            self._stream.close()

    def call(self, method: str, params: list[Any]) -> Any:
        with self._lock:
            self._last_id = (self._last_id + 1) % 2**32
            try:
                request = msgpack.packb([REQUEST, self._last_id, method, params], unicode_errors="surrogateescape")
            except (OverflowError, UnicodeError) as error:
                raise InvalidError(f"{method}: {error}") from None

            # Even if objcd has hung up, it may have said why, so its reply is read either way.
            was_sent = self._send(request)
            try:
                return self._reply()
            except ConnectionFailedError:
                if was_sent or self._closed:
                    raise

            # objcd had ended before the request reached it, so even a write is safe to send again.
            self._reconnect(may_start=method != "stop")
            self._send(request)
            return self._reply()

    def _reconnect(self, may_start: bool) -> None:
        try:
            stream, path = self._redial(may_start)
        except ConnectionFailedError as error:
            raise self._lost(error) from None
        ended = self._stream
        self._use(stream, path)
        ended.close()
        if self._closed:  # by another thread, meanwhile
            stream.close()

    def _reply(self) -> Any:
        """The result of the last request."""
        while True:
            kind, *message = self._receive(self.timeout)
            if kind == NOTIFICATION:
                self._notifications.append((message[0], message[1]))
                continue
            reply_id, failure, result = message
            late = reply_id != self._last_id and reply_id in self._unanswered
            self._unanswered.discard(reply_id)
            if late:  # its call timed out or was interrupted
                continue
            if failure is not None:  # whatever its id, since objcd also refuses whole connections
                raise error_for(*failure[:2])
            return result

    def next_notification(self, timeout: float | None) -> tuple[str, Any] | None:
        """None once close() has been called."""
        with self._lock:
            if self._closed:
                return None
            if self._notifications:
                return self._notifications.popleft()
            try:
                _, name, params = self._receive(timeout)
            except ConnectionFailedError:
                if self._closed:
                    return None
                raise
            return name, params

    def _lost(self, cause: object) -> ConnectionFailedError:
        if self._closed:
            return ConnectionFailedError("this connection to objcd is closed")
        return ConnectionFailedError(f"lost the connection to objcd at {self.path}: {cause}")

    def _send(self, request: bytes) -> bool:
        """False if objcd hung up before it had the whole request."""
        self._unanswered.add(self._last_id)
        try:
            self._stream.settimeout(self.timeout)
            self._stream.sendall(request, socket.MSG_NOSIGNAL)
        except (BrokenPipeError, ConnectionResetError):
            return False
        except BaseException as error:
            failure = self._lost(error) if isinstance(error, OSError) else error
            self.close()  # half a request may have gone, which nothing can follow
            raise failure from None
        return True

    def _receive(self, timeout: float | None) -> Any:
        while True:
            try:
                for message in self._unpacker:
                    if not isinstance(message, list) or len(message) not in (3, 4):
                        raise ValueError
                    return message
                self._stream.settimeout(timeout)
                data = self._stream.recv(1 << 18)
            except (socket.timeout, BlockingIOError):
                raise TimeoutError(f"objcd sent nothing for {timeout} seconds") from None
            except OSError as error:
                raise self._lost(error.strerror) from None
            except ValueError:
                raise ConnectionFailedError(f"what listens on {self.path} is not objcd") from None
            if not data:
                raise self._lost("it hung up")
            self._unpacker.feed(data)
