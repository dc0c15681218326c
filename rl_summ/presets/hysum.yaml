# HySum with the best recipe for a CPU: document features, and a worker that cuts phrases.
#   rl-summ train hysum --data SOURCE --out runs/hysum
coherence_training: {epochs: 2, min_updates: 150, cpu_bfloat16: true} # with coherence_weight above 0
fluency_training: {epochs: 2, learning_rate: 0.004, min_updates: 300, cpu_bfloat16: true}
worker_pretraining: {epochs: 2, learning_rate: 0.003, min_updates: 150, cpu_bfloat16: true}
manager_pretraining: {epochs: 3, min_updates: 150}
rl:
  epochs: 0.6
  min_updates: 150
  worker_objective: summary
  worker_samples: 4
  worker_learning_rate: 0.0002
  overlap: true
