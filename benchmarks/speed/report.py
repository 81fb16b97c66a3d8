"""Each figure beside its target."""

import itertools
import os
import platform
import re
from pathlib import Path

import psutil

from benchmarks.speed.plan import BIG, MIDDLE, SMALL, Figures

# "As fast as alone" compares two servers at two times, so it needs room for noise.
AS_FAST = 1.2


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return (
        f"{named[1] if named else platform.machine()}, {os.cpu_count()} cores,"
        f" {psutil.virtual_memory().total / 2**30:.0f} GB, {platform.system()}, Python {platform.python_version()}."
        f" Load average at the start: {os.getloadavg()[0]:.1f}."
    )


def show(stores: dict[int, Figures], alone: Figures, crowded: int) -> None:
    print("\nVectors are synthesised from the real model's, and loaded directly. Each size has a database of its own.")
    for size, figures in stores.items():
        print(f"\n{size:,} memories in one scope, {'beside two smaller scopes' if size == crowded else 'alone'}")
        figures = figures | {"size": size}
        for section in (_recall, _exactness, _writing, _background, _resources, _pages):
            section(figures)
        _small(figures, alone)
    medians = [(size, figures["recall p50"]) for size, figures in stores.items() if "recall p50" in figures]
    if len(medians) > 1:
        print()
    for (smaller, before), (larger, after) in itertools.pairwise(medians):
        _ratio(f"Growth from {smaller:,} to {larger:,}", after, before, "the p50 before", 2)


def _recall(figures: Figures) -> None:
    for name, most in (
        ("recall", 2.5 if figures["size"] < 1_000_000 else 5),
        ("context", 3.5),
        ("context with facts", 3.5),
    ):
        if f"{name} p50" in figures:
            _floor(figures, name)
            for label, times in (("p50", most), ("p95", 2 * most)):
                _ratio(
                    f"{name.capitalize()} {label}", figures[f"{name} {label}"], figures[f"{name} floor"], "floor", times
                )
            _row("Empty answers", f"{figures[f'{name} empty']:.1f}% of {figures[f'{name} samples']:.0f}")
    if "by id" in figures:
        _ratio("One memory by its id, p50", figures["by id"], figures["by id floor"], "GET /me", 1.5)
    for name, value in _under("stage ", figures).items():
        if name.endswith(" p50"):
            stage = name.removesuffix(" p50")
            _row(f"  stage {stage}", f"p50 {value:.1f} ms, p95 {figures[f'stage {stage} p95']:.1f} ms")
    for count, rate in _under("clients ", figures).items():
        _row(f"Recalls a second, {count} at once", f"{rate:.1f}")


def _exactness(figures: Figures) -> None:
    cases = {BIG: ("this scope", 95), MIDDLE: ("the middle scope", 95), SMALL: ("the small scope", 100)}
    for name, found in _under("exact ", figures).items():
        label, least = cases.get(name, ("the rare tag", 100))
        _row(f"Exact top ten found, {label}", f"{found:.1f}%", f"at least {least}%", found >= least)


def _small(figures: Figures, alone: Figures) -> None:
    if "small p50" in figures:
        _row("The small scope alone", f"p50 {alone['small p50']:.1f} ms, floor {alone['small floor']:.1f} ms")
        _floor(figures, "small")
        _ratio("The small scope here, p50", figures["small p50"], alone["small p50"], "alone", AS_FAST)
        _ratio("The rare tag here, p50", figures["tag p50"], alone["small p50"], "small scope alone", AS_FAST)
        _row("The middle scope here", f"p50 {figures['middle p50']:.1f} ms, p95 {figures['middle p95']:.1f} ms")


def _writing(figures: Figures) -> None:
    if "write p50" in figures:
        _floor(figures, "write")
        _ratio("One write, p50", figures["write p50"], figures["write floor"], "floor", 2)
    for name, model_name, label in (
        ("bulk empty", "bulk model", "into an empty scope"),
        ("bulk big", "bulk model", "into this scope"),
        ("bulk long empty", "bulk long model", "of long answers"),
    ):
        if model := figures.get(model_name):
            shown = f"{figures[name]:.3g} a second, {figures[name] / model:.0%} of the model's {model:.3g}"
            _row(f"Bulk load {label}", shown, "at least 75%", figures[name] >= 0.75 * model)


def _background(figures: Figures) -> None:
    if quiet := figures.get("quiet p95"):
        for name in ("import", "sleep"):
            label = f"Recall p95 during {name} ({figures[f'{name} samples']:.0f} recalls)"
            _ratio(label, figures[f"{name} p95"], quiet, "quiet", 3)
    if seconds := figures.get("decay"):
        shown = f"{seconds:.1f} s, {figures['decay archived']:,.0f} archived"
        _row(f"Decay refresh over {figures['decay due']:,.0f}", shown, "under 10 s", seconds < 10)
        shown = f"slowest {figures['decay slowest write']:.0f} ms, p50 {figures['decay write p50']:.0f} ms"
        _row(f"Writes during it ({figures['decay write samples']:.0f})", shown, "not blocked")


def _resources(figures: Figures) -> None:
    for name, label in (("megabytes", "at rest"), ("megabytes after import", "at rest again")):
        if name in figures:
            _row(
                f"Web, worker and Postgres {label}", f"{figures[name]:.0f} MB PSS", "under 0.9 GB", figures[name] < 900
            )
    if "start" in figures:
        _row("Warm start to /readyz", f"{figures['start']:.1f} s", "under 10 s", figures["start"] < 10)


def _pages(figures: Figures) -> None:
    for name, first in _under("page first ", figures).items():
        _row(f"Page p50: {name}", f"{first:.0f} ms after a write, {figures[f'page again {name}']:.0f} ms repeated")


def _floor(figures: Figures, name: str) -> None:
    parts = " + ".join(f"{part} {value:.1f}" for part, value in _under(f"{name} floor ", figures).items())
    _row("Floor", f"{figures[f'{name} floor']:.1f} ms = {parts}")


def _under(prefix: str, figures: Figures) -> Figures:
    return {name.removeprefix(prefix): value for name, value in figures.items() if name.startswith(prefix)}


def _ratio(label: str, milliseconds: float, base: float, base_name: str, most: float) -> None:
    shown = f"{milliseconds:.1f} ms, {milliseconds / base:.2f} x {base_name} ({base:.1f})"
    _row(label, shown, f"at most {most:g} x", milliseconds <= most * base)


def _row(label: str, figure: str, target: str = "", met: bool | None = None) -> None:
    verdict = {True: "met", False: "MISSED", None: ""}[met]
    print(f"  {label:<44}{figure:<48}{target:<15}{verdict}".rstrip())
