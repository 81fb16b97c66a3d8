"""Erasing has no tables. Django tells only apps with this module of a migration, which installs their schedules."""
