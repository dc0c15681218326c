# Adapts the model inside the package to your questions. The data has the columns query, answers, and passages or a text.
#   rl-summ train questions --data QUESTIONS --out runs/questions
# The manager first learns which sentences hold the answers. RL then pays it for keeping one in target_words.
base: hysum
init_from: builtin
data: {summaries: false}
rewards:
  rouge: {weight: 0}
  answer: {weight: 1}
decoding: {forecast_weight: 1} # so that it still summarizes without a query
manager_pretraining: {min_updates: 40, batch_size: 32, learning_rate: 0.002, validations: 2, validation_rows: 300}
rl:
  epochs: 0.2
  min_updates: 20
  validations: 1
  validation_rows: 300
  length_share: 0
  query_share: 0
  train_worker: false
  select_by: answer
