"""Points generated ids at resources that exist, and keeps those that the run depends on."""

import os
import re
import time

import schemathesis

ID = re.compile(r"([a-z]+)_([0-9a-f]{32})")
SEEDED = {id.split("_")[0]: id for id in os.environ["SEEDED_IDS"].split()}
PROTECTED = os.environ["PROTECTED_IDS"].split()
DAY = 24 * 60 * 60


def is_issued(digits):
    """An id from the gateway starts with its time in microseconds."""
    return abs(int(digits[:14], 16) / 1e6 - time.time()) < DAY


def with_seeded_ids(value):
    if isinstance(value, dict):
        return {name: with_seeded_ids(field) for name, field in value.items()}
    if isinstance(value, list):
        return [with_seeded_ids(item) for item in value]
    match = isinstance(value, str) and ID.fullmatch(value)
    return SEEDED.get(match[1], value) if match and not is_issued(match[2]) else value


@schemathesis.hook
def before_call(context, case, kwargs):
    if case.method != "DELETE":
        for part in ("path_parameters", "query", "body"):
            seeded = with_seeded_ids(getattr(case, part))
            if seeded != getattr(case, part):
                setattr(case, part, seeded)
    ends_it = case.method in ("DELETE", "PATCH") or case.path.endswith(("/cancel", "/complete"))
    id = case.path_parameters.get("id")
    if ends_it and id in PROTECTED:
        case.path_parameters["id"] = id[:-32] + "0" * 32
