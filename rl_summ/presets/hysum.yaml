# The best recipe for a CPU: a manager that forecasts the reference and plans with it, and a worker that makes safe cuts.
#   rl-summ train hysum --data SOURCE --out runs/hysum
manager: {kind: planner}
worker: {may_copy: false}
coherence_training: {epochs: 2, min_updates: 150, cpu_bfloat16: true} # with coherence_weight above 0
worker_pretraining: {epochs: 2, learning_rate: 0.003, min_updates: 150, cpu_bfloat16: true} # with another worker.kind
manager_pretraining: {epochs: 3, learning_rate: 0.003, min_updates: 150, validations: 1}
rl:
  epochs: 0.4
  learning_rate: 0.003
  validations: 2
  min_updates: 150
  length_share: 0.25
  query_share: 0.1
  centre_worker_reward: true
  centre_coherence: true
  worker_objective: summary
  worker_samples: 4
  overlap: true
decoding: {rewrite_bias: 0.5}
