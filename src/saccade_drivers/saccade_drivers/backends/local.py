"""The embedded model: a small vision-language model, asked yes-or-no questions about frames.

What a model this small generates is not to be trusted, but its probability of "yes" is usable. So
it scores watches, and the words of summaries and alerts come from the watches themselves.
"""

import math
import threading
from dataclasses import replace
from typing import TYPE_CHECKING

from saccade_core.attention.events import (
    Answer,
    Judgement,
    ModelRequest,
    Moment,
    Question,
    Role,
    Sighting,
    Task,
    Verdict,
)
from saccade_drivers.backends import ModelError
from saccade_drivers.gpu import pytorch_has_gpu
from saccade_drivers.networks.hub import WEIGHTS, HubModel, download
from saccade_drivers.networks.store import Recipe, converted
from saccade_drivers.settings.models import ModelSettings

if TYPE_CHECKING:
    from saccade_drivers.backends.smolvlm import Scorer

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
DEFAULT_REVISION = "753c1752602b5e739af7a7fa6947a635051897a3"
DEFAULT_SHA256 = "d05b567eeaf534e83d375551f068ed57b5f52d37c657197f644af5ef9db091a2"
RECIPE = Recipe("saccade_drivers.backends.smolvlm_export", version=1)
# In log-odds below the threshold: what keeps an incident open, and what confirms one. That must
# stay well above even odds, which is what the model gives any watch on a featureless frame.
HYSTERESIS = 0.5
DOUBT = 0.5  # in log-odds from the threshold: so near it, a camera's noise can turn the verdict
AT_ONCE_S = 0.001


def hub_model(name: str) -> HubModel:
    """`name` is empty for the default."""
    model = HubModel(
        name or DEFAULT_MODEL,
        files=("config.json", "tokenizer.json", WEIGHTS),
        advice="name a folder that holds it: --glance local:FOLDER --focus local:FOLDER",
    )
    if model.name != DEFAULT_MODEL:
        return model
    return replace(model, revision=DEFAULT_REVISION, weights_sha256=DEFAULT_SHA256)


class EmbeddedModel:
    needs_watch = True
    hears = hosted = False

    def __init__(self, model: str, settings: ModelSettings) -> None:
        self._model = hub_model(model)
        self._threads = settings.local_threads
        self._opens_at = math.log(settings.local_threshold / (1 - settings.local_threshold))
        self._loading = threading.Lock()
        self._scorer: Scorer | None = None

    def sees(self, role: Role) -> bool:
        return True

    def image_tokens(self, width: int, height: int) -> int:
        return 64  # any image is squeezed into one tile

    def fetch(self, role: Role) -> None:
        """It is converted for a GPU's user too, so that the processor can take over at once."""
        converted(self._model, RECIPE)
        if pytorch_has_gpu():
            download(self._model)

    def load(self) -> None:
        self._loaded()

    def _loaded(self) -> "Scorer":
        with self._loading:
            if self._scorer is None:
                folder = converted(self._model, RECIPE)  # first, as it brings the libraries
                from saccade_drivers.backends.smolvlm import Scorer

                original = download(self._model) if pytorch_has_gpu() else None
                self._scorer = Scorer(folder, self._threads, original)
            return self._scorer

    def answer(self, request: ModelRequest) -> Answer:
        if request.task is Task.GOAL:
            raise ModelError("the embedded model only scores watches, and cannot pursue a goal")
        if not (request.questions and request.images):
            reason = (
                f"the embedded model judges {'pictures' if request.questions else 'watches'} only"
            )
            return Answer(sighting=Sighting(reason), judgement=Judgement(reason=reason))
        return self._glance(request) if request.role is Role.GLANCE else self._focus(request)

    def _glance(self, request: ModelRequest) -> Answer:
        best: dict[Question, tuple[float, str]] = {}  # log-odds, and the source that gave them
        tokens = answers = 0
        for at, (shot, image) in enumerate(zip(request.shots, request.images, strict=True)):
            asked = [it for it in request.questions if at in it.shots or not it.shots]
            scores = self._loaded().score(image, [*map(_words, asked)], urgent=True)
            for question, odds in zip(asked, scores.log_odds, strict=True):
                best[question] = max(best.get(question, (-math.inf, "")), (odds, shot.source))
            tokens, answers = tokens + scores.tokens, answers + len(asked)
        verdicts, next_look_s = [], 0.0
        for question in request.questions:
            odds, source = best[question]
            margin = odds - (self._opens_at - (HYSTERESIS if question.open else 0))
            verdicts.append(Verdict(question.watch, margin >= 0, _probability(odds), source))
            if abs(margin) < DOUBT:
                next_look_s = AT_ONCE_S
        summary = "; ".join(f"{v.watch}: {'yes' if v.met else 'no'}" for v in verdicts)
        salience = max(v.score for v in verdicts)
        sighting = Sighting(summary, salience, False, tuple(verdicts), next_look_s)
        return Answer(tokens, answers, sighting)

    def _focus(self, request: ModelRequest) -> Answer:
        """Confirm on the glanced frame and any later one: a misreading seldom lasts for two."""
        watch = _words(request.questions[0])
        by_source: dict[str, list[float]] = {}
        tokens = frames = 0
        for shot, image in zip(request.shots, request.images, strict=True):
            if shot.moment is not Moment.BEFORE:
                scores = self._loaded().score(image, [watch], urgent=False)
                by_source.setdefault(shot.source, []).append(scores.log_odds[0])
                tokens += scores.tokens
                frames += 1
        odds = max(sum(scores) / len(scores) for scores in by_source.values())
        speak = odds >= self._opens_at - HYSTERESIS
        text = f"Heads up: {watch.rstrip('.?!')}." if speak else ""
        reason = f"P(yes) is {_probability(odds):.2f} over {frames} frame{'s' * (frames > 1)}"
        return Answer(tokens, frames, judgement=Judgement(speak, text, reason))


def _words(question: Question) -> str:
    return question.text or question.watch


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
