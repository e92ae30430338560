"""Schemathesis, seeded by the Hypothesis profile, against a real service."""

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from codir.api.requests.tables import TRAIN_EXAMPLE
from tests.api.test_spec import ROOT
from tests.pictures import encoded

SCHEMA = schemathesis.openapi.from_path(ROOT / "openapi/openapi.json")
OPERATIONS = [result.ok() for result in SCHEMA.get_all_operations()]
# A route under a collection is answered by the same code as without the prefix.
OPERATIONS = [x for x in OPERATIONS if not x.path.startswith("/collections/{collection}/")]
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
DOG = encoded("dog", "chair")


def made_real(case):
    """Random bytes are never an image and random ids are never stored, which would test little."""
    if "id" in case.path_parameters:
        case.path_parameters["id"] = "rex"
    if "name" in case.path_parameters:
        case.path_parameters["name"] = "fruit"
    if "/tabular" in case.path:
        return
    if case.media_type == "application/octet-stream":
        case.body = DOG
    elif case.media_type == "multipart/form-data" and isinstance(case.body, dict):
        case.body |= {"files": [DOG]} if case.path == "/images" else {"file": DOG}


@pytest.mark.parametrize("operation", OPERATIONS, ids=lambda operation: operation.label)
def test_no_request_gets_a_500_or_an_answer_that_breaks_the_spec(service, operation):
    service.http.put("/images/rex", content=DOG)
    if "{name}" in operation.path and service.http.get("/tabular/models/fruit").is_error:
        service.http.put("/tabular/models/fruit?target=fruit", json={"rows": TRAIN_EXAMPLE})
    cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode)

    @settings(max_examples=20, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(cases, st.booleans())
    def ask(case, real):
        if real:
            made_real(case)
        if case.method == "PUT" and "collection" in case.path_parameters:
            case.path_parameters["collection"] = "acme"  # Or dozens would be made.
        case.call_and_validate(base_url=service.url, checks=CHECKS, timeout=120)

    ask()
