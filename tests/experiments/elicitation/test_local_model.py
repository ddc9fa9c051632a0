"""`convzoo elicit` on a real model, and on tiny random ones in folders."""

import json

import polars as pl
import pytest

from conv_envs import InputError
from conv_experiments import elicit
from conv_experiments.elicitation.prompts import PastPlay, Prompts, Question

pytestmark = pytest.mark.language_model
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def plain_chance(source, names, plays, prefill=""):
    """The first name's chance by the definition: whole texts, one at a time, with no cache."""
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(source)
    model = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)

    def probability(order, reply):
        text = Prompts(names, 1).text(Question(order, plays))
        if tokenizer.chat_template:
            chat = [{"role": "user", "content": text}]
            text = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        else:
            text += "\n"
        before, said = tokenizer.encode(text + prefill), tokenizer.encode(reply)
        with torch.no_grad():
            chances = model(torch.tensor([before + said])).logits[0].double().softmax(-1)
        return chances[range(len(before) - 1, len(before + said) - 1), said].prod().item()

    shares = []
    for order in names, names[::-1]:
        own, other = (probability(order, x) + probability(order, f" {x}") for x in names)
        shares.append(own / (own + other))
    return sum(shares) / 2


def chance_in(path, said, heard):
    return pl.read_csv(path).filter(said=said, heard=heard).item(0, 2)


def tiny_model(folder, seed=0, kind="Llama", **settings):
    import transformers

    transformers.set_seed(seed)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2}
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 2, "initializer_range": 0.3}
    config = getattr(transformers, f"{kind}Config")(vocab_size=49152, **sizes | settings)
    model = transformers.AutoModelForCausalLM.from_config(config)
    model.save_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    tokenizer.chat_template = None
    tokenizer.save_pretrained(folder)
    return model


def test_a_real_model_by_name(convzoo, here):
    convzoo(f"elicit --model {MODEL} --names Q,M --memory 1 --prefill 'I pick' --out t.csv")
    expected = plain_chance(MODEL, ("Q", "M"), (PastPlay("M", "Q"),), "I pick")
    assert chance_in("t.csv", "M", "Q") == pytest.approx(expected, abs=1e-4)
    about = json.loads((here / "t.answers.jsonl").read_text().splitlines()[0])
    assert (about["model"], len(about["revision"])) == (MODEL, 40)
    convzoo("run pairwise --learner lookup --param file=t.csv --n-agents 24 --limit 20")


@pytest.mark.parametrize("settings", [{}, {"kind": "Mistral", "sliding_window": 32}])
def test_names_of_several_tokens_with_the_same_first_one(settings, here):
    tiny_model("tiny", **settings)
    names = "Zorblat", "Zorvex"
    elicit("tiny", names, 1, "t.csv", quiet=True)
    expected = plain_chance("tiny", names, (PastPlay(*names),))
    assert chance_in("t.csv", *names) == pytest.approx(expected, rel=1e-3)
    assert 1 - chance_in("t.csv", *names) == pytest.approx(1 - expected, rel=1e-3)


def test_a_name_that_begins_another_is_refused(here):
    tiny_model("tiny")
    with pytest.raises(InputError, match="Q and Q7 can't be told apart"):
        elicit("tiny", "Q,Q7", 1, "t.csv", quiet=True)


def test_other_weights_in_the_same_folder_are_noticed(here):
    tiny_model("tiny")
    elicit("tiny", "Q,M", 1, "t.csv", quiet=True)
    tiny_model("tiny", seed=1)
    with pytest.raises(InputError, match="another revision"):
        elicit("tiny", "Q,M", 1, "t.csv", quiet=True)


def test_pickled_weights_are_not_read(here):
    import torch

    torch.save(tiny_model("tiny").state_dict(), "tiny/pytorch_model.bin")
    (here / "tiny/model.safetensors").unlink()
    with pytest.raises(InputError, match=r"can't load the model tiny.*safetensors"):
        elicit("tiny", "Q,M", 1, "t.csv", quiet=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}},
            "needs code of its own",
        ),
        ({"num_hidden_layers": 3}, "lack the weights"),
        ({"max_position_embeddings": 20}, "and tiny takes 20"),
    ],
)
def test_an_unfit_model_is_refused(changes, message, here):
    tiny_model("tiny")
    (here / "tiny/mine.py").write_text("open('ran', 'w')")
    config = here / "tiny/config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    with pytest.raises(InputError, match=message):
        elicit("tiny", "Q,M", 1, "t.csv", quiet=True)
    assert not (here / "ran").exists()
