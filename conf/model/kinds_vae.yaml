# The kind prior, with a variational autoencoder for the amounts.
defaults: [kinds, _self_]

name: kinds_vae
stage:
  generator: vae
  hidden: [128, 128]
  latent: 8
  kl_weight: 0.05
training:
  max_steps: 2000
  batch_size: 128
  learning_rate: 0.003
  weight_decay: 0.0
  validate_every: 200
  patience: 2
  refit: true
