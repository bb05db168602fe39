# Takes the place of the early stopping that model.training.patience sets.
early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: val/energy
  patience: 2
  min_delta: 0.0
