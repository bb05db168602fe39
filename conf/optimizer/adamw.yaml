# Any torch optimiser. A null takes its value from model.training, as betas do.
_target_: torch.optim.AdamW
lr: null
weight_decay: null
