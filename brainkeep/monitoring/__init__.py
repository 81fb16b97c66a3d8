"""What an operator watches: a log line and figures for each request and task, and /metrics."""
