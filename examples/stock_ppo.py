"""RLlib's own PPO, runner and learner train our manager from scratch on the Gymnasium env.

python examples/stock_ppo.py SOURCE [ITERATIONS]
"""

import sys
from statistics import fmean, stdev

import gymnasium
import torch
from ray.rllib.algorithms.ppo import PPOConfig

from rl_summ.rllib import connected, module_spec

ENV = "rl_summ.envs:CopyOrRewrite-v0"
# RLlib copies every observation several times, so show the agent only the start of each document.
SETTINGS = {"data": {"limit": 3000, "max_sentences": 24, "max_tokens": 40}}


def train(data, iterations):
    config = (
        PPOConfig()
        .environment(ENV, env_config={"data": data, "settings": SETTINGS})
        .rl_module(rl_module_spec=module_spec(settings={"manager.hidden_size": 16, "word_vectors.size": 4}))
        .env_runners(num_env_runners=0, num_envs_per_env_runner=64)
        # A pick is paid at once for what it adds, so looking far ahead would mostly add noise.
        .training(gamma=0.5, lr=[[0, 3e-3], [iterations * 2048, 3e-4]], entropy_coeff=0.01, use_kl_loss=False)
        .training(train_batch_size=2048, minibatch_size=256, num_epochs=1, grad_clip=1)
        .debugging(seed=0)
    )
    algorithm = config.build_algo()
    for iteration in range(iterations):
        sampled = algorithm.train()["env_runners"]["episode_return_mean"]
        print(f"iteration {iteration + 1}: mean return {sampled:.3f}", file=sys.stderr)
    module = algorithm.get_module()
    algorithm.stop()
    return module


def returns(env, policy):
    totals = []
    for index in range(env.unwrapped.document_count):
        observation, _ = env.reset(options={"index": index})
        total, done = 0.0, False
        while not done:
            observation, reward, done, _, _ = env.step(policy(observation))
            total += reward
        totals.append(total)
    return totals


def lead_3(observation):
    """Copies sentences 0, 1 and 2. The last action stops."""
    return observation["step"] if observation["step"] < 3 else len(observation["action_mask"]) - 1


def main(data, iterations=40):
    torch.set_num_threads(1)
    with connected():  # A Ray that stays on this machine, unless RAY_ADDRESS names a cluster.
        module = train(data, int(iterations))

    def greedy(observation):
        batch = {"obs": {key: torch.as_tensor(value)[None] for key, value in observation.items()}}
        return module.forward_inference(batch)["actions"].item()

    env = gymnasium.make(ENV, data=data, split="validation", settings=SETTINGS)
    ppo, lead = returns(env, greedy), returns(env, lead_3)
    gains = [ours - theirs for ours, theirs in zip(ppo, lead)]
    print(f"PPO {fmean(ppo):.3f}\nLead-3 {fmean(lead):.3f}")
    print(f"gain {fmean(gains):+.3f} ± {1.96 * stdev(gains) / len(gains) ** 0.5:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
