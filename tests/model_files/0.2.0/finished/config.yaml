seed: 0
draws: 20
runs_dir: runs
run_dir: finished
score_on: test
reuse: null
workers: null
data:
  path: routes.csv
  test_path: null
  split: system
  validation: systems
  seed: 0
encoder:
  name: invariant
  width: 4
  framework_blocks:
  - framework
  - topology
  osda_blocks:
  - osda
  - osda_graph
  dropout: 0.3
model:
  name: ddpm
  generator: ddpm
  codec:
    name: gel
  prior:
    framework_blocks:
    - framework
    - topology
    osda_blocks:
    - osda
    - osda_graph
  routes_per_mode: 8
  denoiser:
    name: mlp
    width: 4
    blocks: 1
  w: 0.0
  p_uncond: 0.1
  p_reveal: 0.5
  steps: 16
  timesteps: 1000
  schedule: cosine
  training:
    max_steps: 12
    learning_rate: 0.003
    validate_every: 4
    patience: null
    refit: true
    batch_size: 16
    validation_draws: 4
trainer:
  accelerator: cpu
  devices: 1
  enable_progress_bar: false
logger:
  name: none
