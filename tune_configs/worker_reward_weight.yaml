#   rl-summ tune tune_configs/worker_reward_weight.yaml --data SOURCE --out runs/worker-reward-weight
# HySum's β: how much of the worker's reward the manager earns. The paper uses 0.9.
base: hysum-pointer
method: grid
rl: {select_by: mean}
search:
  worker_reward_weight: [0, 0.9, 0.1, 0.3]
