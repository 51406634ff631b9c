"""The names that release 0.2.0 documented. Removing one breaks users' programs, and needs an upgrade step."""

import inspect
import re
import shutil
from pathlib import Path
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import pytest
import typer
from PIL import Image

import inkgrade
from inkgrade.cli.main import app
from inkgrade.errors import InkgradeError, UnreadableFileError
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page

ROOT = Path(__file__).parents[1]
COMMANDS = typer.main.get_command(app).commands

# A flag is followed by its accepted values, if it has a fixed set.
FLAGS_BY_COMMAND = {
    "grade": "-o --out --roster --lang=te,en,ps --model --workers --scheduler --split "
    "--similarity=words,bert,visual-bert --bert-model --marker",
    "serve": "--port --host --allow-host --marker --model --workers --browser --no-browser --add-marker "
    "--remove-marker",
    "export": "--to=xlsx,csv,pdf,moodle,canvas -o --out --worksheet",
    "read": "--lang=te,en,ps --as=page,line,word,glyph --model --only=letters,digits --words --workers "
    "--format=text,jsonl,alto,page,hocr,pdf,overlay -o --out",
    "identify": "--as=page,line,word --model --format=text,jsonl",
    "sheet": "-o --out --repeat --font",
    "collect": "-o --out --sheet --labels --direction=ltr,rtl --turn",
    "train": "-o --out --arch=line,quad-lstm,visual-bert,classical,cnn,lenet,deep-cnn,yafnet --credit "
    "--start --minutes --threads --backbones=compact,full --recipe=better,paper "
    "--classifier=svm,logistic,knn --reduce=pca,lda,none --clusters --lexicon",
    "eval": "--model --lang=te,en,ps --as=line,word,glyph --only=letters,digits "
    "--split=train,validation,test,all -o --out",
    "explain": "--model -o --out",
    "tune-bert": "-o --out --text --start --epochs --layers",
}

NAMES_BY_MODULE = {
    "document": "Page Line Word Answer",
    "errors": "UnreadableFileError",
    "marking.key": "read_key",
    "marking.propose": "propose Decision learn_leniency",
    "export.transcripts": "transcript",
    "scans.pages": "load_page",
    "reading.identifier": "script_probabilities script_without_reader",
    # The rest is the list that `help("inkgrade.exam")` prints.
    "exam.store": "create_exam open_exam is_exam Exam Exam.key Exam.title Exam.set_title Exam.published "
    "ConflictError LockedError NotFoundError StorageError",
    "exam.pipeline": "grade configure process has_work",
    "exam.background": "Background",
    "exam.shelf": "Shelf",
    "exam.keys": "set_key key_version preview_wording accept_wording",
    "exam.roster": "read_roster set_roster members",
    "exam.intake": "add_files",
    "exam.booklets": "booklets booklet find_booklet",
    "exam.pages": "pages page flagged_pages page_image crop_image",
    "exam.outlines": "outlined_pages drawn_region",
    "exam.readings": "reading_of read_again",
    "exam.arrange": "move_pages give_pages make_booklet split_booklet merge_booklets split_loose_pages "
    "turn_page set_aside name_student dismiss_file arrangement arranging",
    "exam.review": "queue next_booklet answer booklet_answers question_answers like_answers count_due "
    "draw_audit audit_result",
    "exam.claims": "Claims",
    "exam.decisions": "decide decide_group comment correct_transcript assign_box undo",
    "exam.history": "history",
    "exam.results": "register write_tables",
    "exam.statistics": "statistics",
    "exam.checks": "summary notices publish reopen",
    "exam.exports": "export_exam write_marked_booklet marked_booklets",
}

KEYWORDS_BY_FUNCTION = {
    "inkgrade:read": "lang unit model only words workers on_failure progress",
    "inkgrade:identify": "unit model on_failure progress",
    "inkgrade:grade": "out roster lang model split workers scheduler bert visual_bert marker progress",
    "inkgrade:export_exam": "to out worksheet progress",
    "inkgrade:sheet": "out repeat font",
    "inkgrade:collect": "out sheet labels right_to_left turn progress",
    "inkgrade:train": "out arch credit progress",
    "inkgrade:evaluate": "model lang unit only split progress",
    "inkgrade:explain": "model",
    "inkgrade.exam.review:queue": "question booklet limit skip",
    "inkgrade.exam.decisions:decide": "marks version marker",
    "inkgrade.marking.propose:Decision": "answer marks",
}

