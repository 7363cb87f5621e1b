# Every setting of this project. After a change, run `feldpost train` (or `dvc repro`).

data:
  scans: data/scans
  labels: data/labels.csv
  themes: data/themes.csv
  labels_from_folders: false  # take each scan's top folder as its theme
  columns: {}                 # the sheet's own headings where they are unusual, such as {title: Aufdruck}
  sample: 400                 # scans that are learned from without their labels

cards:
  long_side: 800
  crop: true

# one, or several: then each theme is a yes or no of its own. auto follows the labels.
themes_per_card: auto

# auto, network, svm or none. auto is the network if siglip is a feature, else the svm if labels give turns.
orientation: auto

network:
  model: null      # a SigLIP checkpoint on Hugging Face; null is the one in FELDPOST_WEIGHTS, or else SigLIP 2 base
  folder: null     # or a folder with a checkpoint's files, which then decides
  precision: int8  # or float32
  careful: false   # doubtful cards also go through the large network

features: [sift, lbp, gist, color, faces, gabor, siglip]

# Each feature's own settings.
sift: {codebook_size: 1000, step: 5, bin_sizes: [4, 6, 8, 10]}
lbp: {keep_tiles: true}
gist: {orientations: [12, 12, 4], side: 128}
color: {}
faces: {strongest: 30}
gabor: {log: true}
siglip: {}

# Each feature's classifier: forest, linear, blend (of those two), rbf or committee; siglip may also use words.
classifiers:
  sift: forest
  lbp: forest
  gist: forest
  color: forest
  faces: forest
  gabor: committee
  siglip: words

# Each classifier's own settings.
forest: {trees: 200, balanced: true}
linear: {}
rbf: {centers: null}
committee: {centers: null}

ensemble:
  floor: 0.01             # added to each member's probabilities, so that none can veto a theme
  target_precision: 0.95  # the share of `ok` cards that should be right

# Per theme, this share of the labelled cards, but no more than `most`, train. The others are scored.
evaluation: {repeats: 5, share: 0.5, most: 30, seed: 0}

# The search starts from the settings above. With `trials: 0` they are used as they are.
tune:
  trials: 20
  classifiers: [blend]  # tried beside each feature's own
  codebook_sizes: [250, 500, 1000]
  rbf_centers: [10, 20, 40, 80, 200]
  seed: 0

# [front, back]: how the two sides of a card are named. `*` and `?` stand for text that both share.
pairs:
  - ["*front*", "*back*"]
  - ["*recto*", "*verso*"]
  - ["*r*", "*v*"]
  - ["*a", "*b"]
  - ["*f", "*b"]
  - ["*_1", "*_2"]
  - ["*", "*_back"]
  - ["*", "*_verso"]
  - ["*", "*_v"]

export:
  rights: null    # the rights statement of each card that has none in the sheet
  title: null     # of the site
  language: null  # of the site: en, de or fr; null follows each visitor's browser
  public: []      # further columns of the sheet that the site may show

scheduler: null  # the address of a Dask scheduler

# What the stages watch for changes to feldpost itself.
code: src/feldpost
