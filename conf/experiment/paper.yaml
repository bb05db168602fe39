# @package _global_
# The settings of Pan et al., appendices A.1 and A.3. Where the paper is silent or cannot be followed:
# - Its "1M epochs" is read as a million steps.
# - The U-Net is a one-dimensional convolutional one that predicts noise, on a linear schedule.
# - Transforms are fitted on training routes only, and unreported values are masked.
# - Framework descriptors are computed, and OSDA descriptors come from free conformers.
defaults:
  - override /model: diffsyn

data:
  validation: routes
encoder:
  framework_blocks: [framework]
  osda_blocks: [osda]
  dropout: 0.0
model:
  name: paper
  codec: {ties: edge}
  denoiser: {name: unet, channels: [128, 64, 32]}
  w: 1.0
  p_uncond: 0.1
  steps: 1000
  timesteps: 1000
  schedule: linear
  predicts: noise
  training:
    max_steps: 1000000
    batch_size: 32
    learning_rate: 0.0004
    weight_decay: 0.0
    ema_decay: 0.99
    weighting: route
    validate_every: 10000
    patience: null
    refit: false
