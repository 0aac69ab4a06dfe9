"""The real app, called in process, with what it stored."""

import asyncio
import json

import httpx

from bot.config import Config
from bot.web.app import create_app
from tests.bot.alerts.posts import SETTINGS, credentials
from tests.bot.configs import prometheus_at


class Endpoint:
    def __init__(self, webhooks=SETTINGS, receive=None, ready=lambda: True, sns_transport=None):
        self.stored = []
        config = Config.model_validate({"providers": prometheus_at(), "webhooks": webhooks})
        keep = receive or (lambda alerts, events: self.stored.extend([*alerts, *events]))
        self.app = create_app(config, keep, ready, sns_transport=sns_transport)

    def request(self, method, path, **options):
        async def call():
            async with httpx.AsyncClient(transport=httpx.ASGITransport(self.app), base_url="http://bot") as client:
                return await client.request(method, path, **options)

        return asyncio.run(call())

    def post(self, sender, body, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = credentials(sender, body) if headers is None else headers
        return self.request("POST", f"/webhooks/{sender}", content=body, headers=headers)

    def read(self, sender, body, headers=None):
        """What one accepted request stored."""
        self.stored.clear()
        reply = self.post(sender, body, headers)
        assert reply.status_code == 202, reply.text
        return list(self.stored)
