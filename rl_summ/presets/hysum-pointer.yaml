# HySum with its pointer, in the best recipe for a CPU: document features, a cutter, and a gate that reads the cut.
#   rl-summ train hysum-pointer --data SOURCE --out runs/hysum-pointer
manager: {sees_draft: true, share_odds: true}
worker: {may_copy: false}
coherence_training: {epochs: 2, min_updates: 150, cpu_bfloat16: true} # with coherence_weight above 0
worker_pretraining: {epochs: 2, learning_rate: 0.003, min_updates: 150, cpu_bfloat16: true}
manager_pretraining: {epochs: 3, min_updates: 150}
rl:
  epochs: 0.6
  min_updates: 150
  centre_worker_reward: true
  centre_coherence: true
  worker_objective: summary
  worker_samples: 4
  worker_learning_rate: 0.0002
  overlap: true
decoding: {stop_rule: going_on}
