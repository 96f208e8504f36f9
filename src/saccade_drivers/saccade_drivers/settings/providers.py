"""Settings of the hosted and served model backends."""

from pydantic import Field

from saccade_drivers.settings import Section

EFFORT = "^(|none|minimal|low|medium|high|xhigh|max)$"


class ProviderSettings(Section):
    model_timeout_s: float = Field(
        60.0, gt=0, description="The longest that one call to a provider may take, in all."
    )
    model_max_tokens: int = Field(
        4096, ge=16, description="The most tokens of one reply, thinking included."
    )
    glance_effort: str = Field(
        "", pattern=EFFORT, description="How hard Glance's model thinks; empty for its default."
    )
    focus_effort: str = Field(
        "", pattern=EFFORT, description="How hard Focus's model thinks; empty for its default."
    )
    ollama_context_tokens: int = Field(
        8192, ge=0, description="Ollama's least context window; 0 takes the server's own."
    )
    ollama_keep_alive_s: float = Field(
        600.0,
        ge=0,
        description="How long Ollama keeps a model in memory after the run; 0 leaves it to Ollama.",
    )
    openai_api: str = Field(
        "auto",
        pattern="^(auto|responses|chat)$",
        description="responses, chat, or auto: Responses on OpenAI itself, else Chat Completions.",
    )
    openai_vision: bool = Field(
        True, description="Whether the openai backend's model takes images."
    )
