"""Dummy numbers and task ids. Row ids follow the order of the students' names, so graders never get them."""

import math
import secrets
from dataclasses import dataclass
from itertools import count

from inkgrade.exam.store import Exam

_SEED_SETTING = "pseudonym seed"
_DUMMY_MODULUS = 999_983  # the largest primes of 6 and 12 digits
_TASK_MODULUS = 999_999_999_989


@dataclass(frozen=True)
class IdPermutation:
    """A bijection on 1 to `modulus` - 1, by modular exponentiation. It maps 0, which means no id, to 0."""

    modulus: int
    multiplier: int
    exponent: int

    def encode_id(self, row_id: int) -> int:
        return pow(row_id * self.multiplier, self.exponent, self.modulus)

    def decode_id(self, public_id: int) -> int:
        root = pow(public_id, pow(self.exponent, -1, self.modulus - 1), self.modulus)
        return root * pow(self.multiplier, -1, self.modulus) % self.modulus


def ensure_seed(exam: Exam) -> None:
    """Call inside a write transaction, before the first task is created."""
    if exam.get_setting(_SEED_SETTING) is None:
        exam.set_setting(_SEED_SETTING, secrets.token_hex(16))


def get_booklet_permutation(exam: Exam) -> IdPermutation:
    return _build_permutation(exam, _DUMMY_MODULUS)


def get_answer_permutation(exam: Exam) -> IdPermutation:
    return _build_permutation(exam, _TASK_MODULUS)


def format_dummy_number(number: int) -> str:
    return f"{number:06}"


def _build_permutation(exam: Exam, modulus: int) -> IdPermutation:
    quotient, remainder = divmod(int(exam.get_setting(_SEED_SETTING) or "0", 16), modulus - 1)
    exponent = next(value for value in count(quotient % modulus) if math.gcd(value, modulus - 1) == 1)
    return IdPermutation(modulus, remainder + 1, exponent)
