# Tiny networks on the sample inside the package, in a minute or two. The manager gets no labels, so RL teaches it everything.
#   rl-summ train demo --out runs/demo
base: hysum-pointer
coherence_weight: 0.01
word_vectors: {size: 32, epochs: 10}
manager: {hidden_size: 32, max_picks: 3}
worker: {hidden_size: 32, break_even: 0.6} # so few articles teach it too little to dare a cut
coherence: {embedding_size: 32, hidden_sizes: [32, 16]}
coherence_training: {epochs: 4, batch_size: 8, min_updates: 0}
worker_pretraining: {epochs: 8, batch_size: 8, min_updates: 0}
manager_pretraining: {epochs: 0, batch_size: 8, min_updates: 0}
rl: {epochs: 20, batch_size: 8, learning_rate: 0.01, min_updates: 0, validations: 2}
