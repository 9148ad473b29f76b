"""The order of the stages, and the Prefect flow that runs them."""

import os

# Prefect reports on its use unless it is told not to, before it is imported.
for name, value in {
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "DO_NOT_TRACK": "1",
}.items():
    os.environ.setdefault(name, value)
