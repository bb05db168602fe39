path: null # a workbook or CSV of routes; null is ZeoSyn
test_path: null # test routes, in place of a split
split: system # system, paper, framework, discovery, or none to train on everything
validation: systems # systems, routes, or none
seed: ${seed}
