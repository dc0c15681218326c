# Adapts the model inside the package to your documents; `init_from` also takes any run or model folder.
#   rl-summ train examples/fine_tune.yaml --data SOURCE --out runs/tuned
base: hysum
init_from: builtin
fluency_training: {epochs: 1, min_updates: 0, learning_rate: 0.0005}
worker_pretraining: {learning_rate: 0.001}
manager_pretraining: {learning_rate: 0.001}
