# The default: a manager that forecasts the reference and plans with it, and a worker that makes safe cuts.
#   rl-summ train hysum --data SOURCE --out runs/hysum
coherence_weight: 0.1
coherence: {kind: dependence}
word_vectors: {source: public}
manager: {kind: planner}
worker: {may_copy: false, hidden_size: 24}
coherence_training: {min_updates: 150, cpu_bfloat16: true} # with coherence.kind=arc2
worker_pretraining: {learning_rate: 0.003, min_updates: 150, cpu_bfloat16: true} # with another worker.kind
manager_pretraining: {batch_size: 16, learning_rate: 0.003, min_updates: 300, validations: 1, validation_rows: 500}
rl:
  epochs: 0.4
  batch_size: 16
  validations: 2
  min_updates: 150
  length_share: 0.25
  query_share: 0.1
  train_encoder: true
  encoder_rate_share: 0.5
  worker_objective: summary
  worker_samples: 4
  worker_learning_rate: 0.001
  overlap: true
decoding: {rewrite_bias: 0.25}
