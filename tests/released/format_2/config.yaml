# Made by `spherekernels run`. After an edit, run: spherekernels run THIS_FILE
study: study
title: null
seed: 0
maps:
- auto
- sqrt
- l2
kernels:
- linear
- rbf
- cosine
- vmf
- geodesic
- heat
other_map_kernels: null
baselines:
- none
- standardized
- forest
- logistic
paper_protocol: []
only: []
data_folder: null
results_here: true
model: true
theory: false
quick: false
datasets:
  data:
    label: class
    target: null
    labels: null
    id: null
    group: null
    split: null
    ignore: []
    keep: []
    feature_type: []
    header: null
    samples_in: null
    latitude: null
    longitude: null
    returns: false
    clip: null
    features_of: null
    min_rows: null
    max_columns: null
    drop_constant: false
    drop_missing: false
    drop_zero_rows: false
    drop_duplicates: false
    min_class_size: null
    format: null
    sheet: null
    layer: null
    decimal: null
    encoding: null
    path: models/dense.csv
    downloads: {}
    same_rows_as: null
    reduce_to: null
    max_rows: null
    citation: null
    terms: null
    sphere: false
    headline_only: false
definiteness:
  max_rows: 600
svm:
  folds: 5
  repeats: 3
  width_steps:
  - -6.0
  - -4.0
  - -2.0
  - -1.0
  - 0.0
  - 1.0
  - 2.0
  - 4.0
  - 6.0
  t_star: []
  class_weight: null
  approximate: auto
  landmarks: 1000
  model_landmarks: 3000
  learning_curve:
  - 4
  - 16
  - 64
  costs:
  - 0.1
  - 1.0
  - 10.0
  - 100.0
  - 1000.0
  - 10000.0
  ridge_steps:
  - -6.0
  - -4.0
  - -2.0
  - -1.0
  - 0.0
  - 1.0
  - 2.0
  - 4.0
  - 6.0
  - 8.0
  - 10.0
  penalties:
  - 1.0e-06
  - 3.0e-06
  - 1.0e-05
  - 3.0e-05
  - 0.0001
  - 0.0003
  - 0.001
  - 0.003
  - 0.01
  - 0.03
  - 0.1
  - 0.3
  - 1.0
  - 3.0
  - 10.0
  - 30.0
  - 100.0
  - 300.0
  - 1000.0
  metric: accuracy
embedding:
  affinities:
  - heat
  - euclidean
  perplexities:
  - 30.0
  - 10.0
  seeds: 3
  all_rows: true
  textbook: true
  sphere: false
  sigma: auto
  iterations: 750
  max_rows: 1000
figures:
  style: null
  formats:
  - png
  - pdf
  dpi: null
