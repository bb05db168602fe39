# Any Lightning logger. This one needs `pip install tensorboard`.
_target_: pytorch_lightning.loggers.TensorBoardLogger
save_dir: null # the run's folder
name: tensorboard
