# The kind prior, with a normalising flow for the amounts.
defaults: [kinds, _self_]

name: kinds_realnvp
stage:
  generator: realnvp
  hidden: [64, 64]
  couplings: 2
  dequantisation: 0.2
training:
  max_steps: 2000
  batch_size: 128
  learning_rate: 0.003
  weight_decay: 0.3
  validate_every: 200
  patience: 2
  refit: true
