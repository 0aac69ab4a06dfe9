"""Socket Mode's server side."""

import itertools
import json
import logging
import queue
import socket
import threading
import uuid
from contextlib import suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.fakes.slack.workspace import APP
from tests.servers.process import eventually

# Tests cut connections on purpose.
QUIET = logging.Logger(__name__, logging.CRITICAL)


class Sockets:
    def __init__(self):
        self.connections = []
        self._acks = {}
        self._turns = itertools.count()
        self._server = serve(self._hold, "127.0.0.1", 0, ping_interval=None, close_timeout=0.1, logger=QUIET)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}/link/?ticket=dummy"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self.drop()
        self._server.shutdown()

    def drop(self):
        """Cut every connection without a word, as a network would."""
        dropped, self.connections = self.connections, []
        for connection in dropped:
            with suppress(OSError):
                connection.socket.shutdown(socket.SHUT_RDWR)

    def deliver(self, kind, payload, retry, patience):
        """Send to ONE connection, each in turn. Returns the acknowledging frame, or None."""
        connections = eventually(lambda: list(self.connections))
        id = str(uuid.uuid4())
        self._acks[id] = queue.SimpleQueue()
        envelope = {
            "type": kind,
            "envelope_id": id,
            "payload": payload,
            "accepts_response_payload": kind != "events_api",
        }
        if kind == "events_api":
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        try:
            connections[next(self._turns) % len(connections)].send(json.dumps(envelope))
            return self._acks[id].get(timeout=patience)
        except (ConnectionClosed, queue.Empty):
            return None

    def _hold(self, connection):
        with suppress(ConnectionClosed):
            hello = {"type": "hello", "num_connections": len(self.connections) + 1, "connection_info": {"app_id": APP}}
            connection.send(json.dumps(hello))
            self.connections.append(connection)
            for frame in map(json.loads, connection):
                self._acks[frame["envelope_id"]].put(frame)
        with suppress(ValueError):
            self.connections.remove(connection)
