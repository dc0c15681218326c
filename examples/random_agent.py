"""An outside agent on the Gymnasium env, with a rewriter of its own.

python examples/random_agent.py
"""

import gymnasium

env = gymnasium.make("rl_summ.envs:CopyOrRewrite-v0", rewriter=lambda sentence: sentence.split(",")[0])
observation, info = env.reset(seed=0)
env.action_space.seed(0)
total, done = 0.0, False
while not done:
    action = env.action_space.sample(mask=observation["action_mask"])
    observation, reward, done, _, info = env.step(action)
    total += float(reward)
print(f"{info['summary']}\nreward {total:.3f}")
