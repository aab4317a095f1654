# `fishcast serve` registers these itself. For a Prefect server of your own, see docs/operations.md.
name: fishcast

# Workers run the fishcast that is installed beside them, so there is no code to pull.
pull: []

definitions:
  pool: &pool
    name: fishcast
    job_variables:
      env:  # no usage reports, whichever worker takes the run
        DO_NOT_TRACK: "1"
        GX_ANALYTICS_ENABLED: "false"
        PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  paths: &paths  # absolute, and on the worker's machine
    config: "{{ $FISHCAST_CONFIG }}"
    home: "{{ $FISHCAST_HOME }}"

# Scheduled runs name no issue, so one that starts late makes the issue that is current by then.
deployments:
  - name: monthly
    description: >-
      Forecasts every fishery on the 5th, to give last month's logbooks time to come in. Last month's public ocean
      means are not out yet, so the newest are of the month before, as in a backtest with the presets' delays.
    entrypoint: flows.monthly.monthly_flow
    work_pool: *pool
    parameters: *paths
    schedules:
      - slug: monthly
        cron: "0 6 5 * *"
        timezone: UTC

  - name: eight-day
    description: Forecasts the 8-day fisheries on the second day of each period. The periods restart on 1 January.
    entrypoint: flows.monthly.monthly_flow
    work_pool: *pool
    parameters:
      <<: *paths
      period: 8day
    schedules:
      - slug: eight-day
        rrule: "FREQ=YEARLY;BYHOUR=12;BYMINUTE=0;BYSECOND=0;BYYEARDAY=\
          2,10,18,26,34,42,50,58,66,74,82,90,98,106,114,122,130,138,146,154,162,170,178,186,\
          194,202,210,218,226,234,242,250,258,266,274,282,290,298,306,314,322,330,338,346,354,362"
        timezone: UTC

  - name: ingest
    entrypoint: flows.ingest.ingest_flow
    work_pool: *pool
    parameters: *paths

  - name: backtest
    entrypoint: flows.backtest.backtest_flow
    work_pool: *pool
    parameters: *paths
