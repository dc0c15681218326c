# HySum with the paper's networks and sizes: its row Copy/Rewrite + History + HRL. It wants a GPU.
#   rl-summ train hysum-paper --data SOURCE --out runs/hysum-paper
# examples/hysum_paper_short.yaml trains it on a CPU.
discount: 0.95
worker_reward_weight: 0.9
data: {max_sentences: 100, vocabulary_size: 30000}
word_vectors: {size: 128}
manager: {words: lstm, features: false, hidden_size: 256, dropout: 0, share_odds: false}
worker: {kind: pointer_generator, hidden_size: 256, output_words: 30000, features: false, dropout: 0, max_tokens: 30}
# 8 documents make about 32 sentence pairs.
worker_pretraining: {epochs: 5, batch_size: 8, learning_rate: 0.001, decay: plateau, validations: 10}
manager_pretraining: {epochs: 3, labels: aligned, learning_rate: 0.001, decay: plateau, validations: 6}
rl:
  epochs: 2
  decay: plateau
  validations: 8
  episodes: 1
  baseline: critic
  centre_worker_reward: false
  centre_coherence: false
  train_encoder: true
  select_by: rougeLsum
decoding: {order: pick, readable: false}
