"""The role of each account in an exam."""

from inkgrade.exam.repositories import staff, tasks
from inkgrade.exam.repositories.staff import Role
from inkgrade.exam.store import Exam
from inkgrade.exam.team.assignment import assign_open_valuations
from inkgrade.exam.team.pseudonyms import ensure_seed

__all__ = ["ROLES", "Role", "get_roles", "set_role"]

ROLES: tuple[Role, ...] = ("grader", "chief", "administrator")  # each may do what those before it may


def get_roles(exam: Exam) -> dict[str, Role]:
    return staff.get_roles(exam.database)


def set_role(exam: Exam, name: str, role: Role | None, actor_name: str = "") -> None:
    """Give the account `name` a role. None removes it, and withdraws the tasks that it has not marked.

    A published exam accepts this change, so that access can always be revoked.
    """
    with exam.write_transaction(), exam.suspend_publication():
        previous_role = get_roles(exam).get(name)
        if role == previous_role:
            return
        ensure_seed(exam)
        before = {"name": name, "role": previous_role} if previous_role else None
        exam.record_change(actor_name, "role", before, {"name": name, "role": role} if role else None)
        staff.set_role(exam.database, name, role)
        if role is None:
            tasks.release_tasks(exam.database, name)
        assign_open_valuations(exam)
