#   rl-summ tune tune_configs/coherence_weight.yaml --data SOURCE --out runs/coherence-weight
# RNES's λ: the paper's four values, and none.
base: rnes
coherence_training: {always: true} # so that the trial without the reward is measured too
method: grid
search:
  coherence_weight: [0.01, 0, 0.1, 0.005, 1]
