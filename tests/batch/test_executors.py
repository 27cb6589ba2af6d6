"""Local process pools."""

import os
from contextlib import closing

import pytest

from imgquant.batch.executors import ProcessExecutor
from imgquant.batch.planning import Task
from tests.helpers import read_directory, run_cli


def exit_on_input_b(task):
    if task.input == "b":
        os._exit(1)
    return task.input


@pytest.mark.parametrize(
    "command", ["compress -k 9", "compress -k 9 --shared-palette", "segment --shared-palette", "palette"]
)
def test_outputs_do_not_depend_on_the_job_count(tree, command):
    for job_count in (1, 2):
        run_cli(*command.split(), tree, "-o", f"out{job_count}", "--jobs", job_count)
    assert len(read_directory("out1")) == 3
    assert read_directory("out1") == read_directory("out2")


def test_task_that_kills_its_worker_is_the_only_one_lost():
    tasks = [Task(name, {}) for name in "abcd"]
    with closing(ProcessExecutor(worker_count=2, thread_count=1)) as executor:
        results = list(executor.map(exit_on_input_b, tasks, on_crash=lambda task: "crashed"))
    assert results == ["a", "crashed", "c", "d"]
