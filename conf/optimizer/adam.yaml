_target_: torch.optim.Adam
lr: null
weight_decay: 0.0 # the models' own values are for AdamW, whose decay is on another scale
