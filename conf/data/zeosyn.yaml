path: null # a workbook or CSV of routes; null is ZeoSyn
test_path: null # test routes, in place of a split
split: system # system, paper, framework, discovery, or none to train on everything
validation: systems # systems, routes, or none
seed: ${seed}
# A table of published pairs, which passes the same split; or none. auto is Jensen's with ZeoSyn,
# and none with a path of your own, since Jensen's may hold what you have held out.
pairs: auto
