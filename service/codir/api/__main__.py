"""`python -m codir.api > openapi/openapi.json` writes the published copy of the spec."""

import json

from codir.api.app import create_app
from codir.settings import Settings

print(json.dumps(create_app(Settings()).openapi(), indent=2))
