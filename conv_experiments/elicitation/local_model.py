"""A Hugging Face model that runs in this process."""

import hashlib
import inspect
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import huggingface_hub
import numpy as np
import torch
import transformers

from conv_envs.validation import InputError
from conv_experiments.elicitation.answers import ModelAnswer

_MODEL_FILES = {".safetensors", ".json", ".jinja", ".model", ".txt"}
Tokens = tuple[int, ...]


class LocalModel:
    """Computes the chance that a reply begins with each name, however many tokens that has.

    Weights are read only from safetensors files, and no code that comes with a model is run.

    Args:
        model: its name on the Hugging Face Hub, or its folder.
        names: none may begin with all of another's tokens.
        prefill: the words with which the reply is made to begin, if any.
        revision: a branch, a tag or a commit on the Hub.
        device: torch's name for it.
        dtype: torch's name for the type of the weights.
    """

    def __init__(
        self,
        model: str,
        names: Sequence[str],
        prefill: str,
        revision: str | None,
        device: str,
        dtype: str,
    ) -> None:
        self._name, self._prefill, self._device, self._dtype = model, prefill, device, dtype
        self._source: dict[str, Any] = {"trust_remote_code": False}
        is_folder = Path(model).is_dir()
        if is_folder and revision:
            raise InputError(f"a revision is for a model on the Hub, and {model} is a folder")
        with self._loading():
            if is_folder:
                revision = _checksum(Path(model))
            else:  # a snapshot's folder is named after its commit
                config = huggingface_hub.hf_hub_download(model, "config.json", revision=revision)
                revision = self._source["revision"] = Path(config).parent.name
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(model, **self._source)
        self.about = {"revision": revision, "dtype": dtype}
        self._spellings = {name: self._spellings_of(name) for name in names}
        for one, other in itertools.permutations(names, 2):
            pairs = itertools.product(self._spellings[one], self._spellings[other])
            if any(long[: len(short)] == short for short, long in pairs):
                raise InputError(
                    f"{one} and {other} can't be told apart: for {model}, a reply that begins "
                    f"with {other} also begins with {one}. Use other names"
                )
        self._cache: Any = None
        self._cached: Tokens = ()

    def answer(self, prompt: str) -> ModelAnswer:
        """Return each name's log-probability, with or without a space before it."""
        context = self._tokens_of(prompt)
        after: dict[Tokens, torch.Tensor] = {}  # by the tokens of a name that have been said

        def log_probability(tokens: Tokens) -> float:
            for said in (tokens[:n] for n in range(len(tokens))):
                if said not in after:
                    after[said] = self._next_token(context + said)
            return sum(float(after[tokens[:n]][token]) for n, token in enumerate(tokens))

        found = {}
        for name, spellings in self._spellings.items():
            found[name] = float(np.logaddexp.reduce([*map(log_probability, spellings)]))
            if not math.isfinite(found[name]):
                raise InputError(
                    f"{self._name} gave no log-probability for {name} in {self._dtype}"
                )
        return ModelAnswer(found)

    def _spellings_of(self, name: str) -> list[Tokens]:
        texts = name, f" {name}"
        spellings = {tuple(self._tokenizer.encode(x, add_special_tokens=False)) for x in texts}
        if any(not x or {*x} & {*self._tokenizer.all_special_ids} for x in spellings):
            raise InputError(f"{self._name} has no tokens for the name {name}")
        return sorted(spellings)

    def _tokens_of(self, prompt: str) -> Tokens:
        if not self._tokenizer.chat_template:  # a base model continues plain text
            return tuple(self._tokenizer.encode(f"{prompt}\n{self._prefill}"))
        chat = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}],
            add_generation_prompt=True,
            tokenize=False,
            enable_thinking=False,
        )
        return tuple(self._tokenizer.encode(chat + self._prefill, add_special_tokens=False))

    def _next_token(self, tokens: Tokens) -> torch.Tensor:
        """Return every token's log-probability. What the last call began with isn't read again."""
        model = self._model
        if len(tokens) > (most := getattr(model.config, "max_position_embeddings", math.inf)):
            raise InputError(
                f"a prompt has {len(tokens):,} tokens, and {self._name} takes {most:,}"
            )
        same = map(operator.eq, self._cached, tokens[:-1])
        n_known = sum(itertools.takewhile(bool, same))
        with torch.inference_mode():
            if not n_known:
                self._cache = transformers.DynamicCache(config=model.config)
            elif n_known < len(self._cached):
                self._cache.crop(n_known - len(self._cached))
            new = torch.tensor([tokens[n_known:]], device=self._device)
            logits = model(new, cache=self._cache, use_cache=True, **self._last).logits
        if self._cache.is_croppable and not any(self._cache.is_sliding):
            self._cached = tokens
        return logits[0, -1].float().log_softmax(-1).cpu()

    @cached_property
    def _last(self) -> dict[str, int]:
        """The keyword that spares a model the logits of all but the last token, if it has one."""
        has_it = "logits_to_keep" in inspect.signature(self._model.forward).parameters
        return {"logits_to_keep": 1} if has_it else {}

    @cached_property
    def _model(self) -> Any:
        with self._loading():
            loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
                self._name,
                use_safetensors=True,
                dtype=self._dtype,
                output_loading_info=True,
                **self._source,
            )
            model, report = loaded
            if missing := report["missing_keys"]:  # which would be drawn at random
                raise ValueError(f"its files lack the weights {min(missing)}")
            return model.to(self._device).eval()

    @contextmanager
    def _loading(self) -> Iterator[None]:
        """The libraries raise errors of many types for a model that is missing or unfit."""
        try:
            yield
        except MemoryError:
            raise
        except Exception as error:
            reason = " ".join(str(error).split())
            if "trust_remote_code" in reason:
                reason = "it needs code of its own, which is never run. Ask it through a server"
            raise InputError(f"can't load the model {self._name}: {reason:.400}") from None


def _checksum(folder: Path) -> str:
    """Return a hash of a folder's weights, settings and tokenizer, which stands for a revision."""
    content = hashlib.sha256()
    for path in sorted(x for x in folder.iterdir() if x.suffix in _MODEL_FILES):
        with path.open("rb") as file:
            content.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{content.hexdigest()}"
