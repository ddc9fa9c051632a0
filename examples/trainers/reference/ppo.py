"""PPO (Schulman et al., 2017) in plain torch, on a batch. Each agent maximises its own return."""

import torch
from common import Inputs, masked, sample

GAMMA, LAMBDA, CLIP, ENTROPY, LEARNING_RATE, EPOCHS = 0.9, 0.5, 0.2, 0.01, 0.02, 2


def train(model, batch, updates, seed, learning_rate=LEARNING_RATE):
    """Plays an episode in all worlds for each update, on new networks and with new labels."""
    optimiser = torch.optim.Adam(model.parameters(), learning_rate)
    for update in range(updates):
        seen, masks, actions, rewards = play(model, batch, None if update else seed)
        for epoch in range(EPOCHS):
            logits, values = replay(model, seen)
            log_p = masked(logits[:-1], masks).log_softmax(-1)
            chosen = log_p.gather(-1, actions[..., None])[..., 0]
            if epoch == 0:
                old, advantages = chosen.detach(), gae(rewards, values.detach())
                returns = advantages + values[:-1].detach()
                advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
            ratio = (chosen - old).exp()
            gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
            entropy = -(log_p.exp() * log_p).sum(-1)
            loss = -gain - ENTROPY * entropy + 0.5 * (values[:-1] - returns) ** 2
            optimiser.zero_grad()
            loss.mean().backward()
            optimiser.step()


@torch.no_grad()
def play(model, batch, seed):
    """Returns what was seen, up to the episode's end, and each round's masks, actions, rewards."""
    observation = batch.reset(seed)
    inputs, memory, rounds = Inputs(batch, batch.edge_index), None, []
    seen = [inputs.see(batch.flatten(observation))]
    for _ in range(batch.max_cycles):
        logits, _, memory = model(seen[-1], memory)
        masks = torch.tensor(observation.mask)
        actions = sample(masked(logits, masks))
        observation, rewards = batch.step(actions.numpy())
        rewards = torch.tensor(rewards)
        inputs.remember(actions, rewards)
        seen.append(inputs.see(batch.flatten(observation)))
        rounds.append((masks, actions, rewards))
    return seen, *map(torch.stack, zip(*rounds, strict=True))


def replay(model, seen):
    """Returns every round's logits and values, with gradients through the memory."""
    memory, outputs = None, []
    for each in seen:
        *output, memory = model(each, memory)
        outputs.append(output)
    return map(torch.stack, zip(*outputs, strict=True))


def gae(rewards, values):
    """Generalised advantages. An episode is only truncated, so its last value is bootstrapped."""
    advantages = (1 - GAMMA) * rewards + GAMMA * values[1:] - values[:-1]
    for t in reversed(range(len(rewards) - 1)):
        advantages[t] += GAMMA * LAMBDA * advantages[t + 1]
    return advantages
