"""What a run tells its operator: names, artifacts and events in Prefect, and the Data Docs."""
