# RNES with the paper's networks, sizes and optimizer. It wants a GPU.
#   rl-summ train rnes-paper --data SOURCE --out runs/rnes-paper
# examples/rnes_paper_short.yaml trains it on a CPU.
task: take_or_skip
coherence_weight: 0.01
data: {max_sentences: 80, max_tokens: 50, vocabulary_size: 150000}
word_vectors: {size: 128}
manager: {words: cnn, context: gru, features: false, hidden_size: 256, dropout: 0, max_picks: 80}
coherence: {filters: [128, 256, 512], hidden_sizes: [512, 256], features: false}
# The paper gives no epochs, and a rate for the coherence model alone. 6 documents make about its 64 triplets.
coherence_training: {epochs: 5, batch_size: 6, optimizer: sgd, learning_rate: 0.1, decay: none}
manager_pretraining: {epochs: 5, batch_size: 64, optimizer: sgd, learning_rate: 0.1, decay: none, validations: 5}
rl:
  epochs: 2
  batch_size: 64
  optimizer: sgd
  learning_rate: 0.01
  decay: none
  episodes: 1
  baseline: none
  centre_coherence: false
  train_encoder: true
decoding: {beam_size: 10, readable: false}
