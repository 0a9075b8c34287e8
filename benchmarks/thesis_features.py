"""Each feature, group and metric on IAM beside Tables 4-4, 4-5 and 4-7, with a borrowed model.

python benchmarks/thesis_features.py STORES DATA/iam DATA/icdar2013-experimental
"""

import argparse
from pathlib import Path

import writerid

THESIS = {
    "f1": (36, 74, 7.23),
    "f2": (34, 76, 6.89),
    "f3": (42, 81, 6.56),
    "f4": (67, 88, 5.67),
    "f5": (79, 93, 4.64),
    "f6": (43, 77, 6.96),
    "f7": (77, 93, 3.86),
    "f8": (46, 83, 7.10),
    "f9": (42, 79, 7.95),
    "f10": (55, 86, 5.82),
    "f11": (58, 87, 5.42),
    "f12": (37, 75, 6.97),
    "f13": (40, 78, 6.56),
    "f14": (31, 72, 7.51),
    "f15": (84, 96, 4.49),
    "global": (81, 93, 4.08),
    "local": (81, 95, 3.76),
    "polygon": (83, 97, 2.77),
    "global,local": (83, 96, 3.81),
    "global,polygon": (85, 96, 3.32),
    "local,polygon": (87, 97, 3.03),
    "f1-f14": (89, 97, 2.46),
    "f1-f15": (91, 97, 2.23),
}


def rates(result):
    return f"{100 * result.top1:.1f} | {100 * result.top10:.1f} | {100 * result.eer:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stores", type=Path, help="a folder for two stores")
    parser.add_argument("iam", type=Path)
    parser.add_argument("other", type=Path, help="the pages that the model is fitted on")
    options = parser.parse_args()
    model = options.stores / "model"
    writerid.open(model, workers=1).index(options.other / "labels.csv", preset="thesis")
    iam = writerid.open(options.stores / "iam", workers=1)
    iam.index(options.iam / "labels.csv", preset="thesis", model_from=model)

    print("| Features | Top-1 | Top-10 | EER | Thesis: Top-1 | Top-10 | EER |")
    for features, (top1, top10, eer) in THESIS.items():
        ours = rates(iam.evaluate(protocol="split", features=features))
        print(f"| `{features}` | {ours} | {top1} | {top10} | {eer:.2f} |", flush=True)
    print(f"| `f1-f15`, leave-one-out | {rates(iam.evaluate())} | 89 | | |")
    lean = "f5,f7,polygon,f15"
    print(f"| `{lean}` | {rates(iam.evaluate(protocol='split', features=lean))} | | | |")
    for metric in ("bhattacharyya", "hamming", "intersection", "minkowski2", "minkowski5"):
        ours = rates(iam.evaluate(protocol="split", metric=metric))
        print(f"| `f1-f15`, `{metric}` | {ours} | | | |", flush=True)


if __name__ == "__main__":
    main()
