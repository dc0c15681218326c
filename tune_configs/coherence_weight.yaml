#   rl-summ tune tune_configs/coherence_weight.yaml --data SOURCE --out runs/coherence-weight
# RNES's λ on the default preset: what a sentence costs that needs one which is left out.
base: hysum
method: grid
rl: {select_by: mean} # ROUGE, as the total reward changes with the weight
search:
  coherence_weight: [0.05, 0, 0.02, 0.1, 0.2]
