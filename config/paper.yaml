# Zhao and Song's questions, asked again: `make paper`. docs/findings.md has the answers.
study: paper
seed: 0
theory: true

baselines: [none, standardized, forest, logistic]
kernels: [linear, rbf, cosine, vmf, geodesic, parametrix, heat]
other_map_kernels: [cosine, vmf]
paper_protocol: [0.25, 0.5, 0.7, 0.85, 1, 1.15, 1.3, 1.6, 2]

svm:
  folds: 5
  repeats: 3
  metric: accuracy
  width_steps: [-6, -4, -2, -1, 0, 1, 2, 4]
  costs: [0.1, 1, 10, 100, 1000]

embedding:
  affinities: [heat]
  perplexities: [30]
  seeds: 5
  textbook: false
  max_rows: 2000
  all_rows: false

datasets:
  # Documents: the 400 most frequent words, and all words, on the same rows.
  webkb_400: &webkb
    citation: CMU World Wide Knowledge Base (Craven et al. 1998); prepared by Cardoso-Cachopo (2007)
    terms: research data, fetched from its source and not redistributed
    downloads:
      webkb-train-stemmed.txt:
        url: https://raw.githubusercontent.com/achyudh/fuzzy-fs/3c8fc8b5d4a1883dde8ead22fee0dfafa7b8c767/data/WebKB/webkb-train-stemmed.txt
        sha256: bcfab4aaab816ce289409b0ad7926f8a3c21bc4cd78dbfec1a2f394717db1f0d
      webkb-test-stemmed.txt:
        url: https://raw.githubusercontent.com/achyudh/fuzzy-fs/3c8fc8b5d4a1883dde8ead22fee0dfafa7b8c767/data/WebKB/webkb-test-stemmed.txt
        sha256: 2ecc8135835fa2151080488524eaeda757e254160a93d21eac951b13357a0df9
    path: [webkb-train-stemmed.txt, webkb-test-stemmed.txt]
    max_columns: 400
    drop_zero_rows: true
    drop_duplicates: true
    max_rows: 2000
    maps: [auto, sqrt, l2, log1p+idf+l2, presence+l2]
  webkb_full:
    <<: *webkb
    max_columns: null
    drop_duplicates: false
    same_rows_as: webkb_400
  r8_400: &r8
    citation: Reuters-21578, labelled by Reuters and Carnegie Group staff; prepared by Cardoso-Cachopo (2007)
    terms: research data, fetched from its source and not redistributed
    downloads:
      r8-train-stemmed.txt:
        url: https://raw.githubusercontent.com/achyudh/fuzzy-fs/3c8fc8b5d4a1883dde8ead22fee0dfafa7b8c767/data/R8/r8-train-stemmed.txt
        sha256: 52d8f626d6b3d71c4ac859d84e9b5fd5469a3f4948ca25e46a4d0ddeedab52b6
      r8-test-stemmed.txt:
        url: https://raw.githubusercontent.com/achyudh/fuzzy-fs/3c8fc8b5d4a1883dde8ead22fee0dfafa7b8c767/data/R8/r8-test-stemmed.txt
        sha256: bac15782889426df2fb8414a154330c7fafd9cc7e7bc3d3669f6fc78d069313e
    path: [r8-train-stemmed.txt, r8-test-stemmed.txt]
    max_columns: 400
    drop_zero_rows: true
    drop_duplicates: true
    max_rows: 2000
    maps: [auto, sqrt, l2, log1p+idf+l2, presence+l2]
  r8_full:
    <<: *r8
    max_columns: null
    drop_duplicates: false
    same_rows_as: r8_400

  # The same with all rows, scored once on the fixed splits that others publish.
  webkb_split:
    <<: *webkb
    max_columns: null
    max_rows: null
    drop_duplicates: false
    split: file
    headline_only: true
  r8_split:
    <<: *r8
    max_columns: null
    max_rows: null
    drop_duplicates: false
    split: file
    headline_only: true

  # Stocks.
  sp500:
    loader: sp500
    maps: [auto, correlation, l2]

  # Tumours. The task is ours: is TP53 mutated, given the other genes' mutations?
  tp53_brca: &tumours
    loader: tp53_brca
    maps: [auto, sqrt, l2, presence+idf+l2]
    baselines: [none, standardized, forest, logistic, total]
  tp53_lgg:
    <<: *tumours
    loader: tp53_lgg

  # Microbiomes and gene counts.
  cirrhosis: &microbiome
    citation: Qin et al. 2014, from MLRepo (Vangay et al. 2019)
    terms: MIT
    downloads:
      qin2014-taxatable.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/qin2014/taxatable.txt
        sha256: 38309fc403b59db6b156787aec638e11690a45c262b7c5141c96c921f689bc5d
      qin2014-task-healthy-cirrhosis.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/qin2014/task-healthy-cirrhosis.txt
        sha256: ee7c5a1aa67725513dd6c786b01f1623796e568e8164d51e7d59b9206769d4d3
    path: qin2014-taxatable.txt
    labels: qin2014-task-healthy-cirrhosis.txt
    label: Var
    min_rows: 1
    maps: [auto, sqrt, l2, log1p+l2, log_share, blend]
    baselines: [none, standardized, clr, forest, logistic]
  nugent:
    <<: *microbiome
    citation: Ravel et al. 2011, from MLRepo (Vangay et al. 2019)
    downloads:
      ravel-refseq-otutable.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/refseq/otutable.txt
        sha256: 3aed881d4fff988d406b0336960d6ef68bcab627e855fe4cf3e083477900f91e
      ravel-mapping-orig.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/mapping-orig.txt
        sha256: dc2960f1a51d40cadcba4729ea07801734629af9d6bdbff667111086da59c6d9
    path: ravel-refseq-otutable.txt
    labels: ravel-mapping-orig.txt
    label: Nugent_score_category
  plaque:
    <<: *microbiome
    citation: Human Microbiome Project 2012, from MLRepo (Vangay et al. 2019)
    downloads:
      hmp-gg-otutable.txt.zip:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/hmp/gg/otutable.txt.zip
        sha256: aa74d2b6d75f5546e987d43ad55680ffd16422d627ff81c75e195eef24435f64
      hmp-task-sub-supragingivalplaque-paired.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/hmp/task-sub-supragingivalplaque-paired.txt
        sha256: 6ad203e33a666ebe87f2d921f0ac2ad1bc79cfb95b2a08d2ec5cbed13d3cfe8a
    path: hmp-gg-otutable.txt.zip
    labels: hmp-task-sub-supragingivalplaque-paired.txt
    group: ControlVar
  rna_mix:
    citation: Tian et al. 2019
    terms: MIT
    downloads:
      RNAmix_celseq2.count.csv.gz:
        url: https://raw.githubusercontent.com/LuyiTian/sc_mixology/7d00ffb0bd043467f365a9358d7312f294f13c9f/data/csv/RNAmix_celseq2.count.csv.gz
        sha256: 3bc1323f10f74779e69f068cbfd052633049745f69107bba4133368a01ec24b9
      RNAmix_celseq2.metadata.csv.gz:
        url: https://raw.githubusercontent.com/LuyiTian/sc_mixology/7d00ffb0bd043467f365a9358d7312f294f13c9f/data/csv/RNAmix_celseq2.metadata.csv.gz
        sha256: b4dfd97335bb24691d22b16748410d42ea08c7dee634d2d9d2584ef2d9e60956
    path: RNAmix_celseq2.count.csv.gz
    labels: RNAmix_celseq2.metadata.csv.gz
    label: mix
    maps: [auto, sqrt, l2, log1p+l2, log_share]

  # Numbers to predict.
  nugent_score: &number
    citation: Ravel et al. 2011, from MLRepo (Vangay et al. 2019)
    terms: MIT
    downloads:
      ravel-gg-taxatable.txt: &ravel
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/gg/taxatable.txt
        sha256: 7a64f68852ecd53001b1c5a82f3206178d45cd048fabbf0afe200d1a52421191
      ravel-task-nugent-score.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/task-nugent-score.txt
        sha256: b6f39cc4c57d9109ce1342b7b56f34f0a79ba652b886838df6efea991d235f91
    path: ravel-gg-taxatable.txt
    labels: ravel-task-nugent-score.txt
    target: Var
    min_rows: 1
    maps: [auto, sqrt, log_share]
    baselines: [none, standardized, forest, ridge, mean]
  ph:
    <<: *number
    downloads:
      ravel-gg-taxatable.txt: *ravel
      ravel-task-ph.txt:
        url: https://raw.githubusercontent.com/knights-lab/MLRepo/4bbfee98c911d861c40664e93fa1dee28bb415da/datasets/ravel/task-ph.txt
        sha256: 361d9476fe4c14e88d4a043f7314dc451a945926bcfdffc81f91dd99cc4d3b81
    labels: ravel-task-ph.txt
  rainfall:
    loader: rainfall
    max_rows: 1000
    maps: [auto, l2]
    baselines: [none, forest, ridge, mean]
  # The same rain, from stations that stand in six clumps.
  rain_stations:
    loader: rain_stations
    max_rows: 600
    baselines: [forest, ridge, mean]
    headline_only: true

  # No labels: five lines of cancer cells, told apart by their genes' counts alone.
  cell_lines:
    citation: Tian et al. 2019
    terms: MIT
    downloads:
      sc_celseq2_5cl_p1.count.csv.gz:
        url: https://raw.githubusercontent.com/LuyiTian/sc_mixology/7d00ffb0bd043467f365a9358d7312f294f13c9f/data/csv/sc_celseq2_5cl_p1.count.csv.gz
        sha256: 577324d2fd427685144420536489202c68ae98cb22f5825c40c8cf41c5fe0a07
      sc_celseq2_5cl_p1.metadata.csv.gz:
        url: https://raw.githubusercontent.com/LuyiTian/sc_mixology/7d00ffb0bd043467f365a9358d7312f294f13c9f/data/csv/sc_celseq2_5cl_p1.metadata.csv.gz
        sha256: a6f5b206f891113162d2c9af27860c187a04ccd8848f9bc29be97dfa95eeadc4
    path: sc_celseq2_5cl_p1.count.csv.gz
    labels: sc_celseq2_5cl_p1.metadata.csv.gz  # facts to set beside the clusters, unseen by them
    label: null

  # Low dimension, where alone heat and vMF can differ much.
  airports:
    loader: airports
    max_rows: 2000
    maps: [auto, l2]
    sphere: true
  r8_3d: &reduced
    <<: *r8
    max_columns: null
    drop_duplicates: false
    same_rows_as: r8_400
    reduce_to: 3
    maps: [auto, l2]
    # Classes overlap here, and a larger C would only run into the cap on iterations.
    costs: [0.1, 1, 10, 100]
  r8_10d:
    <<: *reduced
    reduce_to: 10
