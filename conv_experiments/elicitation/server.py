"""A model behind an OpenAI-compatible server."""

import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import numpy as np
import openai

from conv_envs.validation import InputError
from conv_experiments.elicitation.answers import ModelAnswer

OWN_KEY, OPENAI_KEY = "CONVZOO_API_KEY", "OPENAI_API_KEY"
_MAY_SEE_OPENAI_KEY = ("api.openai.com", "127.0.0.1", "::1", "localhost")
TOP_TOKENS = 20  # the most that OpenAI, Ollama and by default vLLM give
NOT_GIVEN = -9999  # OpenAI's log-probability for a token that is "very unlikely"
RETRIES = 4


def key_variable(address: str) -> str:
    """Return the variable that holds a server's key. A key for OpenAI must reach nobody else."""
    may_see_it = urlsplit(address).hostname in _MAY_SEE_OPENAI_KEY
    return OPENAI_KEY if may_see_it and OWN_KEY not in os.environ else OWN_KEY


class ServedModel:
    """Reads the names' log-probabilities among the likeliest first tokens of a chat's reply.

    Args:
        model: its name on the server.
        address: the server's base URL.
        names: each must be one token.
        prefill: the words with which the reply is made to begin, if any.
    """

    def __init__(self, model: str, address: str, names: Sequence[str], prefill: str) -> None:
        self._model, self._address, self._names, self._prefill = model, address, names, prefill
        self._variable = key_variable(address)
        self._key = os.environ.get(self._variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self._variable} has a character that no key has: copy it again")
        self._client = openai.OpenAI(
            base_url=address,
            api_key=self._key or "none",  # the client wants one, though a local server may not
            max_retries=RETRIES,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        self.about: dict[str, Any] = {}

    def answer(self, prompt: str) -> ModelAnswer:
        """Return each name's log-probability, with or without a space before it."""
        reply = self._reply(prompt)
        try:
            top = reply.choices[0].logprobs.content[0].top_logprobs
            tokens = [(each.token.strip(), float(each.logprob)) for each in top]
        except (AttributeError, LookupError, TypeError, ValueError):
            tokens = []
        if not tokens:
            raise InputError(
                f"{self._address} gave no log-probabilities for {self._model}, though they were "
                "asked for. Use a server and a model that give them"
            )
        found = {}
        for name in self._names:
            own = [x for token, x in tokens if token == name and NOT_GIVEN < x < np.inf]
            if not own:
                raise self._missing(name, [token for token, _ in tokens])
            found[name] = float(np.logaddexp.reduce(own))
        return ModelAnswer(found, reply.model, reply.system_fingerprint)

    def _reply(self, prompt: str) -> Any:
        messages: list[Any] = [{"role": "user", "content": prompt}]
        continuing = {}
        if self._prefill:
            messages.append({"role": "assistant", "content": self._prefill})
            continuing = {"continue_final_message": True, "add_generation_prompt": False}  # vLLM's
        try:
            return self._client.chat.completions.create(
                model=self._model,
                messages=messages,
                max_tokens=1,
                temperature=1,
                logprobs=True,
                top_logprobs=TOP_TOKENS,
                extra_body=continuing,
            )
        except openai.AuthenticationError:  # whose message may quote a part of the key
            problem = (
                f"refused the key in {self._variable}" if self._key else f"needs {self._variable}"
            )
        except openai.APIStatusError as error:
            is_spent = "insufficient_quota" in (error.code, error.type)
            problem = "says that your quota is empty" if is_spent else f"answered: {error.message}"
        except openai.APIConnectionError as error:
            problem = f"gave no answer ({error.__cause__ or error})"
        except (openai.APIError, ValueError):
            problem = "answered with something other than a chat completion"
        problem = problem.replace(self._key, "[key]") if self._key else problem
        raise ConnectionError(f"{self._address} {problem:.400}")

    def _missing(self, name: str, tokens: list[str]) -> InputError:
        for token in filter(None, tokens):
            alike = [each for each in self._names if each.startswith(token)]
            if name in alike and alike[1:] and name not in tokens:
                return InputError(
                    f"{' and '.join(alike)} can't be told apart: a server shows only the reply's "
                    f"first token, and {token!r} begins each. Use names that are one token each"
                )
        return InputError(
            f"the server gave no log-probability for {name}. The likeliest first tokens were "
            f"{', '.join(map(repr, tokens[:5])):.200}. Each name must be one token, among the top "
            f'{TOP_TOKENS}. If the model begins with other words, try --prefill "I pick"'
        )
