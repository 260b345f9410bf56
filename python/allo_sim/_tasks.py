"""Runs independent tasks on an executor, whose workers may die."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def gather(
    executor: Executor | None,
    work: Callable[[Task], Result],
    tasks: Sequence[Task],
    lost: Callable[[Task, str], Result],
) -> list[Result]:
    """The result of each task, in order.

    A worker that dies may take innocent tasks with it, so a task that fails is tried once more, by
    itself. If it fails again, `lost` gives its result from the reason.
    """
    if executor is None:
        return [work(task) for task in tasks]

    def submit(task: Task, attempt: int) -> Future[Result]:
        try:
            return executor.submit(_attempt, work, task, attempt)
        except Exception as error:
            refused: Future[Result] = Future()
            refused.set_exception(error)
            return refused

    futures: list[Future[Result]] = []
    results: dict[int, Result] = {}
    try:
        futures.extend(submit(task, 0) for task in tasks)
        failed = []
        for index, future in enumerate(futures):
            try:
                results[index] = future.result()
            except Exception:
                failed.append(index)
        for index in failed:
            futures[index] = submit(tasks[index], 1)
            try:
                results[index] = futures[index].result()
            except Exception as error:
                reason = f"the executor lost this task twice: {type(error).__name__}: {error}"
                results[index] = lost(tasks[index], reason)
    finally:
        for future in futures:
            if not future.done():
                future.cancel()
    return [results[index] for index in range(len(tasks))]


def _attempt(work: Callable[[Task], Result], task: Task, attempt: int) -> Result:
    """Dask knows a task by its arguments, and without `attempt` would recall the failure."""
    return work(task)
