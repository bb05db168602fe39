# wandb sweep sweeps/seeds.yaml, then for each GPU: CUDA_VISIBLE_DEVICES=0 wandb agent SWEEP_ID
# With no account: python -m zeodiff.train sweep=seeds
name: seeds
project: zeodiff
method: grid
metric: {name: test/energy, goal: minimize}
parameters:
  seed: {values: [0, 1, 2]}
command:
  - ${env}
  - ${interpreter}
  - -m
  - zeodiff.train
  - logger.online=true
  - reuse=true
  - ${args_no_hyphens}
program: zeodiff.train
