# Any transformers sequence-to-sequence model as the worker. It wants a GPU for more than a few hundred rows.
#   rl-summ train examples/t5_worker.yaml --data SOURCE --out runs/t5
base: hysum-pointer
worker: {kind: seq2seq, transformer: google-t5/t5-small, prefix: "summarize: "}
worker_pretraining: {epochs: 1, min_updates: 0, batch_size: 4, learning_rate: 0.0003}
rl: {min_updates: 0, batch_size: 8, worker_samples: 1, worker_learning_rate: 0.00001}
decoding: {beam_size: 2}
