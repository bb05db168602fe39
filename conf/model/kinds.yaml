# The default model's kind prior with no network: amounts come from a Gaussian for each mode.
name: kinds
generator: kinds
codec: {name: gel}
prior:
  framework_blocks: [framework, topology]
  osda_blocks: [osda, osda_graph]
routes_per_mode: 8
