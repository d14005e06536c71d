"""One shop, served by the official SDK in each of its ways. Prints its URL.

usage: shop.py [KEY CERTIFICATE]
"""

import asyncio
import socket
import sys
from contextlib import AsyncExitStack

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.streamable_http import EventMessage, EventStore
from mcp_types import CallToolResult, TextContent
from starlette.applications import Starlette
from starlette.middleware.gzip import GZipMiddleware
from starlette.routing import Mount


class Events(EventStore):
    def __init__(self):
        self.events = []

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events))

    async def replay_events_after(self, last_event_id, send_callback):
        seen = int(last_event_id)
        wanted = self.events[seen - 1][0]
        for number, (stream, message) in enumerate(self.events[seen:], seen + 1):
            if stream == wanted and message is not None:
                await send_callback(EventMessage(message, str(number)))
        return wanted


def shop():
    server = MCPServer("shop", log_level="ERROR")

    @server.tool()
    def orders() -> CallToolResult:
        summary = TextContent(type="text", text="Found 2 orders.")
        return CallToolResult(content=[summary], structured_content={"ids": [7, 2**70 + 1]})

    @server.tool()
    def next_number(number: int) -> int:
        return number + 1

    @server.tool()
    def photo() -> Image:
        return Image(data=b"\x89PNG", format="png")

    @server.tool()
    def refuse() -> str:
        raise ToolError("not today")

    @server.tool()
    async def slow(ctx: Context) -> str:
        await ctx.report_progress(1, 2)
        await ctx.close_sse_stream()
        await asyncio.sleep(0.1)
        return "finished"

    @server.tool()
    async def grow(ctx: Context) -> str:
        server.add_tool(lambda: "new", name="grown")
        await ctx.notify_tools_changed()
        await ctx.session.send_tool_list_changed()
        return "grown"

    return server


async def main(key=None, certificate=None):
    ways = {
        "plain": {},
        "sessions": {},
        "polled": {"event_store": Events(), "retry_interval": 20},
        "json": {"json_response": True, "stateless_http": True},
    }
    routes = [Mount("/legacy", shop().sse_app())]
    async with AsyncExitStack() as running:
        for name, options in ways.items():
            server = shop()
            # Mounted so, `/NAME` answers with a 307 to `/NAME/`.
            routes.append(Mount(f"/{name}", server.streamable_http_app(streamable_http_path="/", **options)))
            await running.enter_async_context(server.session_manager.run())
        app = GZipMiddleware(Starlette(routes=routes), minimum_size=1)
        listener = socket.create_server(("127.0.0.1", 0))
        print(f"{'https' if key else 'http'}://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        config = uvicorn.Config(app, log_level="error", ssl_keyfile=key, ssl_certfile=certificate)
        await uvicorn.Server(config).serve([listener])


asyncio.run(main(*sys.argv[1:]))
