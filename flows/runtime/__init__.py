"""What every flow runs on: the run's record, tasks, workers and the Prefect server."""
