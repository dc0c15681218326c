# HySum with its hierarchical BERT encoder; `manager.transformer` takes any other. It wants a GPU.
#   rl-summ train hysum-bert --data SOURCE --out runs/hysum-bert
base: hysum-paper
manager: {words: transformer, context: transformer}
manager_pretraining: {validation_rows: 200} # the CPU runners validate
rl: {train_encoder: false}
