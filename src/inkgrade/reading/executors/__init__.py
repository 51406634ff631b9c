"""Run page jobs in this process, in a process pool or on a cluster."""
