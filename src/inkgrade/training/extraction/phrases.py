"""The conventional words and numerals of booklets in each script."""

from typing import NamedTuple


class Phrases(NamedTuple):
    digits: tuple[str, ...]  # each is the ten digits of one numeral system
    label_formats: tuple[str, ...]
    answer_prefixes: tuple[str, ...]
    section_formats: tuple[str, ...]
    instructions: tuple[str, ...]
    cover_fields: tuple[str, ...]
    page_formats: tuple[str, ...]
    options: tuple[tuple[str, ...], ...]
    truth_values: tuple[str, ...]


_ASCII_DIGITS = "0123456789"
_PLAIN_LABELS = ("{}.", "{}.", "{}.", "{})", "{})", "({})", "{}", "{}:", "{}-", "{}.)", "{}]", "{}>")
_PLAIN_PAGES = ("{}", "({})", "-{}-", "{}/{}")
_LATIN_OPTIONS = (tuple("ABCD"), tuple("ABCD"), tuple("abcd"))

PHRASES = {
    "Latn": Phrases(
        (_ASCII_DIGITS,),
        (
            *_PLAIN_LABELS,
            *("Q{}", "Q{}.", "Q.{}", "Q.{})", "Q{})", "(Q.{})", "Q.No.{}", "Question {}:", "Que {}"),
            *("{}Q)", "{}A)", "Ans {}", "Ans.{})", "Answer {}:", "A{}.", "{}. Ans:", "Sol {}."),
            "Answer to question no. {}",
        ),
        ("Ans:", "Ans.", "A:-", "A)", "A.", "A-", "->", "Sol:", "Answer:", "=>"),
        ("Part-{}", "PART {}", "Section {}", "Section - {}", "Group {}", "{}."),
        (
            *("Answer the following questions", "Multiple choice", "MCQ", "Short answers", "Answers"),
            *("Fill in the blanks.", "Each question carries 2 marks", "Write TRUE or FALSE", "Assignment 1"),
        ),
        (
            *(
                "Name:",
                "Roll No:",
                "Class: X",
                "Subject:",
                "Date: 12/03/24",
                "Department of",
                "Assignment - 2",
            ),
            *(
                "Unit Test 1",
                "College of Engineering",
                "Submitted by",
                "Student ID:",
                "Semester 4",
                "Total marks",
            ),
        ),
        (*_PLAIN_PAGES, "Page {}", "Page No. {}", "Page {} of {}", "{}/total {}", "pg {}", "P.T.O"),
        _LATIN_OPTIONS,
        ("True", "False", "true", "false", "T", "F"),
    ),
    "Telu": Phrases(
        (_ASCII_DIGITS, _ASCII_DIGITS, "౦౧౨౩౪౫౬౭౮౯"),
        (*_PLAIN_LABELS, "{} జ)", "ప్ర {}.", "ప్రశ్న {}", "Q{}"),
        ("జ:", "జ)", "జవాబు:"),
        ("విభాగం {}", "భాగం - {}", "{}.", "Part-{}"),
        ("జవాబులు", "కింది ప్రశ్నలు రాయండి", "ఖాళీలను పూరించండి.", "సరైన సమాధానం గుర్తించండి"),
        ("పేరు:", "రోల్ నం:", "తరగతి: 7", "తేదీ:", "పరీక్ష"),
        (*_PLAIN_PAGES, "పేజీ {}"),
        (*_LATIN_OPTIONS, ("ఎ", "బి", "సి", "డి"), tuple("అఆఇఈ")),
        ("ఒప్పు", "తప్పు"),
    ),
    "Arab": Phrases(
        ("۰۱۲۳۴۵۶۷۸۹", "۰۱۲۳۴۵۶۷۸۹", _ASCII_DIGITS),
        (*_PLAIN_LABELS, "پوښتنه {}", "{} ځواب:"),
        ("ځواب:",),
        ("برخه {}", "{}."),
        ("ځوابونه", "لاندې پوښتنې ځواب کړئ"),
        ("نوم:", "ټولګی:", "نېټه:", "ازموینه"),
        (*_PLAIN_PAGES, "مخ {}"),
        (("الف", "ب", "ج", "د"), tuple("ABCD")),
        ("سم", "ناسم"),
    ),
}
