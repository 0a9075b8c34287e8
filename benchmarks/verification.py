"""Likelihood ratios and open-set naming on real handwriting.

STORE holds labelled sets of DATA. It is copied, never changed, and each trial starts from its ink.
`open` and `new` enrol half of its writers. `suspects` needs `iam` in it, and `unseen` that or
`icdar2013-benchmark`; their model and calibration come from its other pages, or from --lender.
"""

import argparse
import itertools
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import distributed
import numpy as np

import writerid
from writerid.store.calibrations import read_calibration, write_calibration
from writerid_core.models.calibration import cllr

CASES = 200


class Trials:
    def __init__(self, store, data, folder):
        self.base, self.data, self.folder = writerid.open(store), Path(data), Path(folder)
        pages = self.base.store.snapshot().pages
        self.ids = np.array(pages.column("id").tolist())
        order = self.ids.argsort()
        self.ids = self.ids[order]
        self.writers = np.array(pages.label("writer").tolist())[order]
        self.usable = pages.status[order] == 0
        has_parts = "part" in pages.label_columns
        self.part_1 = (
            pages.matching({"part": "1"})[order] if has_parts else np.zeros(len(order), bool)
        )
        self.contest = np.strings.startswith(self.ids, "icdar2013-benchmark/")
        self.is_first = np.isin(np.arange(len(order)), np.unique(self.writers, True)[1])
        self._names = itertools.count()

    def copy(self, pages):
        url = self.folder / str(next(self._names))
        self.base.copy(url)
        collection = writerid.open(url)
        collection.remove(self.ids[~pages].tolist())
        return collection

    def fitted_on(self, pages):
        """Nothing else takes part in the fit or the calibration, nor will when it is let in."""
        collection = self.copy(pages)
        collection.index(methods=("embedding",), refit=False, seed=1)
        return collection

    def borrowing(self, lender, pages):
        collection = self.copy(pages)
        seed = lender.store.snapshot().settings.seed
        collection.index(model_from=lender.url, methods=("embedding",), seed=seed)
        return collection

    def let_in_unlabelled(self, collection, pages):
        """These pages are then encoded and judged just as new images are."""
        snapshot = collection.store.snapshot()
        generation = snapshot.generations["embedding"]
        without_them = read_calibration(snapshot, generation)
        collection.remove(self.ids[pages].tolist(), undo=True)
        self.unlabel(collection, pages)
        collection.index()
        write_calibration(collection.store, generation, without_them)

    def unlabel(self, collection, pages):
        collection.label({id: {"writer": ""} for id in self.ids[pages].tolist()})

    def report_cllr(self, title, collection, queries, where, region=None):
        writer_of, ratios = dict(zip(self.ids, self.writers, strict=True)), ([], [])
        for id in self.ids[queries & self.usable].tolist():
            try:
                hits = collection.search(id, top=len(self.ids), where=where, region=region).hits
            except writerid.WriteridError:
                continue
            for hit in hits:
                ratios[writer_of[hit.page] != writer_of[id]].append(hit.log10_lr)
        # A pair with no verdict counts as a ratio of 1.
        same, different = (np.nan_to_num(np.array(each, float)) for each in ratios)
        print(
            f"{title}: Cllr {cllr(same, different):.3f} on {len(same)} + {len(different)} pairs; "
            f"misleading {np.mean(same < 0):.1%} + {np.mean(different > 0):.1%}",
            flush=True,
        )

    def report_naming(self, title, collection, queries):
        """For all of the queries, and then for those of each set."""
        tallies = defaultdict(Counter)
        for page in np.flatnonzero(queries):
            id, writer = str(self.ids[page]), self.writers[page]
            outcome = _outcome(collection, id, writer) if self.usable[page] else "unusable"
            tallies[id.partition("/")[0]][outcome] += 1
        _print_shares(title, sum(tallies.values(), Counter()))
        for name, tally in tallies.items():
            _print_shares(f"    {name}", tally)


def _outcome(collection, query, writer):
    answer = collection.search(query, by="writer", top=1).results[0].identification
    return answer.verdict if answer.writer in (None, writer) else "named wrongly"


