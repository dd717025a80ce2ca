"""Rebuild the bundled English tables from public data. See docs/rebuilding.md."""

import argparse
from pathlib import Path

from .. import storage
from .inputs import PARTS, Inputs, missing_modules


def _build(part: str, inputs: Inputs) -> storage.Stored:
    # Not at the top, so that `main` can say which modules to install.
    from ..plausibility.model import load_bundled
    from .arguments.build import build_roles
    from .checker.build import build_checker
    from .lemmatizer import build_lemmatizer
    from .senter import build_senter
    from .tagger.build import build_tagger

    if part == "senter":
        return build_senter(inputs).stored
    if part == "lemmatizer":
        return build_lemmatizer(inputs).stored
    if part == "roles":  # They ship as a part of the checker.
        return load_bundled().with_parts(roles=build_roles(inputs).stored).stored
    return (build_tagger if part == "tagger" else build_checker)(inputs).stored


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m spacy_hmm.rebuild",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    parser.add_argument("data", type=Path, help="the data folder")
    parser.add_argument("--masc", type=Path, default="masc_tagged", help="NLTK's MASC, unzipped")
    parser.add_argument("--wordnet", type=Path, default="/usr/share/wordnet", help="WordNet 3.0")
    parser.add_argument("--work", type=Path, default="build/rebuild", help="for stages' results")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="what to build")
    arguments = parser.parse_args()
    inputs = Inputs(arguments.data, arguments.masc, arguments.wordnet, arguments.work)
    parts = sorted(set(arguments.only), key=PARTS.index)
    if remedies := [*inputs.missing(parts), *missing_modules()]:
        parser.error("\n".join(remedies))
    for part in parts:
        print(f"Building the {part}", flush=True)
        stored = _build(part, inputs)
        storage.save(stored, storage.BUNDLED / stored.kind)


if __name__ == "__main__":
    main()
