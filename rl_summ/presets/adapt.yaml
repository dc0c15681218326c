# Adapts the model inside the package to documents that have no summaries.
#   rl-summ train adapt --data DOCUMENTS --out runs/adapted
# The manager first imitates the summaries that the rewards like best, and RL then tunes its choices.
base: hysum
init_from: builtin
data: {summaries: false}
rewards:
  rouge: {weight: 0}
  coverage: {weight: 1}
  redundancy: {weight: 0.1}
  length: {weight: 0.1}
manager: {shortlist: 24}
manager_pretraining: {epochs: 1, min_updates: 40, learning_rate: 0.001, validation_rows: 100}
rl:
  epochs: 0.5
  min_updates: 20
  validations: 1
  validation_rows: 100
  kl_weight: 0.002
  train_worker: false
decoding: {forecast_weight: 1} # its forecast is of the summaries that the rewards like best
