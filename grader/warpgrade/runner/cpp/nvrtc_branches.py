"""Removes needless branches from NVRTC's unoptimised PTX.

A branch on garbage is reported at once. But a kernel may take the greater of a value and garbage,
and then drop the result, and any optimiser makes a select of that. The rest only saves time.
"""

import re
from collections import Counter

_NOTE = r"\$L__tmp\d+:|\t\.loc\t.*|"
_PURE = r"\t(?:mov|add|sub|mul|neg|abs|min|max|cvt|shl|shr|and|or|xor)(?:\.\w+)*\.[bsuf]\d+ .*"
_ARM = rf"(?:(?:{_NOTE}|{_PURE})\n)*"
_GAP = rf"(?:(?:{_NOTE})\n)*"
_CHOICE = re.compile(
    rf"\t@(?P<test>%p\d+) bra \t(?P<taken>\S+);\n\tbra\.uni \t(?P<next>\S+);\n"
    rf"{_GAP}(?P=next):\n(?P<otherwise>{_ARM})\tbra\.uni \t(?P<join>\S+);\n"
    rf"(?:{_GAP}(?P=taken):\n(?P<then>{_ARM})\tbra\.uni \t(?P=join);\n)??"
    rf"(?={_GAP}(?P=join):)"
)
_RESULT = re.compile(r"^\t[a-z][\w.]* \t(%\w+),", re.MULTILINE)
_MOVE = re.compile(r"^\tmov(\.\w+) \t(%\w+), ([^{;]+);", re.MULTILINE)
_REGISTER = re.compile(r"%\w+")
_TARGET = re.compile(r"bra(?:\.uni)? \t(\S+);")
_JUMP_TO_NEXT = re.compile(rf"\tbra\.uni \t(\S+);\n({_GAP})\1:\n")
_NEGATED_TEST = re.compile(r"\tnot\.pred \t(%p\d+), (%p\d+);\n\t@\1 bra ")


def with_fewer_branches(body: str) -> str:
    """`body` is one function's."""
    body = _with_selects(body)
    jumps, mentions = Counter(_TARGET.findall(body)), Counter(_REGISTER.findall(body))
    body = _NEGATED_TEST.sub(lambda m: f"\t@!{m[2]} bra " if mentions[m[1]] == 2 else m[0], body)
    return _JUMP_TO_NEXT.sub(lambda m: m[2] if jumps[m[1]] == 1 else m[0], body)


def _with_selects(body: str) -> str:
    jumps, writes = Counter(_TARGET.findall(body)), Counter(_RESULT.findall(body))
    mentions = Counter(_REGISTER.findall(body))

    def selects(choice: re.Match[str]) -> str:
        then, otherwise = choice["then"], choice["otherwise"]
        is_closed = (
            choice["taken"] == choice["join"] if then is None else jumps[choice["taken"]] == 1
        )
        computed = _RESULT.findall(_MOVE.sub("", otherwise + (then or "")))
        if not is_closed or jumps[choice["next"]] > 1 or any(writes[it] > 1 for it in computed):
            return choice[0]

        def guarded(arm: str, *, is_taken: bool) -> str:
            def select(move: re.Match[str]) -> str:
                kind, result, value = move.groups()
                first, second = (value, result) if is_taken else (result, value)
                chosen = f"\tselp{kind} \t{result}, {first}, {second}, {choice['test']};"
                is_temporary = _REGISTER.findall(arm).count(result) == mentions[result]
                return move[0] if is_temporary else chosen

            return _MOVE.sub(select, arm)

        return guarded(otherwise, is_taken=False) + guarded(then or "", is_taken=True)

    return _CHOICE.sub(selects, body)
