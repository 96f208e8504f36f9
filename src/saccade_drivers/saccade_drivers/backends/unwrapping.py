"""Finds the JSON in a reply from a server that passes on the model's thinking, or its Markdown."""

import json
import re

_THINKING_ENDS = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_THINKING_TAG = re.compile(r"</?think(?:ing)?>|\[/?THINK\]")
_FENCE_OPENS = re.compile(r"```[ \w]*\Z")


def unwrapped(text: str) -> str:
    """The one object that follows the thinking, bare or in a code fence; else `text` as it is.

    The whole text is tried first, since a string in the object may quote a tag. The opening tag
    may be missing: some models' templates put it in the prompt.
    """
    return _object_in(text) or _object_in(_THINKING_ENDS.split(text, maxsplit=1)[-1]) or text


def _object_in(text: str) -> str:
    start, end = text.find("{"), text.rfind("}") + 1
    if not 0 <= start < end:
        return ""
    before, found, after = text[:start].strip(), text[start:end], text[end:].strip()
    fenced = _FENCE_OPENS.search(before) and after.startswith("```")
    if (before or after) and (not fenced or _THINKING_TAG.search(before + after)):
        return ""  # a draft within the thinking is no answer
    try:
        json.loads(found)
    except (ValueError, RecursionError):
        return ""
    return found
