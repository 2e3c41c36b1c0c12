"""A rater's visit as a list of steps. The same plan always gives the same list, so a number names a step for good."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from tracker.study.model.design import TrialsBlock
from tracker.study.planning.plan import Plan


class Step(NamedTuple):
    kind: Literal["instructions", "practice-done", "break", "form", "check", "trial"]
    block: str
    plan_index: int = 0  # The planned trial that it is, or that comes next.
    number: int = 0  # What an attention check asks for.

    @property
    def is_stored(self) -> bool:
        return self.kind in ("form", "check", "trial")


def steps_of(plan: Plan, checks: Sequence[Sequence[int]]) -> list[Step]:
    """Calibrations are passed over."""
    steps = []
    index = 0
    asked_after = {check[0]: check[1] for check in checks}
    for block in plan.blocks:
        if block.kind == "instructions" or block.kind == "form":
            steps.append(Step(block.kind, block.name, index))
        elif block.kind == "break" and 0 < index < len(plan.trials):
            steps.append(Step("break", block.name, index))
        elif block.kind == "trials":
            steps += _trial_steps(plan, block, asked_after)
            index = steps[-1].plan_index + (steps[-1].kind == "trial")
    return steps


def _trial_steps(plan: Plan, block: TrialsBlock, asked_after: Mapping[int, int]) -> list[Step]:
    steps: list[Step] = []
    since_break = 0
    for index, trial in enumerate(plan.trials):
        if trial.block != block.name:
            continue
        if not steps:
            steps.append(Step("instructions", block.name, index))
        elif plan.trials[index - 1].practice and not trial.practice:
            steps.append(Step("practice-done", block.name, index))
        elif since_break == block.break_every:
            steps.append(Step("break", block.name, index))
            since_break = 0
        steps.append(Step("trial", block.name, index))
        since_break += not trial.practice
        if index in asked_after:
            steps.append(Step("check", f"attention-check-{index}", index + 1, asked_after[index]))
    return steps
