_target_: torch.optim.SGD
lr: null
momentum: 0.9
weight_decay: 0.0 # the models' own values are for AdamW, whose decay is on another scale
