"""Give each open valuation to someone who has not marked its answer."""

from inkgrade.exam.repositories import staff, valuations
from inkgrade.exam.store import Exam


def assign_open_valuations(exam: Exam) -> None:
    """Prefer graders to chief examiners, one person for a booklet, and then the lightest workload.

    A valuation for which nobody is eligible stays unassigned. Call inside a write transaction.
    """
    database = exam.database
    if not (unassigned := valuations.list_unassigned_tasks(database)):
        return
    roles = {name: role for name, role in staff.get_roles(database).items() if role != "administrator"}
    workloads = valuations.count_workloads(database)
    chosen: set[tuple[int, int, str]] = set()  # booklet id, round and grader
    for task in unassigned:
        candidates = [
            (
                roles[name] != "grader",
                (task.booklet_id, task.round, name) not in chosen,
                workloads[name],
                name,
            )
            for name in roles.keys() - set(valuations.list_excluded_graders(database, task.answer_id))
        ]
        if candidates:
            name = min(candidates)[-1]
            valuations.set_grader(database, task.id, name)
            chosen.add((task.booklet_id, task.round, name))
            workloads[name] += 1
