#   rl-summ tune tune_configs/marker_discount_coherence.yaml --data SOURCE --out runs/three
# HySum's marker scale and both papers' λ, at two values each, so that four pairs of trials show what each one does.
base: hysum
method: grid
rl: {select_by: mean}
search:
  marker_scale: [1, 100]
  discount: [0.9, 1]
  coherence_weight: [0, 0.2]
