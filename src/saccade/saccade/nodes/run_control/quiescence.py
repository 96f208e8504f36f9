"""Knows when the whole graph is at rest."""

from saccade.graph.messages import Status
from saccade.graph.topics import TOPICS


def waiting_for(
    statuses: dict[str, Status], nodes: frozenset[str], epochs: dict[str, int] | None = None
) -> list[str]:
    """The nodes that are absent, busy, or have yet to deal with a message sent to them.

    The statuses date from different moments, yet an empty answer is safe: a node wakes only for a
    message, and the first such message would show as sent and not taken. That holds in full only
    while no node is late, since one that is may never get what was sent before it came.
    """
    statuses = {node: status for node, status in statuses.items() if node in nodes}
    waiting = {node for node in nodes if node not in statuses or statuses[node].busy}
    taken = {
        (reader, cursor.topic, cursor.node): cursor.number
        for reader, status in statuses.items()
        for cursor in status.taken
        if cursor.node in nodes and cursor.epoch == (epochs or {}).get(cursor.node, cursor.epoch)
    }
    for sender, status in statuses.items():
        for cursor in status.sent:
            for reader in nodes.intersection(TOPICS[cursor.topic].readers):
                number = taken.pop((reader, cursor.topic, sender), 0)
                excused = not number and reader in statuses and statuses[reader].late
                if number != cursor.number and not excused:
                    waiting.add(reader)
    # What is left was taken from a sender whose status does not show it yet.
    waiting.update(sender for _, _, sender in taken)
    return sorted(waiting)
