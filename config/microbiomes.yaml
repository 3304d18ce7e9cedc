# Eleven tasks of MLRepo (Vangay et al. 2019): the model beside a forest and a linear model.
# `make run CONFIG=config/microbiomes.yaml` runs them, and its report has the scores.
study: microbiomes
title: The microbiome panel
baselines: [forest, logistic, ridge, mean]

svm:
  folds: 10
  repeats: 1
  metric: accuracy

datasets:
  gevers_ileum:
    <<: &gevers
      citation: Gevers et al. 2014, from MLRepo (Vangay et al. 2019)
      terms: MIT
      headline_only: true
      path: gevers-gg-taxatable.txt
      min_rows: 1
    downloads:
      gevers-gg-taxatable.txt: &gevers_table
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/gevers/gg/taxatable.txt
        sha256: c10179d4f42c950212b5f5bf0a3cb75cc39f3a2d0109756220be539c7f8360f1
      gevers-task-ileum.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/gevers/task-ileum.txt
        sha256: 6b45f391464c3aad767384d0dab38603b24899314b81880aa49374d133d05128
    labels: gevers-task-ileum.txt
    label: Var
  gevers_rectum:
    <<: *gevers
    downloads:
      gevers-gg-taxatable.txt: *gevers_table
      gevers-task-rectum.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/gevers/task-rectum.txt
        sha256: 131df1bb785dc2cd151cf18f3f135739af7d8f7e9dcc5adf383de0c5c3492142
    labels: gevers-task-rectum.txt
    label: Var
  ravel_white_black:
    <<: &ravel
      citation: Ravel et al. 2011, from MLRepo (Vangay et al. 2019)
      terms: MIT
      headline_only: true
      path: ravel-gg-taxatable.txt
      min_rows: 1
    downloads:
      ravel-gg-taxatable.txt: &ravel_table
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/gg/taxatable.txt
        sha256: 7a64f68852ecd53001b1c5a82f3206178d45cd048fabbf0afe200d1a52421191
      ravel-task-white-black.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/task-white-black.txt
        sha256: 222f24df95f5898239844fe21706ef5d729268dafe05034c6797ee1247c3b4ef
    labels: ravel-task-white-black.txt
    label: Var
  ravel_black_hispanic:
    <<: *ravel
    downloads:
      ravel-gg-taxatable.txt: *ravel_table
      ravel-task-black-hispanic.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/task-black-hispanic.txt
        sha256: 32e776e299713dbc4ebfed6aaaea0e563aada7f36d93d7bf6291694dbb19bfea
    labels: ravel-task-black-hispanic.txt
    label: Var
  ravel_nugent_category:
    <<: *ravel
    downloads:
      ravel-gg-taxatable.txt: *ravel_table
      ravel-task-nugent-category.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/task-nugent-category.txt
        sha256: f93074802ba057ede370df9fea2eef25596218f8e247b910a90db9cc96567e0e
    labels: ravel-task-nugent-category.txt
    label: Var
  turnbaugh_obese_lean:
    citation: Turnbaugh et al. 2009, from MLRepo (Vangay et al. 2019)
    terms: MIT
    headline_only: true
    path: turnbaugh-gg-taxatable.txt
    min_rows: 1
    downloads:
      turnbaugh-gg-taxatable.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/turnbaugh/gg/taxatable.txt
        sha256: 35fa20042df4b156770c9504268de99de8d7d596ef49b05805bffe74c293ad54
      turnbaugh-task-obese-lean-all.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/turnbaugh/task-obese-lean-all.txt
        sha256: 983d104bff979ae1bc4624d4bc0c8bd85f2db5867e6bbf14b86576290fd92b16
    labels: turnbaugh-task-obese-lean-all.txt
    label: Var
    group: ControlVar  # twins share a fold
  qin_cirrhosis:
    citation: Qin et al. 2014, from MLRepo (Vangay et al. 2019)
    terms: MIT
    headline_only: true
    path: qin2014-taxatable.txt
    min_rows: 1
    downloads:
      qin2014-taxatable.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/qin2014/taxatable.txt
        sha256: 38309fc403b59db6b156787aec638e11690a45c262b7c5141c96c921f689bc5d
      qin2014-task-healthy-cirrhosis.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/qin2014/task-healthy-cirrhosis.txt
        sha256: ee7c5a1aa67725513dd6c786b01f1623796e568e8164d51e7d59b9206769d4d3
    labels: qin2014-task-healthy-cirrhosis.txt
    label: Var
  ravel_nugent_score:
    <<: *ravel
    downloads:
      ravel-gg-taxatable.txt: *ravel_table
      ravel-task-nugent-score.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/task-nugent-score.txt
        sha256: b6f39cc4c57d9109ce1342b7b56f34f0a79ba652b886838df6efea991d235f91
    labels: ravel-task-nugent-score.txt
    target: Var
  ravel_ph:
    <<: *ravel
    downloads:
      ravel-gg-taxatable.txt: *ravel_table
      ravel-task-ph.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/task-ph.txt
        sha256: 361d9476fe4c14e88d4a043f7314dc451a945926bcfdffc81f91dd99cc4d3b81
    labels: ravel-task-ph.txt
    target: Var
  gevers_pcdai_ileum:
    <<: *gevers
    downloads:
      gevers-gg-taxatable.txt: *gevers_table
      gevers-task-pcdai-ileum.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/gevers/task-pcdai-ileum.txt
        sha256: 66ff8bd7e1cf85408b738477b311fe0f23af38102706ea406d3c159ab0d317fa
    labels: gevers-task-pcdai-ileum.txt
    target: Var
    drop_missing: true
  gevers_pcdai_rectum:
    <<: *gevers
    downloads:
      gevers-gg-taxatable.txt: *gevers_table
      gevers-task-pcdai-rectum.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/gevers/task-pcdai-rectum.txt
        sha256: a960f74c3e9b58504bbab5d6028214526e797a848a91622382846461ebb74fa7
    labels: gevers-task-pcdai-rectum.txt
    target: Var
