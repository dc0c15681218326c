# HySum for summaries in a style of their own: a pointer-generator that learns the style, on whole documents.
#   rl-summ train hysum-generate --data SOURCE --out runs/hysum-generate
data: {max_sentences: 1000}
manager: {kind: planner}
worker:
  kind: pointer_generator
  house_style: true
  min_confidence: 0.6
  hidden_size: 64
  decoder_size: 128
  output_words: 2000
  dropout: 0.3
worker_pretraining: {epochs: 8, batch_size: 8, learning_rate: 0.005, validations: 1}
# The greedy oracle prefers sentences that are short already. A rewriter wants those that hold the facts.
manager_pretraining: {labels: aligned, epochs: 5, batch_size: 8, learning_rate: 0.003, validations: 1}
rl:
  epochs: 0.2
  min_updates: 20
  batch_size: 16
  validations: 1
  worker_objective: summary
  worker_samples: 4
  worker_learning_rate: 0.0002
decoding: {beam_size: 8, rewrite_bias: 4}
