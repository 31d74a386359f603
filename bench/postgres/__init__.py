"""The workloads that read or write PostgreSQL."""
