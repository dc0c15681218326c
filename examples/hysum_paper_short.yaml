# HySum's manager at the paper's size, in minutes on one CPU core. See docs/method.md.
#   rl-summ train examples/hysum_paper_short.yaml --data SOURCE --out runs/hysum-short
base: hysum-paper
worker_reward_weight: 0
data: {limit: 2000}
manager: {share_odds: true}
worker_pretraining: {epochs: 0.2, validations: 1, validation_rows: 100}
manager_pretraining: {epochs: 1, batch_size: 8, decay: linear, validations: 1, validation_rows: 100}
rl:
  epochs: 0.4
  batch_size: 8
  learning_rate: 0.0001
  episodes: 8
  baseline: group
  train_worker: false
  validations: 1
  validation_rows: 200
