"""A real SMTP server on loopback."""

import contextlib
import email
import email.policy
from collections.abc import Iterator
from email.message import EmailMessage

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import Envelope


class Inbox(list[EmailMessage]):
    async def handle_DATA(self, server: object, session: object, envelope: Envelope) -> str:
        content = envelope.original_content or b""
        self.append(email.message_from_bytes(content, policy=email.policy.default))
        return "250 OK"


@contextlib.contextmanager
def mail_server(port: int, **options: object) -> Iterator[Inbox]:
    inbox = Inbox()
    controller = Controller(inbox, "127.0.0.1", port, server_hostname="localhost", **options)
    controller.start()
    try:
        yield inbox
    finally:
        controller.stop()
