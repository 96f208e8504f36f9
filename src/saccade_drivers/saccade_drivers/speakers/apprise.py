"""Sends each alert to chat, mail or any other service that Apprise knows, with its snapshot."""

import contextlib
import logging
import re
from collections import Counter

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory

from saccade_core.attention.events import Utterance
from saccade_core.errors import BadInput
from saccade_core.incidents import Severity
from saccade_drivers.backends.endpoint import variable
from saccade_drivers.incident_json import iso_time
from saccade_drivers.settings.speakers import SpeakerSettings
from saccade_drivers.speakers import Alert, NotDelivered, Refused
from saccade_drivers.speakers.service import ABOUT_THE_CONTENT

VARIABLE = "SACCADE_APPRISE_URL"
_EXAMPLE = "mailtos://USER:PASSWORD@HOST?to=ADDRESS"
_TYPES = {Severity.INFO: NotifyType.INFO, Severity.WARNING: NotifyType.WARNING}
_BETWEEN_URLS = re.compile(r"\s+(?=\w+://)|,\s*(?=\w+://)")

logging.getLogger("apprise").propagate = False  # its lines may hold parts of a URL


class AppriseSpeaker:
    """Each address is a speaker to itself, so that one which is down holds up no other."""

    def __init__(self, settings: SpeakerSettings) -> None:
        if not (urls := variable(VARIABLE)):
            raise BadInput(
                f"the apprise speaker needs {VARIABLE}, such as {_EXAMPLE}: "
                "set it in the environment, or in the home's .env"
            )
        # No threads of its own, and no logo for a reader's client to fetch.
        asset = AppriseAsset(
            app_id="saccade",
            app_desc="saccade",
            async_mode=False,
            service_timeout=0,
            image_url_mask="",
            image_url_logo="",
        )
        self.destinations: dict[str, Destination] = {}
        counts = Counter[str]()
        for place, url in enumerate(_BETWEEN_URLS.split(urls), 1):
            if not (service := Apprise.instantiate(url.strip(", "), asset)):
                raise BadInput(
                    f"address {place} of {VARIABLE} is none that Apprise can use: write it as "
                    f"{_EXAMPLE}, or as Apprise's manual has it for that service"
                )
            if "rto=" not in url:
                service.socket_read_timeout = settings.speaker_timeout_s
            counts[scheme := url.partition(":")[0].lower()] += 1
            name = scheme if counts[scheme] == 1 else f"{scheme}-{counts[scheme]}"
            self.destinations[name] = Destination(service)


class Destination:
    remote = True

    def __init__(self, service: NotifyBase) -> None:
        self._apprise = Apprise(service)

    def say(self, utterance: Utterance) -> None:
        alert = Alert.of(utterance)
        if snapshot := alert.shareable_snapshot:
            picture = AttachMemory(snapshot, "snapshot.jpg", "image/jpeg")
            with contextlib.suppress(Refused):  # too large, perhaps, and the words matter more
                return self._send(alert, picture)
        return self._send(alert, None)

    def _send(self, alert: Alert, picture: AttachMemory | None) -> None:
        it = alert.incident
        kind = _TYPES.get(it.severity, NotifyType.FAILURE) if it else NotifyType.INFO
        body, title = _body(alert), " ".join(_title(alert).split())
        with self._apprise.notify(body, title, kind, NotifyFormat.TEXT, attach=picture) as result:
            if result:
                return
            found = re.search(r"error=(\d{3})\b", " ".join(it.message for it in result.logs()))
        if found:
            failure = Refused if int(found[1]) in ABOUT_THE_CONTENT else NotDelivered
            raise failure(f"its server answered HTTP {found[1]}")
        # Mail gives no cause, which may be the picture.
        raise (Refused if picture else NotDelivered)(
            f"it was not accepted: check the network, and the address and login in {VARIABLE}"
        )


def _title(alert: Alert) -> str:
    if not (it := alert.incident):
        return "saccade"
    return f"{it.agent}: {it.watch or (f'rule {it.rule}' if it.rule else it.text)}"


def _body(alert: Alert) -> str:
    if not (it := alert.incident):
        return alert.text
    facts = {
        "Why": it.reason,
        "Values": ", ".join(f"{each.name}={each.value:.6g}" for each in it.values),
        "Pose": it.pose,
        "Severity": it.severity,
        "Time": iso_time(it.unix_ns),
        "Id": it.id,
    }
    return "\n".join([alert.text, "", *(f"{name}: {fact}" for name, fact in facts.items() if fact)])
