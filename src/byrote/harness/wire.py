"""Sends a conversation to a model, and says plainly why when that fails. Slow to import."""

import warnings
from collections.abc import Sequence
from typing import Any

import httpx2
from pydantic_ai import direct, models
from pydantic_ai.exceptions import (
    AgentRunError,
    ModelConnectionError,
    ModelContextWindowExceededError,
    ModelHTTPError,
    ModelQuotaExceededError,
)
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.tools import ToolDefinition
from yarl import URL

from byrote.errors import ByroteError, SetupError, Stop
from byrote.harness.endpoint import BASE_URLS, Model, is_local
from byrote.harness.values import Tool

RETRIES = 3  # on 429, 5xx and lost connections; the SDKs back off and honour Retry-After
TIMEOUT = httpx2.Timeout(600, connect=10)
PROTOCOL_HEADERS = ("host", "accept", "content-", "user-agent", "anthropic-", "x-stainless-")
NO_KEY = "unused"  # given none, the SDKs look for a key by themselves


class Wire:
    def __init__(self, model: Model, tools: Sequence[Tool]) -> None:
        self._model = model
        url = URL(model.base_url)
        self._http = httpx2.AsyncClient(
            follow_redirects=False,
            trust_env=url.scheme == "https" or not is_local(url),  # a proxy would see a local key in clear
            event_hooks={"request": [self._sign]},
        )
        self._api = self._anthropic() if model.provider == "anthropic" else self._openai()
        self._parameters = models.ModelRequestParameters(
            function_tools=[
                ToolDefinition(
                    name=tool.name,
                    description=tool.description,
                    parameters_json_schema=tool.schema,
                    strict=False,  # many compatible servers reject strict schemas
                )
                for tool in tools
            ]
        )

    async def ask(self, messages: Sequence[ModelMessage]) -> ModelResponse:
        try:
            return await direct.model_request(
                self._api, messages, model_request_parameters=self._parameters, instrument=False
            )
        except (AgentRunError, TypeError) as error:  # TypeError: a 200 whose JSON is no Anthropic message
            raise self._explained(error) from None  # the cause may quote the key

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _sign(self, request: httpx2.Request) -> None:
        """Send this provider's key and nothing else that the SDKs took from the environment."""
        for name in [name for name in request.headers if not name.startswith(PROTOCOL_HEADERS)]:
            del request.headers[name]
        if self._model.key and self._model.provider == "anthropic":
            request.headers["x-api-key"] = self._model.key
        elif self._model.key:
            request.headers["authorization"] = f"Bearer {self._model.key}"

    def _client_options(self) -> dict[str, Any]:
        return {
            "api_key": NO_KEY,
            "base_url": self._model.base_url,
            "http_client": self._http,
            "max_retries": RETRIES,
            "timeout": TIMEOUT,
        }

    def _anthropic(self) -> models.Model:
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import (
            AnthropicModel,
            AnthropicModelSettings,
            AnthropicStaleThinkingBlockWarning,
        )
        from pydantic_ai.providers.anthropic import AnthropicProvider

        # Cutting old results voids the thinking that followed them. The library asks again without it.
        warnings.simplefilter("ignore", AnthropicStaleThinkingBlockWarning)
        return AnthropicModel(
            self._model.name,
            provider=AnthropicProvider(anthropic_client=AsyncAnthropic(**self._client_options())),
            settings=AnthropicModelSettings(
                max_tokens=8192, anthropic_cache_instructions=True, anthropic_cache_messages=True
            ),
        )

    def _openai(self) -> models.Model:
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import (
            OpenAIChatModel,
            OpenAIResponsesModel,
            OpenAIResponsesModelSettings,
        )

        kind: Any = infer_provider_class(self._model.provider)
        provider = kind(openai_client=AsyncOpenAI(**self._client_options()))
        is_hosted = URL(self._model.base_url).host == URL(BASE_URLS[self._model.provider]).host
        if is_hosted and self._model.provider == "openrouter":  # it tells the cost, and caches only if asked
            from pydantic_ai.models.openrouter import OpenRouterModel, OpenRouterModelSettings

            cached = OpenRouterModelSettings(openrouter_cache_messages=True)
            return OpenRouterModel(self._model.name, provider=provider, settings=cached)
        chat = OpenAIChatModel(self._model.name, provider=provider)
        # Compatible servers speak Chat Completions, but there OpenAI's reasoning models refuse tools.
        needs = ("openai_chat_function_tools_require_reasoning_off", "thinking_enabled_by_default")
        if self._model.provider != "openai" or not (is_hosted or all(map(chat.profile.get, needs))):
            return chat
        unkept = OpenAIResponsesModelSettings(openai_store=False)  # by default it stores the screens
        return OpenAIResponsesModel(self._model.name, provider=provider, settings=unkept)

    def _explained(self, error: Exception) -> ByroteError:
        model, prefix = self._model, self._model.provider.upper()
        where = model.base_url
        if isinstance(error, ModelConnectionError):
            return SetupError(
                "MODEL_UNREACHABLE",
                f"No answer from {where}. Check that it is running, and check {prefix}_BASE_URL.",
            )
        # For a redirect, only the SDK's own error has the status.
        status = getattr(error if isinstance(error, ModelHTTPError) else error.__cause__, "status_code", 200)
        if status == 401:  # its body often quotes a part of the key
            return SetupError("MODEL_KEY", f"{where} refused the request (401). Check {prefix}_API_KEY.")
        if status == 404:
            return SetupError(
                "MODEL_NOT_FOUND",
                f"{where} has no model {model.name!r} (404). Check the model's id and {prefix}_BASE_URL, "
                "which for most OpenAI-compatible servers ends in /v1.",
            )
        if 300 <= status < 400:
            return SetupError(
                "MODEL_URL",
                f"{where} answered with a redirect, which is not followed. "
                f"Set {prefix}_BASE_URL to the final address.",
            )
        said = str(error.body if isinstance(error, ModelHTTPError) else error)
        said = (said.replace(model.key, "[key]") if model.key else said)[:400]
        if status in (402, 403) or isinstance(error, ModelQuotaExceededError):  # that comes as 400 or 429 too
            return SetupError(
                "MODEL_KEY", f"{where} answered {status}: {said}. Check the account of {prefix}_API_KEY."
            )
        if isinstance(error, ModelContextWindowExceededError):
            return Stop("MODEL_ERROR", f"The task outgrew the context window of {model}. Use a larger one.")
        if status == 429 or status >= 500:
            return Stop("MODEL_ERROR", f"{where} kept answering {status}: {said}. Try again later.")
        return Stop(
            "MODEL_ERROR",
            f"{model} gave no usable reply ({status}): {said}. "
            f"Check {prefix}_BASE_URL, and that the model can call tools.",
        )
