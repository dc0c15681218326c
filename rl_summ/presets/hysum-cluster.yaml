# `hysum` for a corpus as large as CNN/DailyMail, on 16 runners and two GPUs. The rates follow the batches.
#   rl-summ train hysum-cluster --data abisee/cnn_dailymail:3.0.0 --out '~/runs/hysum'
base: hysum
manager_pretraining: {batch_size: 64, tuned_batch_size: 16}
rl: {epochs: 1, batch_size: 512, tuned_batch_size: 16}
resources: {env_runners: 16, learners: 2, gpus_per_learner: 1}
