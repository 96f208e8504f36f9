"""What a topic that is missing may have been meant for."""

from saccade_core.errors import suggestion


def topic_suggestion(topic: str, others: list[str]) -> str:
    """Offers the same name in another namespace, or else a misspelling; in brackets, or empty."""
    last = topic.rpartition("/")[2]
    moved = [it for it in others if topic.endswith(it) or it.endswith(f"/{last}")]
    # A long namespace in common would make any two names look alike.
    alike = [it for it in others if suggestion(last, [it.rpartition("/")[2]], likeness=0.8)]
    question = suggestion(topic, moved or alike, '"{}"'.format, 0.0 if moved else 0.8)
    return question and f" ({question})"
