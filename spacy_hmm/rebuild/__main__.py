"""Rebuild the bundled English tables from public data. See docs/rebuilding.md."""

import argparse
from pathlib import Path

from .. import storage
from ..hmm.tagging import TagModel
from ..plausibility.roles import RoleFinder
from .checker import build_checker
from .roles import build_roles
from .tagger import build_tagger

_TABLES = ("tagger", "roles", "checker")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m spacy_hmm.rebuild", description=__doc__)
    parser.add_argument("data", type=Path, help="holds treebanks/, corpus/ and plausibility/")
    parser.add_argument("--masc", type=Path, required=True, help="nltk_data's masc_tagged folder")
    parser.add_argument("--wordnet", type=Path, required=True, help="WordNet 3.0's folder")
    parser.add_argument("--only", nargs="+", choices=_TABLES, default=_TABLES)
    arguments = parser.parse_args()
    treebanks, corpus = arguments.data / "treebanks", arguments.data / "corpus"
    train, dev = (treebanks / "en_ewt" / f"{split}.conllu.xz" for split in ("train", "dev"))
    for path in (train, dev, corpus, arguments.masc, arguments.wordnet):
        if not path.exists():
            parser.error(f"{path} does not exist")
    folder = storage.BUNDLED

    if "tagger" in arguments.only:
        held_out = [dev, *sorted(treebanks.glob("en_*/test.conllu.xz"))]
        tagger = build_tagger(train=train, held_out=held_out, corpus=corpus, masc=arguments.masc)
        storage.save(tagger.stored, folder / "tagger")
    if "roles" in arguments.only:
        storage.save(build_roles(train, corpus).stored, folder / "roles")
    if "checker" in arguments.only:
        judge = build_checker(
            TagModel(storage.load_bundled("tagger")),
            RoleFinder(storage.load_bundled("roles")),
            corpus=corpus,
            treebank_train=train,
            treebank_dev=dev,
            comve_train=arguments.data / "plausibility" / "comve.train.pairs.jsonl",
            wordnet=arguments.wordnet,
        )
        storage.save(judge.stored, folder / "checker")


if __name__ == "__main__":
    main()
