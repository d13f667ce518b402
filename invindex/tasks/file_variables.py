"""The variables that a script would have, if Hadoop had started a task for its one file."""

from __future__ import annotations

import os

from invindex.hadoop.paths import INPUT_VARIABLES, as_input_list
from invindex.inputs.locations import is_local
from invindex.tasks.run import Run

TASK_IDS = ("mapreduce_task_id", "mapred_tip_id", "mapreduce_task_attempt_id", "mapred_task_id")


def file_variables(name: str, size: int | None, task: int, member: int, run: Run) -> dict[str, str]:
    """Each has its new name and its old one. `member` counts the files of an archive from 0."""
    if not run.root:  # Hadoop, or the user, has set them.
        return {}
    folder = f"file:{run.root}" if is_local(run.root) else run.root
    described = {"file": f"{folder.rstrip('/')}/{name}", "start": "0"}
    if size is not None:
        described["length"] = str(size)
    found = {}
    for key, value in described.items():
        found[f"mapreduce_map_input_{key}"] = value
        found[f"map_input_{key}"] = value
    for variable in INPUT_VARIABLES:
        found[variable] = as_input_list(folder)
    if "?" in described["file"]:  # Under another locale, mapper.py would blame Java for it.
        found["LC_ALL"] = "C.UTF-8"
    if run.id:
        found.update(task_variables(task + member * run.files, run.files))
    return found


def task_variables(number: int, tasks: int) -> dict[str, str]:
    found = dict.fromkeys(["mapreduce_task_partition", "mapred_task_partition"], str(number))
    found.update(dict.fromkeys(["mapreduce_job_maps", "mapred_map_tasks"], str(tasks)))
    for variable in TASK_IDS:
        head, _, tail = os.environ.get(variable, "").partition("_m_")
        found[variable] = f"{head}_m_{number:06}{tail[6:]}"
    return found
