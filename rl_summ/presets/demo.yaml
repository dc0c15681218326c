# The default preset on the sample inside the package, in a minute or two.
#   rl-summ train demo --out runs/demo
# There is no pretraining: both agents start untrained, and RL's updates, which include the forecast's loss, do it all.
base: hysum
manager: {hidden_size: 32}
manager_pretraining: {epochs: 0}
rl: {epochs: 8, batch_size: 8, min_updates: 0, learning_rate: 0.003, encoder_rate_share: 1, keep: last}
