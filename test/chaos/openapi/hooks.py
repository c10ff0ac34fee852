"""Signs each request, points most at objects that exist, and fails on a 500."""

import json
import os
import re
import zlib

import schemathesis

FIXTURE = json.loads(os.environ["FIXTURE"])
UNREACHABLE_MODEL = re.compile(r'(does not resolve here|ECONNREFUSED|ENETUNREACH).*"errCode":"connector_error"')


@schemathesis.hook
def before_load_schema(context, raw_schema):
    """Its generator has no Unicode properties, so these are spelled out."""
    controls = r"\\x00-\\x1f\\x7f-\\x9f"
    spelled = json.dumps(raw_schema).replace(r"\\P{Cc}", f"[^{controls}]")
    spelled = spelled.replace(r"\\p{Cc}", controls).replace(r"\\p{Cs}", "")
    raw_schema.update(json.loads(spelled))


@schemathesis.hook
def before_call(context, case, kwargs):
    role = "operator" if case.operation.path.startswith("/api/roundhouse/tenants") else "admin"
    case.headers["Authorization"] = f"ApiKey {FIXTURE[role]}"

    for folder, name in re.findall(r"(\w+)/\{(\w+)\}", case.operation.path):
        given = case.path_parameters.get(name)
        known = FIXTURE["known"].get(folder)
        dice = zlib.crc32(repr((given, case.query, case.body)).encode(errors="replace"))
        # Deleting them would leave the later requests nothing to find.
        is_last = case.operation.path.endswith(f"{{{name}}}")
        deletes = case.method.upper() == "DELETE" and is_last
        if given in FIXTURE["spared"] or (deletes and given in (known or [])):
            case.path_parameters[name] = "absent"
        elif known and not deletes and dice % 4:
            case.path_parameters[name] = known[dice // 4 % len(known)]


@schemathesis.check
def no_500(context, response, case):
    """A generated URL that leads nowhere rightly gives a 502, 503 or 504, or for a model, as in Elastic, a 500."""
    assert response.status_code != 500 or UNREACHABLE_MODEL.search(response.text), "Internal error"
