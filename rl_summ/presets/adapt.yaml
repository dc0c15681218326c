# Adapts the model inside the package to documents that have no summaries.
#   rl-summ train adapt --data DOCUMENTS --out runs/adapted target_words=100
base: hysum
init_from: builtin
pretrain: false
data: {summaries: false}
rewards:
  rouge: {weight: 0}
  coverage: {weight: 1}
  redundancy: {weight: 0.1}
  length: {weight: 0.1}
rl: {epochs: 3, min_updates: 150, kl_weight: 0.002, train_worker: false, select_by: total}
