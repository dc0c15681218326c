#   rl-summ tune tune_configs/marker_discount_coherence.yaml --data SOURCE --out runs/three
# HySum's marker scale and both papers' λ, at two values each, so that four pairs of trials show what each one does.
base: hysum-pointer
method: grid
manager: {history: false, sees_draft: false}
worker: {may_copy: true}
coherence_training: {always: true}
search:
  marker_scale: [1, 100]
  discount: [0.9, 1]
  coherence_weight: [0, 0.2]
