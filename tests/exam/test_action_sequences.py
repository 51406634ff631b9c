"""Random sequences of two graders' actions keep every mark on its ink.

Every written line, mark and comment is unique, so a displayed value identifies the action that gave it.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from inkgrade.exam import arrange, decisions, keys, pages, review
from inkgrade.exam.booklets import booklets
from inkgrade.exam.intake import add_files
from inkgrade.exam.pipeline import process
from inkgrade.exam.store import ConflictError
from inkgrade.exam.undo import find_last_action, undo_last_action

KEY_CSV = "question,type,marks,answer\n1,manual,99,\n2,manual,99,\n3,number,99,1\n"
# An answer is the number of its scan. Two of the answers have attempts on two pages.
SCANS = {
    "asha_1.png": ["1. 1", "2. 1"],
    "asha_2.png": ["2. 2", "3. 2"],
    "ravi_1.png": ["1. 3"],
    "ravi_2.png": ["1. 4", "3. 4"],
    "zoya_1.png": ["2. 5"],
}
GRADERS = st.sampled_from(["Uma", "Vijay"])
INDEXES = st.integers(0, 59)


@dataclass(frozen=True)
class GivenValue:
    question_id: str
    ink: frozenset[str]
    value: float | str  # a mark or a comment
    action_id: int


def select_item(items, index):
    return items[index % len(items)]


def get_ink(answer):
    return frozenset(text.strip() for text in answer.attempts if text)


class MarkingStateMachine(RuleBasedStateMachine):
    def __init__(self, workspace, directory_name):
        super().__init__()
        self.workspace, self.numbers = workspace, count(1)
        workspace.exam_directory = workspace.root_directory / directory_name
        for name, lines in SCANS.items():
            workspace.write_scan(name, *lines)
        workspace.grade_exam()
        self.exam = workspace.open_exam()
        self.exam.database.execute("PRAGMA synchronous = OFF")
        self.given_values = []
        self.last_action = None  # its id, its grader and the state before it

    def teardown(self):
        self.exam.close()

    def list_answers(self):
        return [
            item for booklet in booklets(self.exam) for item in review.booklet_answers(self.exam, booklet.id)
        ]

    def list_pages(self):
        booklet_ids = [None, *(booklet.id for booklet in booklets(self.exam))]
        all_pages = [
            page for booklet_id in booklet_ids for page in pages.pages(self.exam, booklet_id, aside=True)
        ]
        return [page for page in all_pages if page.aside != "rescanned"]

    def describe_state(self):
        answers = [
            (item.id, item.student, item.attempts, item.marks, item.marker, item.comment, item.due)
            for item in self.list_answers()
        ]
        return answers, [(page.id, page.booklet, page.aside) for page in self.list_pages()], self.exam.key

    def perform_action(self, grader_name, function, *arguments):
        """Call `function` as `grader_name`, and return the id of the action."""
        state = self.describe_state()
        function(self.exam, *arguments, marker=grader_name)
        action_id = find_last_action(self.exam, grader_name).id
        self.last_action = action_id, grader_name, state
        return action_id

    def give_value(self, grader_name, index, function, value):
        if answers := self.list_answers():
            answer = select_item(answers, index)
            action_id = self.perform_action(grader_name, function, answer.id, value, answer.version)
            self.given_values.append(GivenValue(answer.question.id, get_ink(answer), value, action_id))

    @rule(grader_name=GRADERS, indexes=st.lists(INDEXES, min_size=1, max_size=3))
    def mark_answers(self, grader_name, indexes):
        for index in indexes:
            self.give_value(grader_name, index, decisions.decide, next(self.numbers) / 2)

    @rule(grader_name=GRADERS, index=INDEXES)
    def comment_answer(self, grader_name, index):
        self.give_value(grader_name, index, decisions.comment, f"comment {next(self.numbers)}")

    @rule(grader_name=GRADERS, index=INDEXES, student=st.sampled_from(["asha", "ravi", "zoya"]))
    def move_page(self, grader_name, index, student):
        self.perform_action(
            grader_name, arrange.give_pages, [select_item(self.list_pages(), index).id], student
        )

    @rule(grader_name=GRADERS, source_index=INDEXES, target_index=INDEXES)
    def merge_booklets(self, grader_name, source_index, target_index):
        booklet_ids = [booklet.id for booklet in booklets(self.exam)]
        if len(booklet_ids) > 1:
            source_id = booklet_ids.pop(source_index % len(booklet_ids))
            self.perform_action(
                grader_name, arrange.merge_booklets, source_id, select_item(booklet_ids, target_index)
            )

    @rule(grader_name=GRADERS, index=INDEXES)
    def split_booklet(self, grader_name, index):
        page = select_item(self.list_pages(), index)
        if page.booklet and not page.aside:
            self.perform_action(grader_name, arrange.split_booklet, page.id, f"student {next(self.numbers)}")

    @rule(grader_name=GRADERS, index=INDEXES)
    def set_page_aside(self, grader_name, index):
        self.perform_action(grader_name, arrange.set_aside, [select_item(self.list_pages(), index).id])

    @rule(name=st.sampled_from(sorted(SCANS)))
    def rescan_page(self, name):
        padding = " " * next(self.numbers)  # makes the file differ from the earlier scans
        add_files(self.exam, [self.workspace.write_scan(name, *(line + padding for line in SCANS[name]))])
        self.last_action = None

    @rule(grader_name=GRADERS)
    def edit_key(self, grader_name):
        *others, question = self.exam.key.questions
        edited = replace(question, answers=(str(int(question.answers[0]) % 5 + 1),))
        self.perform_action(grader_name, keys.set_key, replace(self.exam.key, questions=(*others, edited)))

    @rule(grader_name=GRADERS)
    def undo_action(self, grader_name):
        try:
            result = undo_last_action(self.exam, grader_name)
        except ConflictError:
            assert not self.last_action or self.last_action[1] != grader_name
            return
        if result is None:
            return
        self.given_values = [given for given in self.given_values if given.action_id != result.action.id]
        process(self.exam)
        if self.last_action and self.last_action[1] == grader_name:
            assert (result.action.id, self.describe_state()) == self.last_action[::2]
        self.last_action = None

    @rule()
    def undo_newest_action(self):
        if self.last_action:
            self.undo_action(self.last_action[1])

    @rule()
    def run_again(self):
        state = self.describe_state()
        self.workspace.grade_exam()
        assert self.describe_state() == state

    @invariant()
    def check_marks_and_totals(self):
        process(self.exam)
        answers = self.list_answers()
        given_by_value = {given.value: given for given in self.given_values}
        given_marks = [given for given in self.given_values if isinstance(given.value, float)]
        answers_by_booklet = defaultdict(list)
        for answer in answers:
            answers_by_booklet[answer.booklet].append(answer)
            if answer.comment:
                assert given_by_value[answer.comment].question_id == answer.question.id
            if answer.decided:
                self.check_mark_is_on_its_ink(answer, given_by_value[answer.marks])
        for index, given in enumerate(given_marks):
            later_marks = [
                later for later in given_marks[index + 1 :] if later.question_id == given.question_id
            ]
            if given.ink and not any(later.ink & given.ink for later in later_marks):
                self.check_mark_is_not_lost(given, answers)
        for booklet in booklets(self.exam):
            marks = [answer.marks for answer in answers_by_booklet[booklet.id]]
            assert booklet.total == (None if None in marks else sum(marks))

    @staticmethod
    def check_mark_is_on_its_ink(answer, given):
        assert given.question_id == answer.question.id
        assert given.ink & get_ink(answer) or not given.ink
        assert given.ink == get_ink(answer) or answer.due

    @staticmethod
    def check_mark_is_not_lost(given, answers):
        """The mark is displayed, or the grader is asked about an answer that has its ink."""
        holders = [
            item for item in answers if item.question.id == given.question_id and get_ink(item) & given.ink
        ]
        assert not holders or any(
            item.marks == given.value or (item.due and item.decided) for item in holders
        )


def test_random_actions_keep_each_mark_on_its_ink(workspace):
    workspace.write_file("key.csv", KEY_CSV)
    directory_names = (f"exam-{number}" for number in count())
    run_state_machine_as_test(
        seed(12)(lambda: MarkingStateMachine(workspace, next(directory_names))),
        settings=settings(
            max_examples=15,
            stateful_step_count=30,
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
