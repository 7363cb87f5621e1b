stages:
  preprocess:
    desc: Match the labels to the scans, and decode, cut and deskew the cards to learn from.
    cmd: feldpost stage preprocess
    deps:
      - ${data.scans}
      - ${data.labels}
      - ${data.themes}
      - decisions.jsonl
      - ${code}/scans
      - ${code}/collection
      - ${code}/formats
      - ${code}/pipeline
    params: [data, cards, themes_per_card]
    outs:
      - work/cards.json
      - sample.txt: {cache: false, persist: true}

  orient:
    desc: Turn the cards upright, and set address sides and duplicates aside.
    cmd: feldpost stage orient
    deps:
      - work/cards.json
      - ${code}/scans
      - ${code}/orientation
      - ${code}/pretrained
      - ${code}/descriptors
      - ${code}/models
      - ${code}/pipeline
    params: [orientation, network, features]
    outs:
      - work/orienter
      - work/upright.json
      - reports/labels.txt

  features:
    foreach: ${features}
    do:
      desc: Fit one feature without labels, and describe each labelled card.
      cmd: feldpost stage features ${item}
      deps:
        - work/upright.json
        - ${code}/features/${item}.py
        - ${code}/features/base.py
        - ${code}/descriptors
        - ${code}/pretrained
      params:
        - ${item}
        - network
      outs:
        - work/features/${item}

  tune:
    desc: Search feature subsets, classifiers, codebook sizes and RBF centre counts.
    cmd: feldpost stage tune
    deps:
      - work/upright.json
      - work/features
      - ${code}/models
      - ${code}/experiments
      - ${code}/pipeline
    params: [features, classifiers, forest, linear, rbf, committee, ensemble.floor, evaluation, tune]
    outs:
      - work/search.json
      - reports/search

  train:
    desc: Score every combination, choose one, and fit it on all labels.
    cmd: feldpost stage train
    deps:
      - work/upright.json
      - work/orienter
      - work/features
      - work/search.json
      - ${code}/models
      - ${code}/experiments
      - ${code}/pipeline
    params: [features, cards, network, forest, linear, rbf, committee, ensemble, evaluation]
    outs:
      - work/model
      - work/results.json
      - reports/scores
    metrics:
      - metrics.json: {cache: false, persist: true}

  publish:
    desc: Log the runs to MLflow and register the model. Doing it twice logs nothing twice.
    cmd: feldpost stage publish
    deps:
      - work/model
      - work/results.json
      - work/search.json
      - reports/labels.txt
      - reports/search
      - reports/scores
    outs:
      - mlruns/published.json: {cache: false, persist: true}

plots:
  - reports/scores/combinations.csv:
      {template: bar_horizontal_sorted, x: class_average, y: features, title: Class average by combination}
  - reports/scores/answers.csv:
      {template: confusion_normalized, x: label, y: given, title: Themes given to the test cards}
  - reports/scores/themes.csv:
      {template: scatter, x: recall, y: precision, title: Precision and recall by theme}
  - reports/search/trials.csv:
      {template: linear, x: trial, y: class_average, title: The search}
  - reports/scores/themes.png
  - reports/scores/mistakes.png
