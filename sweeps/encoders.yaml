# wandb sweep sweeps/encoders.yaml, then for each GPU: CUDA_VISIBLE_DEVICES=0 wandb agent SWEEP_ID
# With no account: python -m zeodiff.train sweep=encoders
name: encoders
project: zeodiff
method: grid
metric: {name: test/energy, goal: minimize}
parameters:
  model: {values: [ddpm, diffsyn, vae, gan, realnvp, bnn]}
  encoder: {values: [invariant, egnn]}
command:
  - ${env}
  - ${interpreter}
  - -m
  - zeodiff.train
  - logger.online=true
  - reuse=true
  - ${args_no_hyphens}
program: zeodiff.train
