"""One Gemini Live session, which outlasts the connections that carry it."""

import asyncio
from typing import TYPE_CHECKING, Any

from google.genai import errors, types
from websockets.exceptions import ConnectionClosed, InvalidStatus

from saccade_drivers.backends.failures import Rejection

if TYPE_CHECKING:
    from google.genai import Client
    from google.genai.live import AsyncSession

# A close frame has a code for little but "invalid" and "internal", so its words decide first.
STATUS_BY_WORDS = {"api key": 401, "quota": 429, "exhausted": 429, "is not found": 404}
STATUS_BY_CODE = {1007: 400, 1008: 400, 1011: 500, 1013: 503}


class _SocketReader:
    """Read all the time, so that `go_away`, a close and new handles are noticed between turns."""

    def __init__(self, client: "Client", model: str, config: Any, handle: str | None) -> None:
        self.handle = handle
        self.leaving = False
        self.inbox: asyncio.Queue[types.LiveServerMessage | Exception] = asyncio.Queue()
        self.session: AsyncSession | None = None
        resumable = {**config, "session_resumption": {"handle": handle}}
        self.reader = asyncio.create_task(self._read(client, model, resumable))

    async def _read(self, client: "Client", model: str, config: Any) -> None:
        try:
            async with client.aio.live.connect(model=model, config=config) as self.session:
                self.inbox.put_nowait(types.LiveServerMessage())  # says that it is open
                while True:
                    async for message in self.session.receive():
                        self._note(message)
        except Exception as error:
            self.inbox.put_nowait(_translated(error))

    def _note(self, message: types.LiveServerMessage) -> None:
        update, content = message.session_resumption_update, message.server_content
        if update and update.resumable and update.new_handle:
            self.handle = update.new_handle
        self.leaving |= message.go_away is not None
        if message.tool_call or message.usage_metadata or (content and content.turn_complete):
            self.inbox.put_nowait(message)

    async def next(self) -> types.LiveServerMessage:
        message = await self.inbox.get()
        if isinstance(message, Exception):
            raise message
        return message


class LiveSession:
    def __init__(self, client: "Client", model: str, config: dict[str, Any]) -> None:
        self.config = config
        self._client, self._model = client, model
        self._connection: _SocketReader | None = None
        self._handle: str | None = None

    async def turn(self, inputs: list[dict[str, Any]]) -> list[types.LiveServerMessage]:
        """Send `inputs` as one activity. Returns the calls, the usage and the end of the reply."""
        try:
            connection = await self._connected()
            try:
                return await _exchange(connection, inputs)
            except (ConnectionError, Rejection):
                if not connection.leaving:
                    raise
            # The server announced this close: its time limit is no fault.
            return await _exchange(await self._connected(), inputs)
        except BaseException:
            self.disconnect()  # or a late reply would pass for the next turn's
            raise

    def disconnect(self) -> None:
        if self._connection:
            self._connection.reader.cancel()
            self._handle, self._connection = self._connection.handle, None

    async def _connected(self) -> _SocketReader:
        if self._connection and not (self._connection.leaving or self._connection.reader.done()):
            return self._connection
        self.disconnect()
        try:
            return await self._open()
        except Rejection as rejection:
            if self._handle is None or rejection.status != 400:
                raise
        self._handle = None  # it has expired. Each request stands alone, so nothing is lost
        return await self._open()

    async def _open(self) -> _SocketReader:
        self._connection = _SocketReader(self._client, self._model, self.config, self._handle)
        await self._connection.next()
        return self._connection


async def _exchange(
    connection: _SocketReader, inputs: list[dict[str, Any]]
) -> list[types.LiveServerMessage]:
    session, reply = connection.session, []
    assert session is not None
    while not connection.inbox.empty():
        # Of what came between turns, only a late bill still counts.
        if usage := (await connection.next()).usage_metadata:
            reply.append(types.LiveServerMessage(usage_metadata=usage))
    try:
        for part in [{"activity_start": {}}, *inputs, {"activity_end": {}}]:
            await session.send_realtime_input(**part)
        while True:
            reply.append(message := await connection.next())
            if message.tool_call:
                receipts = [
                    types.FunctionResponse(id=call.id, name=call.name, response={"output": "ok"})
                    for call in message.tool_call.function_calls or ()
                ]
                await session.send_tool_response(function_responses=receipts)
            if message.server_content and message.server_content.turn_complete:
                return reply
    except ConnectionClosed as error:
        raise _translated(error) from None


def _translated(error: Exception) -> Exception:
    if isinstance(error, InvalidStatus):
        response = error.response
        body = bytes(response.body or b"").decode(errors="replace")
        return Rejection(response.status_code, body, response.headers.get("Retry-After", ""))
    if isinstance(error, ConnectionClosed):
        code, reason = (error.rcvd.code, error.rcvd.reason) if error.rcvd else (1006, "")
    elif isinstance(error, errors.APIError):
        code, reason = error.code, str(error.details)
    else:
        return error
    by_words = (status for words, status in STATUS_BY_WORDS.items() if words in reason.lower())
    status = next(by_words, STATUS_BY_CODE.get(code))
    return Rejection(status, reason) if status else ConnectionResetError()
