"""The yardstick: a bare Bolt app, which acknowledges a command and says it back."""

import asyncio
import os

from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.web.async_client import AsyncWebClient


async def main():
    token = os.environ.pop("SLACK_BOT_TOKEN")
    app = AsyncApp(client=AsyncWebClient(token, base_url=os.environ["SLACK_API_URL"]))

    @app.command("/land")
    async def echo(ack, respond, command):
        await ack()
        await respond(command["text"], replace_original=False)

    await AsyncSocketModeHandler(app, os.environ["SLACK_APP_TOKEN"]).start_async()


if __name__ == "__main__":
    asyncio.run(main())
