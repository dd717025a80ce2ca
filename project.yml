title: "Train a sentence splitter, a tagger, a lemmatizer and a plausibility checker"
description: >-
  Trains spacy-hmm's components on a treebank, evaluates them and packages the pipeline.
  Fetch the English treebank with `python -m spacy project assets`, or name your own:
  `python -m spacy project run all . --vars.treebank DIR --vars.lang pt`.

vars:
  # A folder with train, dev and test files, or one file to split.
  treebank: "assets/en_ewt"
  lang: "en"
  # Plain text for the checker: a file or a folder. By default, the treebank's own text.
  corpus: ""
  # Sentences labelled plausible or not, which refit the checker's calibration.
  labelled: ""
  # The senter, tagger and lemmatizer to fine-tune: "bundled" or a saved pipeline.
  base: ""
  # The treebank's encoding, if it is not UTF-8 or UTF-16.
  encoding: ""
  config: "configs/pipeline.cfg"
  name: "hmm"
  version: "0.1.0"

directories: ["assets", "corpus", "training", "metrics", "packages"]

assets:
  - dest: "assets/en_ewt/en_ewt-ud-train.conllu"
    description: "UD English EWT r2.16, training split (CC BY-SA 4.0)"
    url: "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.16/en_ewt-ud-train.conllu"
    checksum: "fa9865539033efcf99ea90f8b93d6646"
  - dest: "assets/en_ewt/en_ewt-ud-dev.conllu"
    description: "UD English EWT r2.16, development split (CC BY-SA 4.0)"
    url: "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.16/en_ewt-ud-dev.conllu"
    checksum: "cb1da95ff28a449cb9bc286c922e15e1"
  - dest: "assets/en_ewt/en_ewt-ud-test.conllu"
    description: "UD English EWT r2.16, test split (CC BY-SA 4.0)"
    url: "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.16/en_ewt-ud-test.conllu"
    checksum: "01630da0129f8600ef761dbcfd18b9e2"

workflows:
  all: ["convert", "train", "evaluate", "package"]

# spaCy skips a step whose `deps` are unchanged, but the optional paths above cannot be listed
# there. So the steps that read them always run.
# On Windows, quotes stay in the arguments. Only `prepare` removes them, so no other step has any.
commands:
  - name: "convert"
    help: "Verify the assets, convert the treebank, and fill in the config for its language and tags"
    script:
      - >-
        python -m spacy_hmm prepare "${vars.treebank}" --output corpus --project project.yml
        --config "${vars.config}" --lang "${vars.lang}" --corpus "${vars.corpus}"
        --labelled "${vars.labelled}" --base "${vars.base}" --encoding "${vars.encoding}"
    outputs: ["corpus/config.cfg", "corpus/train.spacy", "corpus/dev.spacy", "corpus/test.spacy"]
    no_skip: true

  - name: "train"
    help: "Train the components into training/model-best"
    script:
      - "python -m spacy train corpus/config.cfg --output training"
    deps: ["corpus/config.cfg", "corpus/train.spacy", "corpus/dev.spacy"]
    outputs: ["training/model-best"]
    no_skip: true

  - name: "evaluate"
    help: "Score the test split: from raw text, and then with its own tokens"
    script:
      - "python -m spacy evaluate training/model-best corpus/test.spacy --output metrics/test.json"
      - "python -m spacy_hmm evaluate corpus/test.spacy --model training/model-best"
    deps: ["training/model-best", "corpus/test.spacy"]
    outputs: ["metrics/test.json"]

  - name: "package"
    help: "Build a package that pip installs and spacy.load loads"
    script:
      - >-
        python -m spacy_hmm package training/model-best --output packages
        --name ${vars.name} --version ${vars.version}
    deps: ["training/model-best"]
