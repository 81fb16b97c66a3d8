"""Monitoring: /metrics, and a log line for each task. web/request_log.py logs the requests."""