def _print_shares(title, tally):
    shares = (f"{name} {count / tally.total():.1%}" for name, count in tally.most_common() if count)
    print(f"{title} ({tally.total()}): {', '.join(shares)}", flush=True)


def unseen(trials, lender, also_as_new):
    """Writers outside both the fit and the calibration."""
    greek, queries = {"language": "greek", "volume": "icdar2013-benchmark"}, trials.is_first
    sets = [
        ("iam part 1", trials.part_1, {"part": "1"}),
        ("English against Greek", trials.contest, greek),
    ]
    sets = [each for each in sets if each[1].any()]
    for name, pages, where in sets:
        borrower = trials.borrowing(lender, pages)
        trials.report_cllr(f"{name}, borrowed, labelled", borrower, pages & queries, where)
        if name == "iam part 1":
            for size in ((2500, 150), (700, 150)):
                title = f"{name}, borrowed, a region of {size[0]}×{size[1]}"
                trials.report_cllr(title, borrower, pages & queries, where, (0, 0, *size))
        trials.unlabel(borrower, pages)
        trials.report_cllr(f"{name}, borrowed, unlabelled", borrower, pages & queries, where)
    if not also_as_new:
        return
    trials.let_in_unlabelled(lender, trials.part_1 | trials.contest)
    for name, pages, where in sets:
        trials.report_cllr(f"{name}, two new images", lender, pages & queries, where)


def suspects(trials, lender):
    """A store of three pages by three writers. The query is by a fourth, then by one of them."""
    random = np.random.default_rng(0)
    borrower, absent, present = trials.borrowing(lender, trials.part_1), Counter(), Counter()
    held = trials.ids[trials.part_1].tolist()
    writers = np.unique(trials.writers[trials.part_1])
    for _ in range(CASES):
        four = random.choice(writers, 4, replace=False)
        known, asked = zip(*(trials.ids[trials.writers == w].tolist() for w in four), strict=True)
        borrower.remove(held)
        borrower.remove(held := list(known[:3]), undo=True)
        borrower.index()
        absent[_outcome(borrower, trials.data / asked[3], four[3])] += 1
        present[_outcome(borrower, trials.data / asked[0], four[0])] += 1
    _print_shares("three suspects, writer absent", absent)
    _print_shares("three suspects, writer present", present)


def open_set(trials, enrolled):
    """Every page is in the fit, and half of the writers are labelled."""
    collection = trials.copy(np.ones_like(enrolled))
    trials.unlabel(collection, ~enrolled)
    trials.report_naming("in the store, not enrolled", collection, ~enrolled)
    trials.report_naming("in the store, enrolled", collection, enrolled)


def new_images(trials, enrolled):
    """The store has the enrolled writers alone, and every other one of them lacks a page."""
    asked = enrolled & trials.is_first & np.isin(trials.writers, np.unique(trials.writers)[::2])
    collection = trials.fitted_on(enrolled & ~asked)
    trials.let_in_unlabelled(collection, ~enrolled | asked)
    trials.report_naming("new images, not enrolled", collection, ~enrolled)
    trials.report_naming("new images, enrolled", collection, asked)
    mated = enrolled & ~np.isin(trials.writers, trials.writers[asked])
    trials.report_naming("pages of that store, enrolled", collection, mated)


def main(store, data, chosen, lender):
    client = distributed.Client(
        processes=False, protocol="tcp://", host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with client, tempfile.TemporaryDirectory() as folder:
        trials = Trials(store, data, folder)
        names = np.random.default_rng(0).permutation(np.unique(trials.writers))
        enrolled = np.isin(trials.writers, names[::2])
        if "open" in chosen:
            open_set(trials, enrolled)
        if "new" in chosen:
            new_images(trials, enrolled)
        if {"unseen", "suspects"} & set(chosen):
            held_out = trials.part_1 | trials.contest
            source = writerid.open(lender) if lender else trials.fitted_on(~held_out)
            if "suspects" in chosen:
                suspects(trials, source)
            if "unseen" in chosen:
                unseen(trials, source, also_as_new=not lender)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store")
    parser.add_argument("data")
    parser.add_argument("chosen", nargs="+", choices=["open", "new", "suspects", "unseen"])
    parser.add_argument("--lender")
    main(**vars(parser.parse_args()))
