"""Explains a compile error that comes of using one of C++'s keywords as a name."""

import re

_KEYWORDS = (
    "alignas|alignof|and|asm|auto|bitand|bitor|bool|break|case|catch|char|class|compl|const|"
    "constexpr|continue|decltype|default|delete|do|double|else|enum|explicit|export|extern|false|"
    "float|for|friend|goto|if|inline|int|long|mutable|namespace|new|noexcept|not|nullptr|operator|"
    "or|private|protected|public|register|return|short|signed|sizeof|static|struct|switch|template|"
    "this|throw|true|try|typedef|typeid|typename|union|unsigned|using|virtual|void|volatile|while|"
    "xor"
)
_KERNEL = re.compile(rf"__global__\s+void\s+({_KEYWORDS})\s*\(")
# CuPy puts `_raw_` before the name of each array of an elementwise kernel or a reduction.
_GENERATED = re.compile(rf"\b_raw_({_KEYWORDS})\b")
_VARIABLE = re.compile(
    rf"\b(?:float|double|int|bool|char)[\s*&]+(?!const\b|volatile\b|operator\b)({_KEYWORDS})\s*[=;,()\[]"
)


def keyword_as_name(source: str, line: str) -> str:
    """The message, if `source` has such a kernel or the failing `line` such a variable, or ""."""
    if found := _KERNEL.search(source):
        what = "a kernel's name"
    elif found := _GENERATED.search(source) or _VARIABLE.search(line):
        what = "a name"
    else:
        return ""
    return (
        f"{found[1]} is a keyword of C++, so it cannot be {what}. Choose another, such as "
        f"my_{found[1]}."
    )
