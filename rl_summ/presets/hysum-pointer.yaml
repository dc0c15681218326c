# HySum with its pointer, in the best recipe for a CPU: document features, and a cutter whose drafts it reads.
#   rl-summ train hysum-pointer --data SOURCE --out runs/hysum-pointer
manager: {sees_draft: true}
worker: {may_copy: false}
coherence_training: {min_updates: 150, cpu_bfloat16: true} # with coherence_weight above 0
worker_pretraining: {learning_rate: 0.003, min_updates: 150, cpu_bfloat16: true}
manager_pretraining: {epochs: 3, min_updates: 150}
rl:
  epochs: 0.6
  min_updates: 150
  worker_objective: summary
  worker_samples: 4
  worker_learning_rate: 0.0002
  overlap: true
