defaults:
  - _self_
  - hydra: quiet

# All that the model learns from: tables of syntheses, in ZeoSyn's columns or a lab's, and tables of
# OSDAs with their frameworks. `data:` stands for the data folder. null is ZeoSyn, the published
# pairs, and zeosyn/outcomes.csv if the data folder has it.
tables: null
further: [] # more tables, beside those
without_papers: [] # tables with a column `doi`; nothing is learned from those papers

out: runs/products

fit:
  docking: true # whether the networks weigh docking energies
  members: 4 # networks; each leaves out a share of the papers, on which they are calibrated
  steps: 400 # for each network; beyond 6,000 gels, they grow as the square root of the number
  hidden: 96
  embedding: 32 # the length of the vectors that a gel and a framework become
  weight_decay: 0.8
  gel_noise: 0.25 # added in training, in standard deviations, to keep the effects smooth
  osda_noise: 0.8
  own_penalty: 0.005 # on what a framework does beyond its descriptors
  ranking_weight: 1.0 # of the loss on pairs of gels from one paper
  trees: 200
  paper_evenness: 0.7 # 1 weighs all papers alike, and 0 all gels
  failure_prior_spread: 0.4 # how far the data may move an effect on the log-odds of failure
  seed: 0
