# Any torch scheduler. It steps with the optimiser, unless interval is epoch.
_target_: torch.optim.lr_scheduler.CosineAnnealingLR
T_max: ${oc.select:model.training.max_steps,1}
interval: step
