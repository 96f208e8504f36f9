"""Gathers the settings: flags beat the environment, which beats `.env`, which beats the config."""

import io
import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from dotenv.parser import parse_stream
from pydantic import ValidationError

from saccade.settings import Settings, output_yaml, sensor_specs
from saccade.settings.ros_outputs import SETTING as OUTPUTS
from saccade_core.errors import BadInput, suggestion
from saccade_drivers.settings import speakers
from saccade_drivers.text_files import decode

PREFIX = "SACCADE_"
SECRETS = frozenset({*sensor_specs.SECRET_VARIABLES, *speakers.SECRET_VARIABLES})
ROS_OWN = ("start_type_description_service",)  # which `ros2 param dump` lists with the settings
log = logging.getLogger(__name__)


class Given(NamedTuple):
    value: object
    where: str  # how an error names it

    def __str__(self) -> str:
        return f"{self.where} = {_without_logins(repr(self.value))}"


Layer = dict[str, Given]


def load(flags: Mapping[str, object], config: Path | None = None) -> Settings:
    """`flags` that are None were not given. Strings are converted, as those of variables are.

    Secrets in sensor specs are moved into this process's environment, for its children to inherit.
    """
    configured = _config(config) if config else {}
    above = _variables({name: Given(value, name) for name, value in os.environ.items()})
    above |= {name: Given(value, name) for name, value in flags.items() if value is not None}
    chosen = (configured | above).get("home")
    home = Path(str(chosen.value)).expanduser().absolute() if chosen else default_home()

    layer = configured | _dot_env(home / ".env") | above | {"home": Given(str(home), "home")}
    try:
        settings = Settings.model_validate({name: _typed(name, it) for name, it in layer.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = _without_logins(problem["msg"].removeprefix("Value error, "))
        where = f"{layer[str(problem['loc'][0])]}: " if problem["loc"] else ""
        raise BadInput(where + cause) from None
    settings, secrets = sensor_specs.without_secrets(settings)
    os.environ.update(secrets)
    return settings


def _without_logins(text: str) -> str:
    return re.sub(r"://.*@", "://...@", text, flags=re.DOTALL)


def default_home() -> Path:
    if checkout := os.environ.get("_SACCADE_CHECKOUT"):
        return Path(checkout)
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "saccade"


def _typed(name: str, given: Given) -> object:
    """A list may be written as "a,b" or as [a, b]; a watch, which may hold commas, not as "a,b"."""
    text = given.value
    if name == OUTPUTS and isinstance(text, str):
        try:
            root = yaml.compose(text, yaml.BaseLoader)
        except yaml.YAMLError:
            raise BadInput(f"{given}: write it as {{NAME: {{topic: ..., type: ...}}}}") from None
        return output_yaml.read([(name, root, root)] if root else [], lambda _: given.where)
    if not isinstance(text, str) or Settings.model_fields[name].annotation != list[str]:
        return text
    if text.startswith("["):
        try:
            return yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            raise BadInput(f'{given}: write a list as ["a", "b"]') from None
    parts = [text] if name == "watch" else text.split(",")
    return [part.strip() for part in parts if part.strip()]


def _no_such(name: str, prefix: str = "") -> str:
    if question := suggestion(
        name, Settings.model_fields, lambda it: prefix + it.upper() if prefix else it
    ):
        return f"is no setting: {question}"
    return "is no setting; docs/reference/settings.md lists them"


def _variables(variables: Layer) -> Layer:
    layer = {}
    for variable, given in variables.items():
        name = variable.removeprefix(PREFIX).lower()
        if not variable.startswith(PREFIX) or variable in SECRETS or not given.value:
            continue
        if name in Settings.model_fields:
            layer[name] = given
        else:
            log.warning("%s %s", given.where, _no_such(name, PREFIX))
    return layer


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None


def _dot_env(path: Path) -> Layer:
    """Its other variables, such as providers' keys, join the environment where it lacks them."""
    if not path.is_file():
        return {}
    variables = {}
    for binding in parse_stream(io.StringIO(_read(path))):
        text = binding.original.string
        line = binding.original.line + text[: len(text) - len(text.lstrip())].count("\n")
        if binding.error:
            raise BadInput(f"{path}:{line}: not of the form NAME=value")
        if binding.key and binding.value is not None:
            variables[binding.key] = Given(binding.value, f"{path}:{line}: {binding.key}")
    for name, given in variables.items():
        if not name.startswith(PREFIX) or name in SECRETS:
            # As bytes: in an ASCII locale, a value with an accent has no other way in.
            os.environb.setdefault(name.encode(), str(given.value).encode())
    return _variables(variables)


def _config(path: Path) -> Layer:
    """ROS parameter YAML. All nodes share one set of settings, whichever node a block names."""
    text = _read(path)
    if pasted := re.search(r"^ *(-|[\w/*.]+:)?\xa0", text, re.MULTILINE):  # as from a web page
        line = text.count("\n", 0, pasted.start()) + 1
        raise BadInput(f"{path}:{line}: not YAML: replace the no-break space with a plain one")
    try:
        root = yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or "it is not text"
        raise BadInput(f"{path}:{mark.line + 1 if mark else 1}: not YAML: {cause}") from None
    layer, outputs = {}, []
    for key, value in _parameters(root, path) if root else ():
        name, where = str(key.value), f"{path}:{key.start_mark.line + 1}: {key.value}"
        if name.partition(".")[0] == OUTPUTS:
            outputs.append((name, key, value))
            continue
        if name in ROS_OWN:
            continue
        if name not in Settings.model_fields:
            raise BadInput(f"{where} {_no_such(name)}")
        items = value.value if isinstance(value, yaml.SequenceNode) else [value]
        if not all(isinstance(item, yaml.ScalarNode) for item in items):
            raise BadInput(f"{where} takes a plain value, or a list of them")
        texts = [item.value for item in items]
        layer[name] = Given(texts if items is value.value else texts[0], where)
    if outputs:
        declared = output_yaml.read(outputs, lambda key: f"{path}:{key.start_mark.line + 1}")
        layer[OUTPUTS] = Given(declared, f"{path}: {OUTPUTS}")
    return layer


def _parameters(node: Any, path: Path, depth: int = 0) -> list[tuple[Any, Any]]:
    if not isinstance(node, yaml.MappingNode) or depth > 8:
        raise BadInput(
            f'{path}:{node.start_mark.line + 1}: settings go under "/**:" and "ros__parameters:", '
            "as in config/agent.yaml"
        )
    found = []
    for key, value in node.value:
        if key.value != "ros__parameters":
            found += _parameters(value, path, depth + 1)
        elif isinstance(value, yaml.MappingNode):
            found += value.value
        elif value.value:
            raise BadInput(f"{path}:{key.start_mark.line + 1}: settings are written as NAME: VALUE")
    return found
