# The default study: real data that ships in packages. README.md in this folder lists every key.
study: default
seed: 0
theory: true

baselines: [none, standardized, forest, logistic]
kernels: [linear, rbf, cosine, vmf, geodesic, heat]
# All kernels run under a data set's first map, and these under its others.
other_map_kernels: [cosine, vmf]

embedding:
  all_rows: false

datasets:
  digits:
    loader: digits
  breast_cancer:
    loader: breast_cancer
  airports:
    loader: airports
    max_rows: 1000
    maps: [auto, l2, sqrt]
    sphere: true
  elevations:
    loader: elevations
    max_rows: 600
    maps: [auto, l2]
    baselines: [forest, ridge, mean]
