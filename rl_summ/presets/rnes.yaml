# RNES with the best recipe for a CPU: document features, a baseline, and the coherence reward.
#   rl-summ train rnes --data SOURCE --out runs/rnes
task: take_or_skip
coherence_weight: 0.01
coherence_training: {min_updates: 150, cpu_bfloat16: true}
manager_pretraining: {min_updates: 150}
rl: {epochs: 0.5, min_updates: 150, overlap: true}
decoding: {beam_size: 10}
