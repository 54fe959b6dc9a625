"""Check a config, and plan every study in it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from redescent.config.config import load, look_up
from redescent.config.studies import Autoencoder, Page, SparseSvm, Thesis
from redescent.errors import InputError
from redescent.plan import own_code
from redescent.plan.grids import plan_grid
from redescent.plan.latex import plan_latex
from redescent.plan.look import check_styles
from redescent.plan.pages import plan_page
from redescent.plan.papers import plan_example, plan_thesis
from redescent.plan.report import plan_report
from redescent.plan.steps import Plan
from redescent.runtime import digests
from redescent.runtime.ledger import Ledger


def make_plan(own: Mapping[str, Any], foresees: bool = False, every_study: bool = False) -> Plan:
    """`own` is the user's config, which is laid over the shipped one.

    A shipped study that it neither runs nor reads is planned only with `every_study`.
    """
    digests.forget()
    own_code.forget()
    plan = Plan(load(own), foresees=foresees)
    check_styles(plan.config.figures)
    try:
        with suppress(FileNotFoundError):
            next(plan.results.iterdir(), None)
    except OSError as error:
        raise InputError(f"results: cannot open {plan.results}: {error.strerror}") from None
    ledger = Ledger(plan.results)
    for name in [*plan.config.run, *(own.get("studies") or ())]:
        to_make = [p for p in plan_study(plan, name) if not ledger.is_current(plan.steps[p])]
        plan.needed(to_make)  # which checks their runs too
    read = {step.study for step in plan.steps.values()}
    for name in [name for name in plan.config.studies if every_study or name in read]:
        # A shipped study that nobody asked for may not suit the user's data and models.
        with suppress(InputError):
            plan_study(plan, name)
    plan_report(plan)
    return plan


def plan_study(plan: Plan, name: str) -> list[str]:
    if name not in plan.targets:
        match study := look_up(plan.config.studies, name, "run"):
            case Thesis():
                targets = plan_thesis(plan, name, study)
            case Page():
                targets = plan_page(plan, name, study, plan_study)
            case Autoencoder() | SparseSvm():
                targets = plan_example(plan, name, study)
            case _:
                targets = plan_grid(plan, name)
        plan.targets[name] = targets + plan_latex(plan, name, targets)
    return plan.targets[name]
