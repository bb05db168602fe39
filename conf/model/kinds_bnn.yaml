# The kind prior, with a Bayesian network for the amounts.
defaults: [kinds, _self_]

name: kinds_bnn
stage:
  generator: bnn
  hidden: [64]
  kl_weight: 0.1
  min_deviation: 0.2
training:
  max_steps: 2000
  batch_size: 128
  learning_rate: 0.003
  weight_decay: 0.0
  validate_every: 200
  patience: 2
  refit: true
