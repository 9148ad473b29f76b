# For an existing Prefect server:  prefect deploy --all --prefect-file deploy/prefect.yaml
# Workers need crackflow installed, and fetch no code.
name: crackflow
pull: []

deployments:
  - name: default
    entrypoint: crackflow.flows.inspect_flight.inspect_flight
    work_pool:
      name: crackflow
      job_variables:
        env:
          PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
          DO_NOT_TRACK: "1"
