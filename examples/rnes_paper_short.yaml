# RNES's manager at the paper's size, in minutes on one CPU core. See docs/method.md.
#   rl-summ train examples/rnes_paper_short.yaml --data SOURCE --out runs/rnes-short
base: rnes-paper
coherence_weight: 0
data: {limit: 3000}
manager_pretraining:
  epochs: 1
  batch_size: 16
  optimizer: adam
  learning_rate: 0.001
  decay: linear
  validations: 1
  validation_rows: 100
rl:
  epochs: 1
  batch_size: 16
  optimizer: adam
  learning_rate: 0.00005
  decay: linear
  episodes: 8
  baseline: group
  train_encoder: false
  validations: 2
  validation_rows: 1000
