defaults:
  - _self_
  - hydra: quiet

# One table of published pairs, or a list. `data:` stands for the data folder.
pairs: [data:osda/synthesis-complete.xlsx, data:zeosyn/ZEOSYN.xlsx]
out: runs/osda_ranker
workers: null # all cores, for molecules that the shipped table of energies lacks

penalty: 0.02 # on the squared weights of the standardised features
cross_validate: true # measures the accuracy that rankings of new frameworks quote