# The fields of what each function returns or yields.
RESULT_FIELDS_BY_FUNCTION = {
    "inkgrade:read": "source page width height script confidence blurred text lines figures red_ink",
    "inkgrade:identify": "source page script confidence lines",
    "inkgrade:grade": "booklets pages unread statuses to_review finished notices failures unwritten",
    "inkgrade:export_exam": "files notes",
    "inkgrade:collect": "kept set_aside failures",
    "inkgrade:train": "model held_out measures before faults",
    "inkgrade:evaluate": "dataset model unit chosen readings measures faults curves",
    "inkgrade.exam.review:queue": "id version student question status text proposed marks reason doubts",
    "inkgrade.marking.propose:propose": "proposed status confidence reason doubts",
}
FIELDS_BY_CLASS = {
    "inkgrade.document:Line": "text raw script confidence polygon words crossed_out",
    "inkgrade.document:Word": "text confidence box alternatives",
    "inkgrade.document:Answer": "question text",
}


def find_missing_fields(cls, expected):
    return [name for name in expected.split() if name not in get_type_hints(cls) and not hasattr(cls, name)]


def find_doc_examples():
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        blocks = re.findall(r"^```python\n(.*?)^```", path.read_text("utf-8"), re.DOTALL | re.MULTILINE)
        if blocks:  # a block may continue the previous one
            yield pytest.param("\n".join(blocks), id=path.name)


@pytest.mark.parametrize("command", FLAGS_BY_COMMAND)
def test_command_keeps_its_flags_and_values(command):
    options = {flag: option for option in COMMANDS[command].params for flag in option.opts}
    options |= {flag: option for option in COMMANDS[command].params for flag in option.secondary_opts}
    for entry in FLAGS_BY_COMMAND[command].split():
        flag, _, values = entry.partition("=")
        assert flag in options
        if values:
            help_text = " ".join(options[flag].get_help_record(typer.Context(COMMANDS[command])))
            assert set(values.split(",")) <= set(re.findall(r"[\w-]+", help_text)), flag


@pytest.mark.parametrize("command", app.registered_commands, ids=lambda command: command.name)
def test_flags_do_not_depend_on_parameter_names(command):
    """Typer derives a flag from the parameter's name unless the option names one."""
    assert command.name
    for name, hint in get_type_hints(command.callback, include_extras=True).items():
        if name != "return" and hint is not typer.Context:
            declaration = get_args(hint)[-1]
            # Inside Annotated, the first flag is passed in the position of `default`.
            assert isinstance(declaration, typer.models.ArgumentInfo) or str(declaration.default)[0] == "-", (
                name
            )


def test_errors_keep_their_exit_codes():
    assert (InkgradeError.exit_code, UnreadableFileError.exit_code) == (2, 3)


@pytest.mark.parametrize("module", NAMES_BY_MODULE)
def test_module_keeps_its_names(module):
    for name in NAMES_BY_MODULE[module].split():
        assert resolve_name(f"inkgrade.{module}:{name}")


@pytest.mark.parametrize("function", KEYWORDS_BY_FUNCTION)
def test_function_keeps_its_keywords(function):
    parameters = inspect.signature(resolve_name(function)).parameters
    assert [name for name in KEYWORDS_BY_FUNCTION[function].split() if name not in parameters] == []


@pytest.mark.parametrize("function", RESULT_FIELDS_BY_FUNCTION)
def test_result_keeps_its_fields(function):
    return_type = inspect.signature(resolve_name(function)).return_annotation
    (result_type,) = get_args(return_type) or (return_type,)
    assert find_missing_fields(result_type, RESULT_FIELDS_BY_FUNCTION[function]) == []


@pytest.mark.parametrize("cls", FIELDS_BY_CLASS)
def test_class_keeps_its_fields(cls):
    assert find_missing_fields(resolve_name(cls), FIELDS_BY_CLASS[cls]) == []


@pytest.mark.parametrize("source", list(find_doc_examples()))
def test_doc_example_runs(source, example, tmp_path, monkeypatch, capsys):
    booklet = example / "booklets" / "ravi.pdf"
    (tmp_path / "booklets").mkdir()
    for name in ("booklets/ravi.pdf", "booklet.pdf", "letter.pdf"):
        shutil.copy(booklet, tmp_path / name)
    shutil.copy(example / "key.csv", tmp_path)
    Image.fromarray(load_page(Scan(booklet), 1)).save(tmp_path / "letter.jpg")
    monkeypatch.chdir(tmp_path)
    exec(source, {"inkgrade": inkgrade})
    assert bool(capsys.readouterr().out) == ("print(" in source)
