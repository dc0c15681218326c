# HySum for summaries in a style of their own: a pointer-generator that learns the style, on whole documents.
#   rl-summ train hysum-generate --data SOURCE --out runs/hysum-generate
data: {max_sentences: 1000}
manager: {sees_draft: true}
worker:
  kind: pointer_generator
  house_style: true
  min_confidence: 0.7
  omit_refused: true
  hidden_size: 64
  decoder_size: 128
  output_words: 2000
  dropout: 0.3
worker_pretraining: {epochs: 8, batch_size: 8, learning_rate: 0.005}
# The greedy oracle prefers sentences that are short already. A rewriter wants those that hold the facts.
manager_pretraining: {labels: aligned, epochs: 3, batch_size: 8, learning_rate: 0.003, validations: 1}
rl:
  epochs: 0.5
  min_updates: 60
  batch_size: 16
  learning_rate: 0.003
  validations: 1
  worker_objective: summary
  worker_samples: 4
  worker_learning_rate: 0.0003
# The verifier refuses most drafts, so a wide beam and a late stop pay.
decoding: {beam_size: 8, stop_bias: -1.5}
