"""A topic's full name as one of the nodes resolves it, worked out from the settings alone."""

from collections.abc import Iterable


def full_name(written: str, node: str, namespace: str, remap: Iterable[str] = ()) -> str:
    """As in ROS, the first of the `remap` rules that fits is the only one applied."""
    name = _expanded(written, node, namespace)
    for rule in remap:
        scope, _, target = rule.partition(":=")
        only, _, source = scope.rpartition(":")
        if only in ("", node) and _expanded(source, node, namespace) == name:
            return _expanded(target, node, namespace)
    return name


def _expanded(name: str, node: str, namespace: str) -> str:
    return name if name.startswith("/") else f"/{namespace}/{name.replace('~', node)}"
