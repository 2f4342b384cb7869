"""Whether a program written against one snapshot still works against a later one.

A snapshot is nested dictionaries. Keys may be added, lists may grow, and all other values must stay
as they are. These keys have rules of their own:

    gives      The types that a program may be given. This list may only shrink.
    required   A program must supply the thing. It may be dropped, but not added.
    minimum, maximum, pattern and the like
               A limit on what a program may supply. It may be dropped or loosened, but not added.
"""

_LOWER_LIMITS = {"minimum", "exclusiveMinimum", "minLength", "minItems"}
_UPPER_LIMITS = {"maximum", "exclusiveMaximum", "maxLength", "maxItems"}
LIMITS = _LOWER_LIMITS | _UPPER_LIMITS | {"pattern"}
_DEMANDS = LIMITS | {"required"}


def breaks(old, new, path=()):
    """Each change that could break a program, as a sentence."""
    found = []

    def note(key, change):
        found.append(f"{' > '.join((*path, key))}: {change}")

    for key, before in old.items():
        if key not in new:
            if not _is_demand(key, before):
                note(key, "removed")
        elif isinstance(before, dict) and isinstance(new[key], dict):
            found += breaks(before, new[key], (*path, key))
        elif not _is_compatible(key, before, new[key]):
            note(key, f"was {before!r}, is {new[key]!r}")
    for key, after in new.items():
        if key in old:
            continue
        if _is_demand(key, after):
            note(key, "newly demanded")
        elif isinstance(after, dict) and after.get("required") is True:
            note(key, "new, and required")
    return found


def _is_demand(key, value):
    """A dictionary under such a key is a field that happens to have that name."""
    return key in _DEMANDS and not isinstance(value, dict)


def _is_compatible(key, before, after):
    if isinstance(before, list) and isinstance(after, list):
        return set(after) <= set(before) if key == "gives" else set(before) <= set(after)
    if key in _LOWER_LIMITS:
        return after <= before
    if key in _UPPER_LIMITS:
        return after >= before
    return before == after


def lost(stored, today, path=()):
    """Each value of stored JSON that today's lacks or has changed. Objects may have new fields."""
    if isinstance(stored, dict) and isinstance(today, dict):
        inner = [(key, value, today.get(key, "(missing)")) for key, value in stored.items()]
    elif isinstance(stored, list) and isinstance(today, list) and len(stored) == len(today):
        inner = [(str(index), value, today[index]) for index, value in enumerate(stored)]
    else:
        return [] if stored == today else [f"{' > '.join(path)}: was {stored!r}, is {today!r}"]
    return [line for key, before, after in inner for line in lost(before, after, (*path, key))]
