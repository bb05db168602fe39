# Keeps the last epoch's checkpoint, under saved/ in the run's folder.
checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  dirpath: null
  monitor: null
  save_top_k: 1
  save_last: true
