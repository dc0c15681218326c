# Fits the model inside the package to your documents and summaries; `init_from` also takes any run or model folder.
#   rl-summ train examples/fine_tune.yaml --data SOURCE --out runs/tuned
base: hysum
init_from: builtin
manager_pretraining: {learning_rate: 0.001}
