#   rl-summ tune tune_configs/marker_lambda.yaml --data SOURCE --out runs/marker-lambda
# HySum's marker scale (γ) and discount (λ), on the default preset.
base: hysum
trials: 12
search:
  marker_scale: {log_uniform: [1, 100000]}
  discount: {uniform: [0.8, 1]}
