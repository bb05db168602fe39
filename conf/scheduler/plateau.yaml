# @package _global_
scheduler:
  _target_: torch.optim.lr_scheduler.ReduceLROnPlateau
  factor: 0.5
  patience: 0 # validations
  monitor: val/energy
model:
  training:
    refit: false # a refit has no validation score to follow
