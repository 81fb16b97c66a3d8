"""The WebSocket at /live, which tells an open page when to fetch itself again."""
